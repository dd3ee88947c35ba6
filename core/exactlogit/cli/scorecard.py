"""`exactlogit scorecard`."""

from pathlib import Path
from typing import Any, cast

from exactlogit.api.scorecard_options import ScorecardFitOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target
from exactlogit.cli.fit import run_fit
from exactlogit.cli.flags import with_flags
from exactlogit.runtime.outputs import require_writable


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
    from exactlogit.api.scorecard import Scorecard, best_card

    options = ScorecardFitOptions.parse({name: given[name] for name in given if name != "target"})
    outputs = [options.checkpoint, options.save, options.report, options.card]
    require_writable(outputs, [file, config, options.test])
    result = run_fit(ScorecardFitOptions, given, file, target, example, as_json, config, best_card)
    if options.card is not None:
        cast(Scorecard, result).shipped(options.asks_for_refit).card.to_csv(options.card)
