"""`exactlogit fit`."""

import time
from collections.abc import Callable
from contextlib import ExitStack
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
    run_fit(FitOptions, given, file, target, example, as_json, config)


def run_fit(
    kind: type[FitOptions],
    given: dict[str, Any],
    file: Path | None,
    target: str | None,
    example: str | None,
    as_json: bool,
    config: Path | None,
    search: Callable[[Any, Any, Any], "Result"] | None = None,
) -> None:
    """For any command that is a fit. `search` stands in for `final_model`."""
    from exactlogit.analysis.deadline import Deadline
    from exactlogit.api.select import final_model, prepared_search
    from exactlogit.api.worth import WorthTable
    from exactlogit.report.figures import require_matplotlib

    importing = time.perf_counter() - exactlogit.IMPORTED_AT
    table, labels, options = named_table(file, target, example, given, kind)
    deadline = Deadline.after(options.time_limit)
    outputs = [options.checkpoint, options.save, options.report, getattr(options, "card", None)]
    require_writable(outputs, [file, config, options.test])
    if options.report is not None:
        require_matplotlib()
    begin = prepared_search(table, labels, options, deadline, search or final_model)
    with signals_held():
        result = begin()
        run = replace(result.run, startup_seconds=importing + result.run.startup_seconds)
        worth = WorthTable.of(result, deadline.limit(options)) if options.worth else None
        source = {"table": file.name if file else example, "target": target}
        result = replace(result, run=run, worth=worth)
        _deliver(result, options, source | given, as_json)


def _deliver(result: "Result", options: FitOptions, stated: dict[str, Any], as_json: bool) -> None:
    """The outputs are written last to first, and a failure in one does not lose the others."""
    firth = False
    with ExitStack() as outputs:
        outputs.callback(lambda: _show(result, firth, as_json))
        if (report := options.report) is not None:
            outputs.callback(lambda: result.report(report, firth=firth, options=stated))
        shipped: Any = result.firth.fitted if options.asks_for_refit else result
        firth = options.asks_for_refit
        if (card := getattr(options, "card", None)) is not None:
            outputs.callback(shipped.card.to_csv, card)
        if options.save is not None:
            shipped.save(options.save)


def _show(result: "Result", firth: bool, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict(firth=firth))
    else:
        print(*filter(None, [result.summary(firth=firth), result.worth]), sep="\n\n")
