"""The careful fit of one subset, for when the quick one met nearly dependent columns or stalled."""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.dependence import dependence_of
from exactlogit.numerics.fitter import Fit, Fitter
from exactlogit.numerics.kernels.design import ORDINARY_SIZE, Design

SETTLED = 1e-6  # a fit whose bound is further from its loss is worth another try
MOST_RESTARTS = 3


def refit(design: Design, columns: Bools, box: Floats, quick: Fit, halt: Bools) -> Fit:
    """Fit the columns within the box, with their harmless relations taken as exact.

    The loss is always that of the design's own numbers. The bound holds for this subset alone.
    """
    used = np.flatnonzero(columns)
    relations, pivots, _ = dependence_of(design, used)
    x, box, kept = design.columns[used], box[:, used], np.ones(len(used), bool)
    is_limited = np.isfinite(box).any(axis=0) | (design.ridge[used] > 0)
    for relation, pivot in zip(relations, pivots, strict=True):
        if not is_limited[relation != 0].any():
            kept[pivot] = False
        elif not design.ridge[used[pivot]]:  # a bound may need the column, though not its noise
            x[pivot] -= relation @ x
    own = Design.of(x, design.weight, design.offset, design.ridge[used])
    # No smaller subset is bounded here, so only wild values make a skipped column worth a charge.
    # The design says which are wild: a column without its noise has dust where it had zeros.
    ordinary = design.extent[ORDINARY_SIZE, used]
    own.extent[ORDINARY_SIZE] = np.where(ordinary < 1, ordinary, np.inf)
    starts = ([] if pivots else [quick.beta[used]]) + [np.zeros(len(used))]
    fit = _persist(Fitter(own, halt), kept, box, starts)
    beta = np.zeros(len(columns))
    beta[used] = fit.beta
    if np.array_equal(x, design.columns[used]):
        return replace(fit, beta=beta)
    loss = design.loss_at(beta)
    return Fit(beta, loss, max(fit.bound - abs(loss - fit.loss), 0.0), design.margins(beta))


def _persist(fitter: Fitter, columns: Bools, box: Floats, starts: list[Floats]) -> Fit:
    """The best of some fits. A restart where one ends sheds the rounding of its way there."""
    fits = []
    for start in starts:
        for _ in range(MOST_RESTARTS):
            fits.append(fit := fitter.fit(columns, lower=box[0], upper=box[1], start=start))
            if fit.loss - fit.bound < SETTLED:
                return fit
            start = fit.beta
    best = min(fits, key=lambda fit: fit.loss)
    return replace(best, bound=min(max(fit.bound for fit in fits), best.loss))
