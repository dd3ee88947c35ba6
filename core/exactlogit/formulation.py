"""What a formulation is, and the part of the model that all formulations share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.model import Links, LogisticLoss, Model
from exactlogit.optionset import OptionSet
from exactlogit.problem import Problem

INTERCEPT = "(intercept)"


@dataclass(frozen=True, eq=False)
class Formulated:
    """A model, and how its optimum relates to the problem's.

    The model's optimum is at most `excess` above the true one: 0 if it is equal or below, and
    infinite if nothing is proven, as when a guessed big-M may cut off the best model.
    """

    model: Model
    excess: float
    exact: bool = False  # the model's objective is the true one, and not a surrogate


class Formulation(OptionSet):
    """Turns a Problem into a Model. Its fields are its options."""

    name: ClassVar[str]
    default_backend: ClassVar[str] = "highs"

    @abstractmethod
    def build(self, problem: Problem) -> Formulated:
        """Start from `selection_model(problem)`, and add the loss."""


def selection_model(problem: Problem) -> ModelBuilder:
    """Everything but the loss: the blocks `beta` and `z`, their links, the penalty and the rules.

    beta[0] is the intercept. The coefficients are those of the standardised `problem.design`.
    """
    data, limits, builder = problem.dataset, problem.restrictions, ModelBuilder()
    beta = builder.add_columns(
        "beta",
        1 + len(data.column_names),
        lower=np.append(-np.inf, np.minimum(limits.beta_lower, 0)),
        upper=np.append(np.inf, np.maximum(limits.beta_upper, 0)),
        labels=(INTERCEPT, *data.column_names),
    )
    z = builder.add_columns(
        "z",
        len(data.variables),
        lower=0,
        upper=1,
        cost=problem.penalty * np.diff(data.starts),
        integer=True,
        labels=data.names,
    )
    builder.constant = problem.penalty
    builder.links = Links(beta[1:], z[problem.owner], limits.beta_lower, limits.beta_upper)
    rules = limits.rows._replace(indices=z[limits.rows.indices])
    builder.add_rows("rules", rules, lower=limits.row_lower, upper=limits.row_upper)
    return builder


def exact_model(problem: Problem) -> Model:
    """The problem itself in the IR: the selection model with the logistic loss as a term."""
    builder = selection_model(problem)
    builder.loss = LogisticLoss(builder.columns["beta"].indices, problem.design, problem.multiplier)
    return builder.build()
