"""`exactlogit compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.cli.arguments import AsJson
from exactlogit.cli.flags import with_flags
from exactlogit.compare import StudyOptions, run_files

INTERRUPTED = 130

TablesOrStudy = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE...", help="Tables, or one .toml study.", show_default=False),
]


@with_flags(StudyOptions)
def compare(
    given: dict[str, Any],
    files: TablesOrStudy = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Compare formulations, back ends and baselines under the same limits."""
    comparison = run_files(files or [], given, config)
    print(json.dumps(comparison.to_dict(), allow_nan=False) if as_json else comparison)
    if comparison.missing:
        raise typer.Exit(INTERRUPTED)
