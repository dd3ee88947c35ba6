"""Cuts in z alone that need no ridge, from the dual bound of the fit on a union of subsets."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from pydantic import Field

from exactlogit.plugin import (
    Bools,
    Cuts,
    Floats,
    Formulation,
    Model,
    Problem,
    SparseRows,
    curve,
    hookimpl,
)
from exactlogit_formulations.z_alone import ZAlone, plane, settling

MARGIN = 2e-5  # a subset is ruled out only if it is this much worse than the best, so ties stay
ROUGH = 1e-2  # of loss: how closely a union is fitted. Its bound holds however rough the fit is
FAR = 20.0  # coefficients beyond this come from separation, and are a poor start for another fit
WORK = 2e9  # for one separation, in rows times squared columns of its fits: under a second


class UnionCuts(ZAlone):
    """No subset of a set of variables has a lower loss than the dual bound of the set's own fit.

    A subset that is not the best so far is grown into the largest such union that still cannot
    beat the best. The cut says that a better subset holds a variable from outside that union.
    """

    name = "union-cuts"

    batch: int = Field(
        1000,
        ge=1,
        description="The most cuts from one separation. All but the first are taken at neighbours "
        "of the solver's subset that the cuts so far leave open.",
    )

    def separation(self, problem: Problem, model: Model) -> Callable[[Bools], Cuts]:
        return _Unions(problem, model, self.batch).cuts_at


class _Unions:
    """The unions found so far, each with a bound on its loss, and the best point met."""

    def __init__(self, problem: Problem, model: Model, batch: int) -> None:
        from exactlogit.numerics import Fitter

        self._subsets, self._model, self._batch = problem.subsets, model, batch
        self._fitter, self._work = Fitter(problem.design), 0.0
        self._bounder = Fitter(problem.subsets.for_bounds.design)  # its fits feel more of the rules
        self._best: Floats | None = None
        self._objective, self._own = np.inf, dict[bytes, Cuts]()
        self._members = model.values("z", model.upper)[None] > 0
        self._losses = np.array([self._fit(self._members[0], 0.0)[0]])

    def cuts_at(self, selected: Bools) -> Cuts:
        if (known := self._own.get(selected.tobytes())) is not None:
            return known
        self._work, before = 0.0, self._objective
        found = [self._settle(selected), plane(self._losses[0], np.zeros(len(selected)))]
        if self._objective == before:
            found += islice(self._walk_from(selected), self._batch - 1)
        cuts = Cuts.joined(found)
        return Cuts(cuts.rows, cuts.lower, self._best)

    def _walk_from(self, selected: Bools) -> Iterator[Cuts]:
        """Settle open neighbours, depth first. That spares the solver a round for each."""
        path = [selected]
        while path and self._work < WORK:
            if (neighbour := next(self._open_neighbours(path[-1]), None)) is None:
                path.pop()
            else:
                path.append(neighbour)
                yield self._settle(neighbour)

    def _open_neighbours(self, selected: Bools) -> Iterator[Bools]:
        """Allowed subsets, one swap or one more variable away, that no union rules out."""
        subsets, variables = self._subsets, np.arange(len(selected))
        for base in (selected & (variables != j) for j in (-1, *variables[selected])):
            around = self._members[:, base].all(axis=1)
            losses = (self._members[around] * self._losses[around, None]).max(axis=0, initial=0)
            room = self._loss_to_beat(base) - subsets.cost / subsets.multiplier
            for j in variables[(losses <= room) & ~selected]:
                neighbour = base | (variables == j)
                if neighbour.tobytes() not in self._own and self._is_allowed(neighbour):
                    yield neighbour

    def _settle(self, selected: Bools) -> Cuts:
        """The cuts that rule a subset out, or that give t its loss if it is the best so far."""
        found = self._subsets.evaluate(self._fitter, selected)
        point = np.r_[selected, found.fit.loss]
        if self._model.objective(point) < self._objective and self._is_allowed(selected):
            self._best, self._objective = point, self._model.objective(point)
        level = self._loss_to_beat(selected)
        union, loss = self._grown(selected, found.fit.beta, level)
        self._members, self._losses = np.r_[self._members, [union]], np.r_[self._losses, loss]
        if loss > self._loss_to_beat(np.zeros_like(selected)):  # too high even with no penalty
            cuts = Cuts(SparseRows.rectangular(np.arange(len(union)), ~union), lower=1)
        else:
            cuts = plane(loss, np.where(union, 0.0, min(self._losses[0] - loss, 0.0)))
        cuts = self._own[selected.tobytes()] = cuts if loss > level else settling(found, cuts)
        return cuts

    def _grown(self, selected: Bools, beta: Floats, level: float) -> tuple[Bools, float]:
        """Add the least useful variable first, and keep each that leaves the loss above `level`."""
        union, untried = selected.copy(), ~selected & self._members[0]
        loss, beta = self._fit(union, beta)
        order = np.argsort(self._score_statistics(beta))
        for j in order[untried[order]]:
            if loss <= level or self._work >= WORK:
                break
            union[j] = True
            lower_loss, fitted = self._fit(union, beta)
            if lower_loss > level:
                loss, beta = lower_loss, fitted
            else:
                union[j] = False
        return union, loss

    def _fit(self, union: Bools, start: Floats | float) -> tuple[float, Floats]:
        """A bound on the loss of every subset of a union, and the coefficients that it rests on."""
        subsets, columns = self._subsets, self._subsets.columns_of(union)
        self._work += subsets.design.n_rows * float(columns.sum()) ** 2
        fit = self._bounder.fit(
            columns,
            lower=np.minimum(subsets.lower, 0),
            upper=np.maximum(subsets.upper, 0),
            start=start if np.abs(start).max() < FAR else 0.0,
            tolerance=ROUGH,
        )
        return max(fit.bound, 0.0), fit.beta

    def _score_statistics(self, beta: Floats) -> Floats:
        design = self._subsets.design
        miss, columns = curve.miss(design.margins(beta)), design.columns[1:]
        pull, curvature = design.weight * miss, design.weight * miss * (1 - miss)
        scores = (columns @ pull) ** 2 / (columns**2 @ curvature + 2 * design.ridge[1:] + 1e-9)
        return np.bincount(self._subsets.owner[1:], scores, self._subsets.n_variables).astype(float)

    def _loss_to_beat(self, selected: Bools) -> float:
        paid = self._model.objective(np.r_[selected, 0.0])
        return (self._objective + MARGIN - paid) / self._subsets.multiplier

    def _is_allowed(self, selected: Bools) -> bool:
        """By the rules, and by what presolve has put in the model."""
        model, x = self._model, np.r_[selected, 0.0]
        if self._subsets.violation(selected) or (x < model.lower).any() or (x > model.upper).any():
            return False
        return bool((model.matrix.times(x) >= model.row_lower - MARGIN).all())


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [UnionCuts]
