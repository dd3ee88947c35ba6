"""Asks a model's lazy cuts about one point after another, for a callback or the loop of cuts."""

from itertools import pairwise

import numpy as np

from exactlogit.arrays import Bools, Floats, SparseRows, starts_of
from exactlogit.ir.check import if_feasible
from exactlogit.ir.cuts import Cuts, LazyCuts
from exactlogit.ir.model import Model

DUST = 1e-9
FAR, NEARER = 1e6, 1e3
TOO_FAR = "The solver proved no more: it needed a cut at a point with values beyond a million."


class Separator:
    """It remembers the cuts that it has given out, and the best point that they came with."""

    def __init__(self, model: Model) -> None:
        self._model, self._seen = model, set[bytes]()
        self.best: Floats | None = None
        self.objective = np.inf
        self.notes: tuple[str, ...] = ()  # why no bound that rests on its cuts can be trusted

    @property
    def count(self) -> int:
        """How many different cuts have passed `mark_new`."""
        return len(self._seen)

    def against(self, x: Floats) -> Cuts | None:
        """The cuts to add because of a solver's point, or None if the point is to be accepted."""
        model = self._model
        free = ~model.integer & (model.cost == 0) & (model.upper - model.lower > FAR)
        reach = abs(x[free]).max(initial=0.0)
        if reach > FAR:  # a cut from there is mostly rounding, and a nearer one usually does
            cuts = self._cuts_at(np.where(free, x * NEARER / reach, x))
            if cuts.violated(x).any():
                return cuts
        if not (cuts := self._cuts_at(x)).violated(x).any():
            return None
        self.notes = (TOO_FAR,) if reach > FAR else self.notes
        return cuts

    def mark_new(self, cuts: Cuts) -> Bools:
        """Which of these it has not seen yet. From now on it has."""
        (starts, columns, values), fresh = cuts.rows, np.zeros(cuts.size, bool)
        for row, (start, stop) in enumerate(pairwise(starts.tolist())):
            key = columns[start:stop].tobytes() + values[start:stop].tobytes()
            key += cuts.lower[row].tobytes()
            fresh[row] = key not in self._seen
            self._seen.add(key)
        return fresh

    def offer(self, x: Floats | None) -> None:
        """Keep a point if it is feasible, and the best so far."""
        if x is None or np.shape(x) != self._model.cost.shape:
            return
        objective = self._model.objective(x)
        if objective < self.objective and if_feasible(self._model, x) is not None:
            self.best, self.objective = x, objective

    def _cuts_at(self, x: Floats) -> Cuts:
        """All that separation returns for a point, whether or not the point violates it."""
        model = self._model
        whole = np.clip(np.where(model.integer, x.round(), x), model.lower, model.upper)
        parts = [part.cuts(whole) for part in model.all(LazyCuts)]
        for part in parts:
            self.offer(part.point)
        return _without_dust(Cuts.joined(parts), model)


def _without_dust(cuts: Cuts, model: Model) -> Cuts:
    """Drop entries such as the gradient that rounding leaves at a fit, which mislead presolvers.

    The cut gives way by the most that they can add. On a column with no bound, only an entry that
    a solver takes for zero anyway is dropped.
    """
    (_, column, values), row = cuts.rows, cuts.rows.row_of_entries()
    end = np.where(values > 0, model.upper[column], model.lower[column])
    most = values * np.where(np.isfinite(end), end, 0.0)
    dust = abs(values) < DUST * np.minimum(cuts.rows.largest(), 1)[row]
    starts = starts_of(np.bincount(row[~dust], minlength=cuts.size))
    lower = cuts.lower - np.bincount(row[dust], most[dust], cuts.size)
    return Cuts(SparseRows(starts, column[~dust], values[~dust]), lower, cuts.point)
