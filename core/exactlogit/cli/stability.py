"""`exactlogit stability`."""

from typing import Any

from exactlogit.api.options import StabilityOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, named_table, show
from exactlogit.cli.flags import with_flags


@with_flags(StabilityOptions)
def stability(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
) -> None:
    """Count how often each variable is chosen over bootstrap resamples."""
    from exactlogit.api.stability import resample

    show(resample(*named_table(file, target, example, given, StabilityOptions)), as_json)
