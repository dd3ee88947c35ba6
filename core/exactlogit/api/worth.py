"""`worth`: the best model without each selected variable, and without each rule."""

from typing import Unpack

from exactlogit.analysis.worth import Worth
from exactlogit.api.keywords import SolveKeywords, spelled_out
from exactlogit.api.result import Result
from exactlogit.errors import InputError
from exactlogit.report.choosing import worth_text
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.options import SolveOptions


class WorthTable(Worth):
    """An entry for each selected variable in `variables`, and for each rule in `rules`."""

    def __repr__(self) -> str:
        return worth_text(self)


@spelled_out(SolveOptions)
def worth(result: Result, **options: Unpack[SolveKeywords]) -> WorthTable:
    """Solve the result's problem again without each selected variable, and without each rule."""
    if not isinstance(result, Result):
        raise InputError("`worth` takes what `select` returns, or an estimator's `result_`.")
    parsed = SolveOptions.parse(options)
    if parsed.ranks:
        raise InputError("The options 'top' and 'margin' belong to `select`.")
    with memory_errors_explained(), signals_held():
        return WorthTable.of(result, parsed)
