"""Reads a file of options."""

import tomllib
from pathlib import Path
from typing import Any

from exactlogit.errors import InputError


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a TOML file, which may be spelled with hyphens as the flags are."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the config file {str(path)!r}: {error}") from None
    return {key.replace("-", "_"): value for key, value in table.items()}
