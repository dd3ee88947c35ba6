"""`exactlogit compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.cli.arguments import AsJson
from exactlogit.cli.flags import with_flags
from exactlogit.compare.options import StudyOptions, read_study
from exactlogit.errors import InputError

INTERRUPTED = 130

TablesOrStudy = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE...", help="Tables, or one .toml study.", show_default=False),
]


@with_flags(StudyOptions)
def compare(given: dict[str, Any], files: TablesOrStudy = None, as_json: AsJson = False) -> None:
    """Compare formulations, back ends and baselines under the same limits."""
    from exactlogit.compare.runner import run

    match files or []:
        case [study] if study.suffix.lower() == ".toml":
            comparison = run(read_study(study), given)
        case tables if any(table.suffix.lower() == ".toml" for table in tables):
            raise InputError("A study names its own tables. Give it alone.")
        case tables:
            comparison = run(given | {"data": [{"file": table} for table in tables]})
    print(json.dumps(comparison.to_dict(), allow_nan=False) if as_json else comparison)
    if comparison.missing:
        raise typer.Exit(INTERRUPTED)
