"""What a formulation must do: keep the shared model, and claim no more than is true."""

from collections.abc import Callable
from functools import partial
from unittest import SkipTest

import numpy as np

from exactlogit.ir.check import violation
from exactlogit.ir.model import Model
from exactlogit.lowering.chain import solve_model
from exactlogit.plugins.backend import Settings, Termination
from exactlogit.plugins.formulation import Formulation
from exactlogit.plugins.registry import registry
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


def _states_its_error(formulation: Formulation, question: Question) -> None:
    formulated, objectives = formulation.build(question.problem()), enumerated(question)
    model, best = formulated.model, min(objectives.values())
    _require_shared_blocks(model, question.shape[1])
    if model.loss is not None:
        raise SkipTest(f"{formulation.name} keeps the logistic loss, so it has no surrogate")
    solution = solve_model(model, registry().backends.create("highs", {}), Settings())
    if solution.termination is not Termination.SOLVED or solution.x is None:
        raise AssertionError(f"its model has no optimum: it is {solution.termination.value}")
    subset = tuple(np.flatnonzero(model.values("z", solution.x) > 0.5).tolist())
    require(subset in objectives, f"it selects {len(subset)} variables, which is more than k")
    optimum = model.objective(solution.x)
    require(
        optimum - formulated.excess <= best + PRECISION,
        f"its optimum is {optimum - best:g} above the true one, "
        f"but it claims an excess of at most {formulated.excess:g}",
    )
    if formulated.exact:
        require_close("the optimum that it calls exact", optimum, best)


def _require_shared_blocks(model: Model, variables: int) -> None:
    for name, size in (("beta", variables + 1), ("z", variables)):
        kept = name in model.columns and model.columns[name].shape == (size,)
        require(kept, f"it has no block {name!r} of {size} columns: start from selection_model")
    broken = None if model.start is None else violation(model, model.start)
    require(broken is None, f"its start breaks {broken}")


def _answers_honestly(formulation: Formulation, question: Question) -> None:
    for presolve in (False, True):
        require_honest(question.answer(formulation=formulation, presolve=presolve), question)


_CHECKS = {"excess": _states_its_error, "answer": _answers_honestly}
