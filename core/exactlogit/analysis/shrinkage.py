"""Draws all of a model's coefficients towards 0 by one factor, and keeps its mean risk right."""

from exactlogit.analysis.metrics import linear_predictor
from exactlogit.analysis.sample import Sample
from exactlogit.data.dataset import Dataset
from exactlogit.numerics.recalibration import calibrating_shift


def shrunk_estimates(
    coef: dict[str, float], training: Dataset, factor: float
) -> tuple[float, dict[str, float]]:
    """The intercept and the coefficients."""
    shrunk = {name: factor * value for name, value in coef.items()}
    columns = Sample(training).positions(shrunk)
    log_odds = linear_predictor(training.x, columns, [0.0, *shrunk.values()]) + training.offset
    return calibrating_shift(training.y, log_odds, training.weights), shrunk
