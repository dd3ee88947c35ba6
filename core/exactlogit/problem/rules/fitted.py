"""Rules that no row can state, since they are checked on a subset once it is fitted."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed
from exactlogit.numerics import loss
from exactlogit.numerics.linalg import split_space, weighted_root
from exactlogit.numerics.polyhedron import Polyhedron
from exactlogit.problem.rules.arguments import Names, as_number, distinct_names
from exactlogit.problem.rules.base import Row, Rule
from exactlogit.problem.rules.correlation import correlated_cliques
from exactlogit.problem.rules.names import is_known, positions
from exactlogit.problem.rules.wording import number

if TYPE_CHECKING:
    from exactlogit.numerics import Fit, SubsetProblem

ROUNDING = 1e-9  # a relative excess that still meets a limit
CERTAIN_MARGIN = 14.0  # a row that is fitted this surely may be a separated one
LEAST_SHARE = 1e-10  # of a Wald statistic, from one such row: it keeps the information regular


@dataclass(frozen=True, eq=False)
class FittedSubset:
    """A subset's part of the design. The intercept comes first, and belongs to the variable -1."""

    data: Dataset
    owner: Ints  # each column's variable
    rows: Floats  # standardised, and negated for a non-event
    beta: Floats
    allowed: Polyhedron

    def members(self) -> dict[int, Bools]:
        """Each selected variable's columns."""
        return {variable: self.owner == variable for variable in set(self.owner[1:].tolist())}


class FittedRule(Rule):
    """Its `restrictions` may hold rows that it implies, which spare the search some fits."""

    on_the_fit = True

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        return iter(())

    @abstractmethod
    def holds(self, subset: FittedSubset) -> bool: ...

    def culprits(self, subset: FittedSubset) -> list[int] | None:
        """Some of a failing subset's variables with which every subset fails, if there are such."""
        return None


@dataclass(frozen=True, init=False)
class MaxVIF(FittedRule):
    """No selected variable has a variance inflation factor above `limit`.

    For several columns it is the generalised VIF of Fox and Monette (1992), to the power 1 / df.
    """

    limit: float

    def __init__(self, limit: float) -> None:
        vars(self).update(limit=as_number(limit, "max_vif", least=1))

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        """Two columns with the correlation r inflate each other by at least 1 / (1 - r^2)."""
        single = [v for v, variable in enumerate(dataset.variables) if len(variable.columns) == 1]
        strongest = float(np.sqrt(1 - 1 / (self.limit * (1 + ROUNDING))))
        cliques = correlated_cliques(dataset, tuple(single), strongest)
        return (Row(dict.fromkeys(clique, 1.0), upper=1) for clique in cliques)

    def holds(self, subset: FittedSubset) -> bool:
        return self._allows(list(_centred_bases(subset).values()))

    def culprits(self, subset: FittedSubset) -> list[int]:
        """One variable more can only raise the others' factors."""
        bases = _centred_bases(subset)
        for variable in list(bases):
            if not self._allows([basis for v, basis in bases.items() if v != variable]):
                del bases[variable]
        return list(bases)

    def _allows(self, bases: list[Floats]) -> bool:
        if len(bases) < 2:
            return True
        _, sizes, turn = np.linalg.svd(np.hstack(bases), full_matrices=False)
        if sizes.min() < ROUNDING:
            return False
        halves = np.split(turn.T / sizes, np.cumsum([basis.shape[1] for basis in bases[:-1]]))
        most = np.log(self.limit) + ROUNDING
        return all(np.linalg.slogdet(half @ half.T)[1] <= most * len(half) for half in halves)

    def __str__(self) -> str:
        return f"no variable has a VIF above max_vif={number(self.limit)}"


def _centred_bases(subset: FittedSubset) -> dict[int, Floats]:
    """For each variable that varies, orthonormal vectors that stand for its centred columns."""
    root = weighted_root(subset.rows, subset.data.weights)[1:]
    bases = {v: split_space(root[:, own].T)[0] for v, own in subset.members().items()}
    return {variable: basis for variable, basis in bases.items() if basis.size}


