"""Labelled rows on which a model is judged, and how much what is measured on them varies."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from exactlogit.analysis.metrics import linear_predictor
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.deploy.model import ScoringModel

Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows are independent, unless they share a group."""

    data: Dataset  # encoded as the model's training table was
    groups: Ints | None = None  # numbered from 0, without gaps
    unseen: dict[str, Bools] = field(default_factory=dict)  # by source, the rows of a new level
    source: str = ""  # which rows these are, in words

    @cached_property
    def weights(self) -> Floats:
        """The rows' weights in the population, whose event rate may differ from theirs."""
        data = self.data
        weights = data.weights * np.where(data.y, np.exp(-data.rate_offset), 1.0)
        return weights * (data.weights.sum() / weights.sum())

    @property
    def offset(self) -> Floats:
        return self.data.offset - self.data.rate_offset

    @cached_property
    def is_simple(self) -> bool:
        """Whether the likelihood of the weighted rows is that of independent observations."""
        return self.groups is None and np.array_equal(self.data.counts, self.weights)

    def positions(self, columns: Iterable[str]) -> list[int]:
        known = {name: j for j, name in enumerate(self.data.column_names)}
        return [known[name] for name in columns]

    def log_odds(self, model: ScoringModel) -> Floats:
        estimates = [model.intercept, *model.coef.values()]
        return linear_predictor(self.data.x, self.positions(model.coef), estimates) + self.offset

    def variance(self, influence: Floats) -> float:
        """Of a statistic to which each unit of row i's weight adds `influence[i]`."""
        shares = (influence * self.weights)[:, None]
        return covariance_of_sum(shares, self.data.counts, self.groups).item()

    @property
    def critical_value(self) -> float:
        return critical_value(self.groups)


def covariance_of_sum(terms: Floats, counts: Floats, groups: Ints | None) -> Floats:
    """Of the sum of the rows of `terms`, each itself the sum over `counts` equal observations."""
    if groups is None:
        return terms.T @ (terms / counts[:, None])
    sums = np.array([np.bincount(groups, column) for column in terms.T])
    size = sums.shape[1]
    return sums @ sums.T * (size / (size - 1) if size > 1 else np.nan)


def critical_value(groups: Ints | None) -> float:
    """Half of a 95% interval in standard errors. Few groups tell a variance only roughly."""
    if groups is None:
        return Z_95
    from scipy.special import stdtrit

    return float(stdtrit(groups.max(), 0.975))
