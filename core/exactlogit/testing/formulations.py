"""What a formulation must do: keep the shared model, and claim no more than is true."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest import SkipTest

import numpy as np

from exactlogit.backend import Settings, Termination
from exactlogit.formulation import Formulation
from exactlogit.ir.check import linear_objective, violation
from exactlogit.ir.model import Model
from exactlogit.lowering.linear import solve_linear
from exactlogit.registry import registry
from exactlogit.testing.checks import PRECISION, Check, require, require_close
from exactlogit.testing.logistic_cases import QUESTIONS, Question, enumerated, require_honest


def formulation_checks(formulation: str | Formulation) -> list[Check]:
    """The checks for a formulation, given by its registered name or as an object with options."""
    prefix = formulation if isinstance(formulation, str) else formulation.name

    def run(check: Callable[[Formulation, Question], None], question: Question) -> None:
        check(registry().formulations.create(formulation, {}), question)

    return [
        Check(f"{prefix}-{name}-{topic}", partial(run, check, question))
        for name, check in _CHECKS.items()
        for topic, question in QUESTIONS.items()
    ]


def _keeps_the_shared_blocks(formulation: Formulation, question: Question) -> None:
    model, p = formulation.build(question.problem()).model, question.shape[1]
    for name, size in (("beta", p + 1), ("z", p)):
        kept = name in model.columns and model.columns[name].shape == (size,)
        require(kept, f"it has no block {name!r} of {size} columns: start from selection_model")
    broken = None if model.start is None else violation(model, model.start)
    require(broken is None, f"its start breaks {broken}")


def _states_its_error(formulation: Formulation, question: Question) -> None:
    formulated, best = formulation.build(question.problem()), min(enumerated(question).values())
    if formulated.model.loss is not None:
        raise SkipTest(f"{formulation.name} keeps the logistic loss, so it has no surrogate")
    optimum = _optimum(formulated.model)
    require(np.isfinite(optimum), "its model has no optimum")
    within = optimum - formulated.excess <= best + PRECISION
    require(
        within, f"its optimum is {optimum - best:g} above the true one, not {formulated.excess:g}"
    )
    if formulated.exact:
        require_close("the optimum that it calls exact", optimum, best)
    allowed = min(_optimum(_fixed(formulated.model, subset)) for subset in enumerated(question))
    require_close("its optimum over the allowed subsets", allowed, optimum)


def _answers_honestly(formulation: Formulation, question: Question) -> None:
    for presolve in (False, True):
        require_honest(question.answer(formulation=formulation, presolve=presolve), question)


def _optimum(model: Model) -> float:
    solution = solve_linear(model, registry().backends.create("highs", {}), Settings())
    if solution.termination is not Termination.SOLVED or solution.x is None:
        return np.inf
    return linear_objective(model, solution.x)


def _fixed(model: Model, subset: tuple[int, ...]) -> Model:
    z, lower, upper = model.columns["z"].indices, model.lower.copy(), model.upper.copy()
    chosen = np.isin(np.arange(len(z)), subset)
    lower[z], upper[z] = np.maximum(lower[z], chosen), np.minimum(upper[z], chosen)
    return replace(model, lower=lower, upper=upper, start=None)


_CHECKS = {
    "blocks": _keeps_the_shared_blocks,
    "excess": _states_its_error,
    "answer": _answers_honestly,
}
