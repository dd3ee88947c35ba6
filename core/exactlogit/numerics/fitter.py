"""The logistic fit as Python calls it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.kernels.design import ORDINARY_SIZE, Design
from exactlogit.numerics.kernels.newton import CONVERGED, StopRule, minimise
from exactlogit.numerics.kernels.workspace import (
    BETA,
    FITS,
    LOWER,
    MARGIN,
    ROTATIONS,
    UPPER,
    Workspace,
)

DRIFTING_SIZE = 1e-6  # of a column's ordinary values


@dataclass(frozen=True, eq=False)
class Fit:
    """`beta` has an entry for every design column. The least loss lies in [bound, loss]."""

    beta: Floats
    loss: float
    bound: float
    margin: Floats
    rotated: bool = False  # it met columns so nearly dependent that it took rotations


class Fitter:
    """Fits subsets of one design's columns. Use each from one thread at a time."""

    def __init__(self, design: Design, halt: Bools | None = None) -> None:
        self.design = design
        self._work = Workspace.of(design, min(len(design.columns), 64), halt)

    @property
    def fits(self) -> int:
        return int(self._work.tally[FITS])

    @property
    def halt(self) -> Bools:
        return self._work.halt

    def fit(
        self,
        columns: Bools,
        *,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        start: ArrayLike = 0.0,
        cutoff: float = np.inf,
        tolerance: float = CONVERGED,
    ) -> Fit:
        """Minimise the loss over the flagged columns, within bounds given for every column.

        The fit ends early once its bound is above `cutoff`. Under separation it ends at a finite
        point whose loss is within `tolerance` of the limit.
        """
        self._make_room(int(np.count_nonzero(columns)))
        values = np.empty((3, len(columns)))
        values[BETA], values[LOWER], values[UPPER] = start, lower, upper
        stop, before = StopRule(float(tolerance), float(cutoff)), self._work.tally[ROTATIONS]
        loss, bound = minimise(self.design, self._work, np.array(columns, bool), values, stop)
        margin, rotated = self._work.by_row[MARGIN].copy(), self._work.tally[ROTATIONS] > before
        fit = Fit(values[BETA] * columns, loss, bound, margin, bool(rotated))
        wild = np.flatnonzero(columns & (self.design.extent[ORDINARY_SIZE] < DRIFTING_SIZE))
        return _confirmed(self.design, fit, wild, values) if len(wild) else fit

    def _make_room(self, columns: int) -> None:
        if columns > self._work.capacity:
            larger = Workspace.of(self.design, min(2 * columns, len(self.design.columns)))
            self._work = larger._replace(tally=self._work.tally, halt=self._work.halt)


def _confirmed(design: Design, fit: Fit, wild: Ints, values: Floats) -> Fit:
    """The fit, with coefficients that do give its loss, or else with the loss that they give.

    Margins are updated step by step. When a wild column's coefficient goes far out and comes back,
    they keep digits that the coefficient has lost.
    """
    if design.loss_at(fit.beta) <= fit.loss * (1 + 1e-12) + CONVERGED:
        return fit
    mended, drift = fit.beta.copy(), fit.margin - design.margins(fit.beta)
    mended[wild] += np.linalg.lstsq(design.columns[wild].T, drift)[0]
    mended[wild] = np.clip(mended, values[LOWER], values[UPPER])[wild]
    beta = min(fit.beta, mended, key=design.loss_at)
    loss = design.loss_at(beta)
    return Fit(beta, loss, min(fit.bound, loss), design.margins(beta), fit.rotated)


def load_kernels() -> None:
    """Compile the fit, or load it from the cache, by running it on two rows."""
    design = Design.of(np.array([[1.0, -1.0]]), np.ones(2), np.zeros(2), np.zeros(1))
    Fitter(design).fit(np.ones(1, bool))
