"""What a formulation is, and the part of the model that all formulations share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import Links, LogisticLoss
from exactlogit.ir.model import Model
from exactlogit.problem.problem import Problem, Restrictions
from exactlogit.runtime.optionset import OptionSet

INTERCEPT = "(intercept)"
RULES = "rules"  # the block of rows that holds the size limit and the rules
COEF_RULES = "coef_rules"  # and the block of the rules across coefficients
ORDINARY = (1e-2, 1e4)  # a row whose largest value lies outside is rescaled, for the solvers' sake

Box = tuple[Floats, Floats]  # a lower and an upper standardised value for each dataset column


@dataclass(frozen=True, eq=False)
class Formulated:
    """A model, and how its optimum relates to the problem's.

    The model's optimum is at most `excess` above the true one: 0 if it is equal or below, and
    infinite if nothing is proven, as when a guessed big-M may cut off the best model.
    """

    model: Model
    excess: float
    exact: bool = False  # the model's objective is the true one, and not a surrogate
    grid_range: tuple[float, float] = (-np.inf, np.inf)  # it confines every linear predictor
    big_m: Box | None = None  # the bounds on the coefficients, to tell the user which ones bind
    lowerings: tuple[str, ...] = ()  # those that the formulation applied itself
    notes: tuple[str, ...] = ()

    def true_bound(self, bound: float) -> float:
        """What a lower bound on the model proves about the problem."""
        return bound - self.excess if self.excess < np.inf else -np.inf


class Formulation(OptionSet):
    """Turns a Problem into a Model. Its fields are its options."""

    name: ClassVar[str]
    default_backend: ClassVar[str] = "highs"
    needs_big_m: ClassVar[bool] = False  # prove `problem.region` for it even with presolve off

    @property
    def selects(self) -> bool:
        """False if the model fits every variable, which leaves presolve nothing to decide."""
        return True

    def check(self, problem: Problem) -> None:
        """Raise InputError if the options do not suit the problem. It runs before presolve."""

    @abstractmethod
    def build(self, problem: Problem) -> Formulated:
        """Start from `selection_model(problem)`, and add the loss."""


def proven_box(problem: Problem) -> Box:
    """The bounds that the rules and presolve put on the coefficients of selected variables."""
    limits, region = problem.restrictions, problem.region
    return (
        np.maximum(limits.beta_lower, region.beta_lower[1:]),
        np.minimum(limits.beta_upper, region.beta_upper[1:]),
    )


def selection_model(
    problem: Problem, big_m: Box | None = None, *, select: bool = True
) -> ModelBuilder:
    """Everything but the loss: the blocks `beta` and `z`, their links, the penalty and the rules.

    beta[0] is the intercept. The coefficients are those of the standardised `problem.design`, and
    `big_m` replaces their proven bounds. Without `select`, z is fixed at 1 and the model is an LP.
    """
    data, builder, region, owner = problem.dataset, ModelBuilder(), problem.region, problem.owner
    (lower, upper), (forced, allowed) = big_m or proven_box(problem), _decided(problem, select)
    linked = (allowed & ~forced)[owner]
    states = [forced[owner], linked]
    beta = builder.add_columns(
        "beta",
        1 + len(data.column_names),
        lower=np.append(region.beta_lower[0], np.select(states, [lower, np.minimum(lower, 0)])),
        upper=np.append(region.beta_upper[0], np.select(states, [upper, np.maximum(upper, 0)])),
        labels=(INTERCEPT, *data.column_names),
    )
    z = _add_subset(builder, problem, select)
    if linked.any():
        builder.add(Links(beta[1:], z[owner], lower, upper).only(linked))
    _add_coef_rules(builder, problem.restrictions, beta)
    return builder


def subset_model(problem: Problem) -> ModelBuilder:
    """The block `z` alone, with the penalty and the rules on z.

    The rules on coefficients are left to the formulation: `problem.subsets.evaluate` obeys them.
    """
    builder = ModelBuilder()
    _add_subset(builder, problem, select=True)
    return builder


def _decided(problem: Problem, select: bool) -> tuple[Bools, Bools]:
    """The variables that are forced in, and those that are allowed."""
    if reduction := problem.reduction:
        return reduction.forced, reduction.allowed
    count = len(problem.dataset.variables)
    return np.full(count, not select), np.ones(count, bool)


def _add_subset(builder: ModelBuilder, problem: Problem, select: bool) -> Ints:
    (forced, allowed), reduction = _decided(problem, select), problem.reduction
    z = builder.add_columns(
        "z",
        len(forced),
        lower=forced,
        upper=allowed,
        cost=problem.costs,
        integer=select,
        labels=problem.dataset.names,
    )
    builder.constant = problem.constant
    _add_rules(builder, problem.restrictions, z)
    if reduction and reduction.covers.n_rows:
        covers = reduction.covers._replace(indices=z[reduction.covers.indices])
        builder.add_rows("covers", covers, lower=1)
    return z


def _add_rules(builder: ModelBuilder, limits: Restrictions, z: Ints) -> None:
    rows, largest = limits.rows, limits.rows.largest()
    ordinary = (ORDINARY[0] <= largest) & (largest <= ORDINARY[1])
    shift = np.where(ordinary, 0, -np.frexp(largest)[1])  # a power of two changes no digit
    rules = SparseRows(
        rows.indptr, z[rows.indices], np.ldexp(rows.data, shift[rows.row_of_entries()])
    )
    lower, upper = np.ldexp([limits.row_lower, limits.row_upper], shift)
    builder.add_rows(RULES, rules, lower=lower, upper=upper, labels=limits.labels)


def _add_coef_rules(builder: ModelBuilder, limits: Restrictions, beta: Ints) -> None:
    if limits.across:
        matrix, lower, upper = limits.across.normalised()
        rows = SparseRows.rectangular(beta, matrix)
        builder.add_rows(COEF_RULES, rows, lower=lower, upper=upper, labels=limits.across_labels)


def selection_start(problem: Problem) -> Floats | None:
    """Presolve's best model as values for the columns of `selection_model`, if it may be used."""
    reduction = problem.reduction
    if reduction is None or not reduction.warm_start:
        return None
    return np.append(reduction.start_beta, reduction.start_selected)


def loss_term(problem: Problem) -> LogisticLoss:
    """The problem's loss, over the block `beta` of `selection_model`."""
    beta, region = np.arange(len(problem.design.columns)), problem.region
    margins = region.margin_lower, region.margin_upper
    demands = problem.refinement, problem.restrictions.across
    return LogisticLoss(beta, problem.design, problem.multiplier, *margins, *demands)


def exact_model(problem: Problem) -> Model:
    """The problem itself in the IR: the selection model with the logistic loss as a term."""
    builder = selection_model(problem)
    builder.add(loss_term(problem))
    return builder.build(selection_start(problem))


def starting_at(model: Model, selected: Bools) -> Model:
    """With a subset as the start, for a search that fits the coefficients itself."""
    point = np.zeros(model.n_columns)
    model.values("z", point)[:] = selected
    return replace(model, start=point)


def subset_at(model: Model, x: Floats) -> tuple[Bools, Floats | None]:
    """The subset that a point holds, and its coefficients unless the model is in z alone."""
    return model.values("z", x) > 0.5, model.values("beta", x) if "beta" in model.columns else None
