"""`exactlogit riskscore`."""

import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import exactlogit
from exactlogit.api.riskscore_options import RiskScoreCommandOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, named_table, show
from exactlogit.cli.flags import with_flags
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.outputs import require_writable


@with_flags(RiskScoreCommandOptions)
def riskscore(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Find the best risk score with whole points, and prove it."""
    from exactlogit.analysis.deadline import Deadline
    from exactlogit.api.riskscore import best_score
    from exactlogit.api.select import prepared_search
    from exactlogit.report.figures import require_matplotlib

    importing = time.perf_counter() - exactlogit.IMPORTED_AT
    table, labels, options = named_table(file, target, example, given, RiskScoreCommandOptions)
    deadline = Deadline.after(options.time_limit)
    require_writable([options.save, options.report], [file, config, options.test])
    if options.report is not None:
        require_matplotlib()
    begin = prepared_search(table, labels, options, deadline, best_score)
    # The outputs are written last to first, and a failure in one does not lose the others.
    with signals_held(), ExitStack() as outputs:
        score = begin()
        run = replace(score.run, startup_seconds=importing + score.run.startup_seconds)
        outputs.callback(show, replace(score, run=run), as_json)
        if options.report is not None:
            source = {"table": file.name if file else example, "target": target}
            outputs.callback(score.report, options.report, options=source | given)
        if options.save is not None:
            score.save(options.save)
