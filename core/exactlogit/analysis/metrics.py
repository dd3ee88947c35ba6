"""How well probabilities fit labels. Weights are frequencies throughout."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, Ints, is_binary
from exactlogit.errors import InputError

LEAST_PROBABILITY = float(np.finfo(float).eps)  # keeps one certain, wrong row from costing infinity
GROUPS = 10


@dataclass(frozen=True)
class Metrics:
    """`auc`, `gini` and `ks` compare the classes, so they are NaN if only one is present."""

    auc: float
    gini: float  # 2 AUC - 1
    ks: float  # the largest distance between the two classes' distributions of probability
    accuracy: float  # of predicting the event where its probability is above 0.5
    brier: float
    loglik: float


class Roc(NamedTuple):
    """The shares of non-events and of events at or above each threshold, from (0, 0) to (1, 1)."""

    false_positive: Floats
    true_positive: Floats


def score(y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None = None) -> Metrics:
    """Score the event's probabilities against `y`, which is True or 1 for the event."""
    y, probability, weights = _checked(y, probability, weights)
    false_positive, true_positive = roc(y, probability, weights)
    auc = float(np.trapezoid(true_positive, false_positive))
    of_label = np.where(y, probability, 1 - probability)
    return Metrics(
        auc=auc,
        gini=2 * auc - 1,
        ks=float(np.abs(true_positive - false_positive).max()),
        accuracy=float(np.average((probability > 0.5) == y, weights=weights)),
        brier=float(np.average((1 - of_label) ** 2, weights=weights)),
        loglik=float(weights @ np.log(np.maximum(of_label, LEAST_PROBABILITY))),
    )


def roc(y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None = None) -> Roc:
    _, non_events, events = _by_probability(*_checked(y, probability, weights))
    above = np.cumsum([np.append(0, non_events[::-1]), np.append(0, events[::-1])], axis=1)
    with np.errstate(invalid="ignore"):
        return Roc(*(above / above[:, -1:]))


def placements(y: Bools, probability: Floats, weights: Floats) -> Floats:
    """The share of the other class that each row is rightly ranked against. The mean is the AUC."""
    place, non_events, events = _by_probability(y, probability, weights)
    below, above = (
        (np.cumsum(each) - each / 2)[place] / each.sum() for each in (non_events, events)
    )
    return np.where(y, below, 1 - above)


def equal_groups(values: Floats, weights: Floats) -> Ints:
    """Each row's group, of up to ten of about equal weight, by rising value. Ties stay together."""
    place = _ranks(values)
    weight = np.bincount(place, weights)
    group = (GROUPS * (np.cumsum(weight) - weight / 2) / weight.sum()).astype(int)
    return np.unique(np.minimum(group, GROUPS - 1), return_inverse=True)[1][place]


def linear_predictor(x: Floats, columns: Iterable[int], estimates: Iterable[float]) -> Floats:
    """Summed column by column: a matrix product may round equal rows apart, and break ties."""
    intercept, *slopes = estimates
    total = np.full(len(x), intercept)
    for column, slope in zip(columns, slopes, strict=True):
        total += slope * x[:, column]
    return total


def _ranks(values: Floats) -> Ints:
    """Dense ranks. Values that differ in their last digits tie, as equal totals of points do."""
    distinct, place = np.unique(values, return_inverse=True)
    return np.append(0, np.cumsum(np.diff(distinct) > 1e-14 * np.abs(distinct[1:])))[place]


def _by_probability(y: Bools, probability: Floats, weights: Floats) -> tuple[np.ndarray, ...]:
    """Each row's place among the distinct probabilities, and the weight of each class at each."""
    positions = _ranks(probability)
    return positions, np.bincount(positions, weights * ~y), np.bincount(positions, weights * y)


def _checked(
    y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None
) -> tuple[Bools, Floats, Floats]:
    y, probability = np.asarray(y), np.asarray(probability, float)
    weights = np.ones(y.shape) if weights is None else np.asarray(weights, float)
    if y.ndim != 1 or not y.shape == probability.shape == weights.shape:
        raise InputError(
            "Give one label, probability and weight per row. Their shapes are "
            f"{y.shape}, {probability.shape} and {weights.shape}."
        )
    if not is_binary(y):
        raise InputError("Labels must be True or 1 for the event, and False or 0 otherwise.")
    if not ((probability >= 0) & (probability <= 1)).all():
        raise InputError("Every probability must lie between 0 and 1.")
    if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
        raise InputError("Weights must be finite and not negative, and one must be positive.")
    return y.astype(bool), probability, weights
