"""The question being asked: data, a size or a criterion, and rules. It knows no solver."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from exactlogit.arrays import Floats, Ints, SparseRows, owners_of, starts_of
from exactlogit.data.dataset import Dataset
from exactlogit.rules.base import CoefficientBound, Row, Rule

if TYPE_CHECKING:
    from exactlogit.numerics import Design, Scaling

Criterion = Literal["aic", "bic"]


@dataclass(frozen=True, eq=False)
class Restrictions:
    """The size limit and the rules, as rows over z and bounds on the standardised coefficients."""

    rows: SparseRows
    row_lower: Floats
    row_upper: Floats
    beta_lower: Floats  # one for each dataset column; they hold when its variable is selected
    beta_upper: Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise multiplier * loss + penalty * (number of coefficients, with the intercept).

    The loss is -logL, plus `ridge` times the sum of the squared standardised coefficients.
    """

    dataset: Dataset
    k: int | None = None
    criterion: Criterion | None = None
    ridge: float = 0.0
    rules: tuple[Rule, ...] = ()

    @property
    def multiplier(self) -> float:
        return 2.0 if self.criterion else 1.0

    @property
    def penalty(self) -> float:
        if self.criterion == "bic":
            return math.log(self.dataset.weights.sum())
        return 2.0 if self.criterion == "aic" else 0.0

    @property
    def owner(self) -> Ints:
        """The variable of each dataset column."""
        return owners_of(self.dataset.starts)

    @property
    def design(self) -> Design:
        return self._standardised[0]

    @property
    def scaling(self) -> Scaling:
        return self._standardised[1]

    @cached_property
    def _standardised(self) -> tuple[Design, Scaling]:
        from exactlogit.numerics import standardise

        data = self.dataset
        return standardise(data.x, data.y, data.weights, data.offset, self.ridge)

    @cached_property
    def restrictions(self) -> Restrictions:
        parts = [part for rule in self.rules for part in rule.restrictions(self.dataset)]
        rows = [part for part in parts if isinstance(part, Row)]
        if self.k is not None:
            rows.insert(
                0, Row(dict.fromkeys(range(len(self.dataset.variables)), 1.0), upper=self.k)
            )
        lower, upper = np.full((2, len(self.owner)), [[-np.inf], [np.inf]])
        for bound in (part for part in parts if isinstance(part, CoefficientBound)):
            lower[bound.column] = max(lower[bound.column], bound.lower)
            upper[bound.column] = min(upper[bound.column], bound.upper)
        return Restrictions(
            SparseRows(
                starts_of([len(row.values) for row in rows]),
                np.array([variable for row in rows for variable in row.values], np.int64),
                np.array([value for row in rows for value in row.values.values()], float),
            ),
            np.array([row.lower for row in rows], float),
            np.array([row.upper for row in rows], float),
            lower * self.scaling.scale,
            upper * self.scaling.scale,
        )
