"""`exactlogit compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.cli.arguments import AsJson
from exactlogit.cli.flags import with_flags
from exactlogit.compare.options import StudyOptions, read_study

INTERRUPTED = 130

TableOrStudy = Annotated[
    Path | None,
    typer.Argument(metavar="FILE", help="A table, or a study in a .toml file.", show_default=False),
]


@with_flags(StudyOptions)
def compare(given: dict[str, Any], file: TableOrStudy = None, as_json: AsJson = False) -> None:
    """Compare formulations, back ends and baselines under the same limits."""
    from exactlogit.compare.runner import run

    if file and file.suffix.lower() == ".toml":
        comparison = run(read_study(file), given)
    else:
        comparison = run(given | ({"file": file} if file else {}))
    print(json.dumps(comparison.to_dict(), allow_nan=False) if as_json else comparison)
    if comparison.missing:
        raise typer.Exit(INTERRUPTED)
