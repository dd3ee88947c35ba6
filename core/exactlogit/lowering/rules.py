"""Holds a solver to the rules, whose tolerance is far finer than its own.

The solver gets rows that are wide enough to admit every subset that the rules admit. A subset that
slips through is cut off by a cover inequality, and the model is solved again.
"""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats, SparseRows, one_sided
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.check import if_feasible
from exactlogit.ir.model import Model
from exactlogit.lowering.cuts import CutLoop, Master
from exactlogit.plugins.backend import Settings, Solution
from exactlogit.plugins.formulation import RULES
from exactlogit.plugins.lowering import Solve

SLACK = 2.0**-17  # of a row's largest value: above any solver's tolerance, and no round decimal


def solve_within_rules(model: Model, settings: Settings, inner: Solve) -> Solution:
    risky = _rules_with_fractions(model)
    if not risky.any():
        return inner(model, settings)
    master = _Covers(model, risky)
    if (start := if_feasible(model, model.start)) is not None:
        master.learn(start, -np.inf)
    return CutLoop(master, settings, inner).solve()


def _rules_with_fractions(model: Model) -> Bools:
    """A row of whole numbers is broken by 1 or not at all, which every solver sees."""
    rules = np.zeros(model.n_rows, bool)
    if RULES in model.rows:
        rules[model.rows[RULES].span] = True
    rows, ends = model.matrix.take(rules), np.array([model.row_lower, model.row_upper])[:, rules]
    if not (model.integer | (model.lower == model.upper))[rows.indices].all():
        return np.zeros_like(rules)  # a continuous relaxation
    fractions = np.bincount(rows.row_of_entries(), rows.data % 1 != 0, rows.n_rows)
    rules[rules] = (fractions > 0) | (ends != ends.round()).any(axis=0)
    return rules


class _Covers(Master):
    def __init__(self, model: Model, risky: Bools) -> None:
        rows, slack = model.matrix.take(risky), np.zeros(model.n_rows)
        slack[risky] = SLACK * rows.largest()
        self._rows, self._limit = one_sided(rows, model.row_lower[risky], model.row_upper[risky])
        wide = replace(model, row_lower=model.row_lower - slack, row_upper=model.row_upper + slack)
        self._model, self._builder = model, ModelBuilder(wide)

    def relaxation(self) -> Model:
        return self._builder.build(self.best)

    def learn(self, x: Floats, bound: float) -> bool:
        broken = np.flatnonzero(self._rows.times(x.round()) > self._limit).tolist()
        for row in broken:
            self._add_cover(row, x > 0.5)
        self.cuts += len(broken)
        if not broken and (objective := self._model.objective(x)) <= self.objective:
            self.best, self.objective = x, objective
        return bool(broken)

    def _add_cover(self, row: int, on: Bools) -> None:
        """Not all of the few choices that suffice to break the row, nor as many heavier ones."""
        span = slice(*self._rows.indptr[row : row + 2])
        columns, values = self._rows.indices[span], self._rows.data[span]
        weights, room = abs(values), self._limit[row] - values[values < 0].sum()
        harmful = np.flatnonzero(on[columns] == (values > 0))
        harmful = harmful[np.argsort(-weights[harmful], kind="stable")]
        cover = harmful[: 1 + np.searchsorted(np.cumsum(weights[harmful]), room, "right")]
        members = weights >= weights[cover].max(initial=0)
        members[cover] = True
        signs = np.sign(values) * members
        name, upper = f"cover_{len(self._builder.rows)}", len(cover) - 1 - np.sum(signs < 0)
        self._builder.add_rows(name, SparseRows.rectangular(columns, signs), upper=upper)
