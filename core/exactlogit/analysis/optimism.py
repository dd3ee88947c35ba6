"""The bootstrap's estimate of how much a model's own rows flatter it (Harrell et al. 1996).

A model is learned on each resample. Its optimism is how much better it does there than on the
whole table. The mean optimism is taken off the figures of the whole table's model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from exactlogit.analysis.metrics import score
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.numerics.recalibration import calibrating_shift, calibration_line, log_likelihood


class Performance(NamedTuple):
    """The measures that the bootstrap corrects. One that no rows determine is None."""

    auc: float | None = None
    gini: float | None = None
    ks: float | None = None
    log_loss: float | None = None
    brier: float | None = None
    calibration_intercept: float | None = None
    calibration_slope: float | None = None


class Trial(NamedTuple):
    """How a resample's model did."""

    on_resample: Performance
    on_table: Performance
    out_of_bag: Performance  # on the rows that the resample left out
    shrinkage: float | None  # the factor for its coefficients that suits the whole table best


def figures_of(
    y: Bools, log_odds: Floats, weights: Floats, calibration: bool = True
) -> Performance:
    used = weights > 0
    y, log_odds, weights = y[used], log_odds[used], weights[used]
    if y.all() or not y.any():
        return Performance()
    metrics = score(y, logistic(log_odds), weights)
    log_loss = -log_likelihood(y, log_odds, weights) / float(weights.sum())
    figures = Performance(metrics.auc, metrics.gini, metrics.ks, log_loss, metrics.brier)
    if not calibration:
        return figures
    line = calibration_line(y, log_odds, weights)
    shift = calibrating_shift(y, log_odds, weights)
    return figures._replace(calibration_intercept=shift, calibration_slope=line and line[1])


def trial_of(whole: Sample, log_odds: Floats, drawn: Floats) -> Trial:
    """`drawn` says how often each row is in the resample."""
    y, weights, offset = whole.data.y, whole.weights, whole.offset
    on_table = figures_of(y, log_odds, weights)
    shrinkage = on_table.calibration_slope
    if np.ptp(offset):  # it is not shrunk; rounding hides what the subtraction leaves of it
        line = calibration_line(y, (log_odds - offset).round(10), weights, offset)
        shrinkage = line and line[1]
    return Trial(
        figures_of(y, log_odds, weights * drawn / whole.data.counts, calibration=False),
        on_table,
        figures_of(y, log_odds, weights * (drawn == 0), calibration=False),
        shrinkage,
    )


@dataclass(frozen=True)
class Correction:
    """With no trial, only `apparent` is known."""

    apparent: Performance  # of the whole table's model, on that table
    corrected: Performance
    out_of_bag: Performance
    shrinkage: float | None  # between 0 and 1
    trials: int

    @classmethod
    def of(cls, whole: Sample, log_odds: Floats, trials: Sequence[Trial]) -> Self:
        apparent = figures_of(whole.data.y, log_odds, whole.weights)
        factors = [trial.shrinkage for trial in trials if trial.shrinkage is not None]
        return cls(
            apparent,
            _corrected(apparent, trials),
            mean_figures(trial.out_of_bag for trial in trials),
            float(np.clip(np.mean(factors), 0, 1)) if factors else None,
            len(trials),
        )

    @property
    def optimism(self) -> Performance:
        return difference(self.apparent, self.corrected)

    def to_dict(self) -> dict[str, Any]:
        kinds = ("apparent", "optimism", "corrected", "out_of_bag")
        return {kind: getattr(self, kind)._asdict() for kind in kinds} | {
            "shrinkage": self.shrinkage
        }


def _corrected(apparent: Performance, trials: Sequence[Trial]) -> Performance:
    """Calibration is the mean on the whole table, as a likeliest fit is perfect on its own rows.

    That is the same correction, and it needs no slope on a separated resample, which has none.
    """
    optimism = mean_figures(difference(trial.on_resample, trial.on_table) for trial in trials)
    on_table = mean_figures(trial.on_table for trial in trials)
    flat = apparent.calibration_slope is None and apparent.auc == 0.5
    return difference(apparent, optimism)._replace(
        calibration_intercept=on_table.calibration_intercept,
        calibration_slope=None if flat else on_table.calibration_slope,
    )


def mean_figures(several: Iterable[Performance]) -> Performance:
    known = ([value for value in each if value is not None] for each in zip(*several, strict=True))
    return Performance(*(float(np.mean(values)) if values else None for values in known))


def difference(first: Performance, second: Performance) -> Performance:
    pairs = zip(first, second, strict=True)
    return Performance(*(None if a is None or b is None else a - b for a, b in pairs))
