"""`exactlogit path`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.api.options import PathOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, named_table, print_json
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
    from exactlogit.api.path import find_path

    in_config = given.pop("test", None)
    table, target, options = named_table(file, target, example, given, PathOptions)
    found = find_path(table, target, test or in_config, options)
    if as_json:
        print_json(found.to_dict())
    else:
        print(found)
