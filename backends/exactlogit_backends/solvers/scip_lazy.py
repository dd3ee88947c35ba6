"""Lazy cuts in SCIP: a constraint handler that has the last word on every point."""

from collections.abc import Callable, Sequence
from typing import Any

from pyscipopt import SCIP_RESULT, Conshdlr, ExprCons, quicksum

from exactlogit.plugin import Cuts, Floats
from exactlogit_backends.solvers.callbacks import Referee

LAST = -5_000_000  # a priority below those of integrality, rows, sets and indicators

# These steps take the rows that SCIP can see for the whole model. With symmetry handling on,
# columns that only the cuts tell apart are ordered, and a wrong point is called optimal.
UNSAFE_STEPS_OFF = {
    "misc/usesymmetry": 0,
    "misc/allowstrongdualreds": False,
    "presolving/implint/maxrounds": 0,
}


class LazyHandler(Conshdlr):
    def __init__(
        self, referee: Referee, columns: Sequence[Any], solution_of: Callable[[Floats], Any]
    ) -> None:
        self._referee, self._columns, self._solution_of = referee, columns, solution_of
        self._waiting: list[Cuts] = []  # from checks, during which SCIP takes no constraint

    def include_in(self, scip: Any) -> None:
        known = scip.getParams()
        scip.setParams({name: off for name, off in UNSAFE_STEPS_OFF.items() if name in known})
        scip.includeConshdlr(
            self, "lazy", "lazy cuts", enfopriority=LAST, chckpriority=LAST, needscons=False
        )

    def conscheck(self, constraints: Any, solution: Any, *_: Any) -> dict[str, Any]:
        if cuts := self._against(solution):
            self._waiting.append(cuts)
        return {"result": SCIP_RESULT.INFEASIBLE if cuts else SCIP_RESULT.FEASIBLE}

    def consenfolp(self, *_: Any) -> dict[str, Any]:
        added = (cuts := self._against(None)) is not None and self._add(cuts)
        if (point := self._referee.better_point()) is not None:
            self.model.trySol(self._solution_of(point), printreason=False)
        while self._waiting:
            added |= self._add(self._waiting.pop())
        # If it had every cut already, its own rows have just accepted the point.
        return {"result": SCIP_RESULT.CONSADDED if added else SCIP_RESULT.FEASIBLE}

    def consenfops(self, *_: Any) -> dict[str, Any]:
        return self.consenfolp()

    def conslock(self, constraint: Any, locktype: Any, positive: int, negative: int) -> None:
        """A cut may hold any column back in either direction."""
        for column in self._columns:
            self.model.addVarLocksType(column, locktype, positive + negative, positive + negative)

    def _against(self, solution: Any) -> Cuts | None:
        return self._referee.against([self.model.getSolVal(solution, c) for c in self._columns])

    def _add(self, cuts: Cuts) -> bool:
        rows = list(self._referee.rows(cuts))
        for columns, values, lower in rows:
            terms = quicksum(map(lambda c, v: v * c, columns, values))
            self.model.addCons(ExprCons(terms, lhs=lower), removable=True)
        return bool(rows)