@dataclass(frozen=True, init=False)
class MaxP(FittedRule):
    """Every selected variable, except those in `but`, has a Wald p-value of at most `limit`.

    A variable's columns are tested jointly, and a separated one adds nothing to the statistic.
    With dependent columns or on a rule's limit there is no p-value, and the rule does not hold.
    """

    limit: float
    but: tuple[str, ...]

    def __init__(self, limit: float, *, but: Names = ()) -> None:
        vars(self).update(limit=as_number(limit, "max_p", least=0), but=distinct_names(but))
        if not 0 < self.limit <= 1:
            raise InputError(f"max_p must be above 0 and at most 1, not {limit!r}.")

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        """A lone column that separates the classes has the p-value 1, in any company."""
        spared, banned = positions(dataset, self.but), {}
        for variable in np.flatnonzero(np.diff(dataset.starts) == 1).tolist():
            column = dataset.x[:, dataset.starts[variable]]
            events, others = column[dataset.y], column[~dataset.y]
            apart = events.min() >= others.max() or others.min() >= events.max()
            if apart and variable not in spared and self.limit < 1:
                banned[variable] = 1.0
        return iter([Row(banned, upper=0)] if banned else [])

    def on_sample(self, sample: Dataset) -> Sequence[Rule]:
        return [MaxP(self.limit, but=[name for name in self.but if is_known(sample, name)])]

    def holds(self, subset: FittedSubset) -> bool:
        from scipy.special import chdtrc

        spared = positions(subset.data, self.but)
        tested = [own for variable, own in subset.members().items() if variable not in spared]
        if not tested:
            return True
        resting, moves = subset.allowed.face_at(subset.beta)
        if any(resting[own].any() for own in tested) or (half := _spread(subset, moves)) is None:
            return False
        for own in tested:
            scores = np.linalg.lstsq(half[own], subset.beta[own])[0]
            if not chdtrc(own.sum(), scores @ scores) <= self.limit * (1 + ROUNDING):
                return False
        return True

    def exceeded(self, dataset: Dataset, p_values: Mapping[str, float | None]) -> list[str]:
        """The variables that fail by another fit's tests, which are named by variable or column."""
        spared = positions(dataset, self.but)
        return [
            own.name
            for v, own in enumerate(dataset.variables)
            if v not in spared
            and (p_values.get(own.name, p_values.get(own.columns[0])) or 0) > self.limit
        ]

    def __str__(self) -> str:
        spared = f" (except for {listed(self.but)})" if self.but else ""
        return f"every variable{spared} has a p-value of at most max_p={number(self.limit)}"


def _spread(subset: FittedSubset, moves: Floats) -> Floats | None:
    """H with HH' the coefficients' covariance, or None if the columns are dependent.

    The rules leave them only the `moves`. With sampling weights, it is the sandwich.
    """
    data, margin = subset.data, subset.rows @ subset.beta
    margin += np.where(data.y, data.offset, -data.offset)
    rows = subset.rows if moves.shape[1] == len(moves) else subset.rows @ moves
    curvature = np.maximum(loss.curvature(margin), LEAST_SHARE / (1 + margin**2))
    root = weighted_root(rows, data.weights * curvature)
    if split_space(root / np.linalg.norm(root, axis=0).clip(1e-300))[1].size:
        return None
    half = np.linalg.inv(root)
    if data.sampling is not None:
        # A separated row's residual vanishes, which would pass for precision.
        squares = np.where(margin > CERTAIN_MARGIN, curvature, loss.miss(margin) ** 2)
        half = half @ half.T @ weighted_root(rows, data.weights * data.sampling * squares).T
    return moves @ half


@dataclass(frozen=True, eq=False)
class FitCheck:
    """The `Refinement` under which a subset that fails a rule has an infinite loss."""

    rules: tuple[FittedRule, ...]
    data: Dataset
    subsets: SubsetProblem

    @classmethod
    def of(cls, rules: tuple[FittedRule, ...], data: Dataset, subsets: SubsetProblem) -> FitCheck:
        if subsets.refinement:
            raise InputError(f"The rule that {rules[0]} is about a plain fit, and this is none.")
        if subsets.design.ridge.any() and any(isinstance(rule, MaxP) for rule in rules):
            raise InputError("A ridge leaves no p-values. Give either `max_p` or `ridge`.")
        return cls(rules, data, subsets)

    def __call__(self, columns: Bools, fit: Fit, cutoff: float, halt: Bools | None) -> Fit:
        subset = self._subset(columns, fit)
        passes = all(rule.holds(subset) for rule in self.rules)
        return fit if passes else replace(fit, loss=np.inf, bound=np.inf)

    def cut(self, selected: Bools, fit: Fit) -> Row | None:
        """If this subset fails, a row that it breaks and that every passing subset meets."""
        subset = self._subset(self.subsets.columns_of(selected), fit)
        for rule in self.rules:
            if not rule.holds(subset):
                if culprits := rule.culprits(subset):
                    return Row(dict.fromkeys(culprits, 1.0), upper=len(culprits) - 1)
                return Row.ruling_out(selected)
        return None

    def _subset(self, columns: Bools, fit: Fit) -> FittedSubset:
        subsets, beta = self.subsets, fit.beta[columns]
        rows = subsets.design.columns[columns, : len(self.data.y)].T
        return FittedSubset(self.data, subsets.owner[columns], rows, beta, subsets.allowed(columns))
