"""`exactlogit path`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.api.options import PathOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, load_dataset
from exactlogit.cli.flags import with_flags

Test = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table to score each model on, not to fit.")
]


@with_flags(PathOptions)
def path(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    test: Test = None,
    as_json: AsJson = False,
) -> None:
    """Find the best model of every size up to k, and where AUC levels off."""
    from exactlogit.analysis.path import trace

    in_config = given.pop("test", None)
    dataset, options = load_dataset(file, target, example, given, PathOptions)
    found = trace(dataset, options, test or in_config)
    print(json.dumps(found.to_dict(), allow_nan=False) if as_json else found)
