"""The question being asked: data, a size or a criterion, and rules. It knows no solver."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows, one_sided, owners_of
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed
from exactlogit.numerics.polyhedron import CoefficientRows
from exactlogit.problem.criteria import Criterion, Line, Surcharge, price
from exactlogit.problem.rules.base import (
    CoefficientBound,
    CoefficientRow,
    Row,
    Rule,
    box_of,
    coefficient_rows,
    row_matrix,
)

if TYPE_CHECKING:
    from exactlogit.numerics import Design, Refinement, Scaling, SubsetProblem
    from exactlogit.problem.rules.fitted import FitCheck


@dataclass(frozen=True, eq=False)
class Restrictions:
    """The size limit and the rules, as rows over z and limits on the standardised coefficients."""

    rows: SparseRows
    row_lower: Floats
    row_upper: Floats
    labels: tuple[str, ...]  # the rule that each row comes from
    beta_lower: Floats  # one for each dataset column; they hold when its variable is selected
    beta_upper: Floats
    across: CoefficientRows | None = None  # over the design's columns, the intercept first
    across_labels: tuple[str, ...] = ()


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
    warm_start: bool = True  # whether a solver may be given that model


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise multiplier * loss + penalty * (coefficients, with the intercept) + any surcharge.

    The loss is -logL, plus `ridge` times the sum of the squared standardised coefficients.
    """

    dataset: Dataset
    k: int | None = None
    criterion: Criterion | None = None
    ridge: float = 0.0
    rules: tuple[Rule, ...] = ()
    reduction: Reduction | None = None  # set by presolve
    refinement: Refinement | None = None  # a further demand on each subset's coefficients
    own_penalty: float = 0.0  # of the criterion "gic"
    ebic_gamma: float = 1.0
    line: Line | None = None  # makes it a relaxation, without the surcharge and the `check`

    @property
    def multiplier(self) -> float:
        return 2.0 if self.criterion else 1.0

    @property
    def penalty(self) -> float:
        if self.criterion == "gic":
            return self.own_penalty
        return price(self.criterion, self.dataset.observations) if self.criterion else 0.0

    @property
    def costs(self) -> Floats:
        """What each variable adds to the objective, beside the loss and the surcharge."""
        return self.penalty * self.dataset.degrees + (self.line or Line()).costs

    @property
    def constant(self) -> float:
        return self.penalty + (self.line or Line()).constant

    @cached_property
    def surcharge(self) -> Surcharge | None:
        if self.line or self.criterion not in ("aicc", "ebic"):
            return None
        if self.criterion == "aicc":
            return Surcharge.of_aicc(self.dataset)
        return Surcharge.of_ebic(self.dataset, self.ebic_gamma)

    @property
    def checked(self) -> tuple[Any, ...]:
        """The rules that are checked on a subset's fit."""
        return () if self.line else tuple(rule for rule in self.rules if rule.on_the_fit)

    @cached_property
    def check(self) -> FitCheck | None:
        if not self.checked:
            return None
        from exactlogit.problem.rules.fitted import FitCheck

        return FitCheck.of(self.checked, self.dataset, self._unchecked)

    @property
    def fits_one_model(self) -> bool:
        """Whether the IR can state it. Otherwise `solve` goes through several relaxations."""
        return not (self.surcharge or self.checked)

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
        except LostDigits as lost:
            raise _lost_digits_error(data, lost.columns - 1) from None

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
        bounds = (part for _, part in parts if isinstance(part, CoefficientBound))
        lower, upper = box_of(bounds, len(self.owner))
        return Restrictions(
            row_matrix(rows),
            np.array([row.lower for row in rows], float),
            np.array([row.upper for row in rows], float),
            tuple(labels),
            lower * self.scaling.scale,
            upper * self.scaling.scale,
            self._standardised_rows([p for _, p in parts if isinstance(p, CoefficientRow)]),
            tuple(names[id(rule)] for rule, part in parts if isinstance(part, CoefficientRow)),
        )

    def _standardised_rows(self, stated: list[CoefficientRow]) -> CoefficientRows | None:
        if not stated:
            return None
        rows = coefficient_rows(stated, len(self.owner))
        return rows._replace(matrix=np.c_[np.zeros(len(stated)), rows.matrix / self.scaling.scale])

    @cached_property
    def subsets(self) -> SubsetProblem:
        """The problem on arrays alone, on which a subset can be checked and fitted."""
        return replace(self._unchecked, refinement=self.check) if self.check else self._unchecked

    @cached_property
    def _unchecked(self) -> SubsetProblem:
        from exactlogit.numerics import SubsetProblem

        limits = self.restrictions
        if limits.across and self.refinement and not self.line:
            raise InputError(
                f"Whole points cannot be held to the rule that {limits.across_labels[0]}. "
                "Leave it out, or bound each coefficient on its own."
            )
        return SubsetProblem(
            self.design,
            np.append(-1, self.owner),
            np.append(-np.inf, limits.beta_lower),
            np.append(np.inf, limits.beta_upper),
            self.costs,
            self.constant,
            self.multiplier,
            *one_sided(limits.rows, limits.row_lower, limits.row_upper),
            refinement=self.refinement,
            surcharge=self.surcharge,
            across=limits.across,
        )


def _lost_digits_error(data: Dataset, columns: Ints) -> InputError:
    values, names = data.x[:, columns[0]], listed(data.column_names[j] for j in columns)
    holds = f"The columns {names} share" if len(columns) > 1 else f"The column {names} holds"
    return InputError(
        f"{holds} values such as {values[np.abs(values).argmax()]:.15g}, which leave no digits "
        "for the differences between the other values. If these stand for 'unknown', list them "
        "in the option `missing_marks`. Otherwise cap, transform or drop the column."
    )
