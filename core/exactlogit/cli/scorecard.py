"""`exactlogit scorecard`."""

from pathlib import Path
from typing import Any

from exactlogit.api.scorecard_options import ScorecardFitOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target
from exactlogit.cli.fit import run_fit
from exactlogit.cli.flags import with_flags


@with_flags(ScorecardFitOptions)
def scorecard(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Bin each column, find the best subset of the binned variables, and give it points."""
    from exactlogit.api.scorecard import final_card

    run_fit(ScorecardFitOptions, given, file, target, example, as_json, config, final_card)
