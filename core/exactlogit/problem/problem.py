"""The question being asked: data, a size or a criterion, and rules. It knows no solver."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows, one_sided, owners_of
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed
from exactlogit.problem.rules.base import CoefficientBound, Row, Rule, row_matrix

if TYPE_CHECKING:
    from exactlogit.numerics import Design, Refinement, Scaling, SubsetProblem

Criterion = Literal["aic", "bic"]


@dataclass(frozen=True, eq=False)
class Restrictions:
    """The size limit and the rules, as rows over z and bounds on the standardised coefficients."""

    rows: SparseRows
    row_lower: Floats
    row_upper: Floats
    labels: tuple[str, ...]  # the rule that each row comes from
    beta_lower: Floats  # one for each dataset column; they hold when its variable is selected
    beta_upper: Floats


@dataclass(frozen=True, eq=False)
class Region:
    """Ranges for the standardised coefficients (the intercept first) and for the rows' margins.

    A coefficient's range holds when its variable is selected. Any end may be infinite.
    """

    beta_lower: Floats
    beta_upper: Floats
    margin_lower: Floats
    margin_upper: Floats

    @classmethod
    def everywhere(cls, design: Design) -> Region:
        beta, margin = np.full(len(design.columns), np.inf), np.full(design.n_rows, np.inf)
        return cls(-beta, beta, -margin, margin)


@dataclass(frozen=True, eq=False)
class Reduction:
    """What presolve has proven about the best model. Variables and columns keep their positions."""

    design: Design  # removed columns are zero, and rows that are then equal are merged
    scaling: Scaling
    restrictions: Restrictions
    forced: Bools
    allowed: Bools
    covers: SparseRows  # each row lists variables of which at least one is selected
    region: Region
    start_selected: Bools  # the best model known
    start_beta: Floats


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
    reduction: Reduction | None = None  # set by presolve
    refinement: Refinement | None = None  # a further demand on each subset's coefficients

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

    @property
    def region(self) -> Region:
        """Where the best model is proven to lie."""
        return self.reduction.region if self.reduction else Region.everywhere(self.design)

    def varied(self, **changes: Any) -> Problem:
        """With another `k` or other `rules`. The two problems share one design."""
        other = replace(self, **changes)
        vars(other)["_standardised"] = self._standardised
        return other

    def loosened(self) -> Problem:
        """The same problem with a region wide enough for coefficients that shrink towards 0."""
        if self.reduction is None:
            return self
        proven = self.region
        region = replace(
            Region.everywhere(self.design),
            beta_lower=np.append(-np.inf, np.minimum(proven.beta_lower[1:], 0)),
            beta_upper=np.append(np.inf, np.maximum(proven.beta_upper[1:], 0)),
        )
        return replace(self, reduction=replace(self.reduction, region=region))

    @cached_property
    def _standardised(self) -> tuple[Design, Scaling]:
        from exactlogit.numerics import LostDigits, standardise

        if self.reduction:
            return self.reduction.design, self.reduction.scaling
        data = self.dataset
        try:
            return standardise(data.x, data.y, data.weights, data.offset, self.ridge)
        except LostDigits as swamped:
            raise _lost_digits_error(data, swamped.columns - 1) from None

    @cached_property
    def restrictions(self) -> Restrictions:
        if self.reduction:
            return self.reduction.restrictions
        parts = [(rule, part) for rule in self.rules for part in rule.restrictions(self.dataset)]
        names = {id(rule): str(rule) for rule in self.rules}
        rows = [part for _, part in parts if isinstance(part, Row)]
        labels = [names[id(rule)] for rule, part in parts if isinstance(part, Row)]
        if self.k is not None:
            size = Row(dict.fromkeys(range(len(self.dataset.variables)), 1.0), upper=self.k)
            rows, labels = [size, *rows], ["size", *labels]
        lower, upper = np.full((2, len(self.owner)), [[-np.inf], [np.inf]])
        for bound in (part for _, part in parts if isinstance(part, CoefficientBound)):
            lower[bound.column] = max(lower[bound.column], bound.lower)
            upper[bound.column] = min(upper[bound.column], bound.upper)
        return Restrictions(
            row_matrix(rows),
            np.array([row.lower for row in rows], float),
            np.array([row.upper for row in rows], float),
            tuple(labels),
            lower * self.scaling.scale,
            upper * self.scaling.scale,
        )

    @cached_property
    def subsets(self) -> SubsetProblem:
        """The problem on arrays alone, on which a subset can be checked and fitted."""
        from exactlogit.numerics import SubsetProblem

        limits = self.restrictions
        return SubsetProblem(
            self.design,
            np.append(-1, self.owner),
            np.append(-np.inf, limits.beta_lower),
            np.append(np.inf, limits.beta_upper),
            self.penalty * np.diff(self.dataset.starts),
            self.penalty,
            self.multiplier,
            *one_sided(limits.rows, limits.row_lower, limits.row_upper),
            refinement=self.refinement,
        )


def _lost_digits_error(data: Dataset, columns: Ints) -> InputError:
    values, names = data.x[:, columns[0]], listed(data.column_names[j] for j in columns)
    holds = f"The columns {names} share" if len(columns) > 1 else f"The column {names} holds"
    return InputError(
        f"{holds} values such as {values[np.abs(values).argmax()]:.15g}, which leave no digits "
        "for the differences between the other values. If these stand for 'unknown', list them "
        "in the option `missing_marks`. Otherwise cap, transform or drop the column."
    )
