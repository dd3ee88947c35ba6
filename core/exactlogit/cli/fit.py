"""`exactlogit fit`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import exactlogit
from exactlogit.api.options import FitOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, named_table, print_json
from exactlogit.cli.flags import with_flags
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.outputs import require_writable

if TYPE_CHECKING:
    from exactlogit.api.result import Result


@with_flags(FitOptions)
def fit(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Find the best subset of a table's columns, and prove it."""
    from exactlogit.analysis.deadline import Deadline
    from exactlogit.api.select import best_model, state_problem
    from exactlogit.api.worth import WorthTable
    from exactlogit.data.prepare import prepare
    from exactlogit.report.figures import require_matplotlib

    importing = time.perf_counter() - exactlogit.IMPORTED_AT
    table, labels, options = named_table(file, target, example, given, FitOptions)
    deadline = Deadline.after(options.time_limit)
    require_writable([options.checkpoint, options.save, options.report], [file, config])
    if options.report is not None:
        require_matplotlib()
    problem = state_problem(prepare(table, labels, options), options)
    with signals_held():
        result = best_model(problem, options, deadline)
        run = replace(result.run, startup_seconds=importing + result.run.startup_seconds)
        worth = WorthTable.of(result, deadline.limit(options)) if options.worth else None
        source = {"table": file.name if file else example, "target": target}
        _deliver(replace(result, run=run, worth=worth), options, source | given, as_json)


def _deliver(result: "Result", options: FitOptions, stated: dict[str, Any], as_json: bool) -> None:
    """Write the model, then the report, then print. A failure in one does not lose the others."""
    refit = None
    try:
        refit = result.firth if options.asks_for_refit else None
        if options.save is not None:
            (refit or result).model.save(options.save)
    finally:
        try:
            if options.report is not None:
                result.report(options.report, firth=bool(refit), options=stated)
        finally:
            if as_json:
                print_json(result.to_dict() | ({"firth": refit.to_dict()} if refit else {}))
            else:
                print(*filter(None, [result.summary(firth=bool(refit)), result.worth]), sep="\n\n")
