"""`exactlogit path`."""

from typing import Any

from exactlogit.api.options import PathOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, named_table, show
from exactlogit.cli.flags import with_flags


@with_flags(PathOptions)
def path(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
) -> None:
    """Find the best model of every size up to k, and where AUC levels off."""
    from exactlogit.api.path import find_path

    show(find_path(*named_table(file, target, example, given, PathOptions)), as_json)
