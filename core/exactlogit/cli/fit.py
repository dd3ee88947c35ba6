"""`exactlogit fit`."""

import signal
import time
from dataclasses import replace
from typing import Any

import exactlogit
from exactlogit.api.options import FitOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, load_dataset
from exactlogit.cli.flags import with_flags
from exactlogit.deploy.delivery import check_outputs, deliver


@with_flags(FitOptions)
def fit(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
) -> None:
    """Find the best subset of a table's columns, and prove it."""
    from exactlogit.api.result import solve
    from exactlogit.api.select import state_problem

    importing = time.perf_counter() - exactlogit.IMPORTED_AT
    dataset, options = load_dataset(file, target, example, given, FitOptions)
    check_outputs(options, inputs=[file, options.checkpoint])
    if options.checkpoint is not None:  # a batch system's SIGTERM then acts as Ctrl-C does
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    result = solve(state_problem(dataset, options), options)
    run = replace(result.run, startup_seconds=importing + result.run.startup_seconds)
    result = replace(result, run=run)
    if options.worth and result.status != "interrupted":
        from exactlogit.analysis.worth import appraise

        result = replace(result, worth=appraise(result, options))
    source = {"table": file.name if file else example, "target": target}
    deliver(result, options, source | given, as_json)
    if result.worth and not as_json:
        print(f"\n{result.worth}")
