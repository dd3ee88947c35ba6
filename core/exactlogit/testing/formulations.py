"""What a formulation must do: keep the shared model, and claim no more than is true."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from unittest import SkipTest

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.errors import InputError
from exactlogit.ir.check import violation
from exactlogit.ir.cuts import LazyCuts
from exactlogit.ir.model import Model
from exactlogit.lowering.chain import solve_model
from exactlogit.plugins.backend import Backend, Settings, Termination
from exactlogit.plugins.formulation import Formulated, Formulation
from exactlogit.plugins.registry import registry, why_unavailable
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.preparation import formulate
from exactlogit.testing.checks import PRECISION, Check, require, require_close
from exactlogit.testing.logistic_cases import QUESTIONS, Question, enumerated, require_honest

PATIENCE = 60.0  # seconds for one solve of a table of 40 rows


def formulation_checks(
    formulation: str | Formulation, backend: str | Backend = "highs", solver: str | None = None
) -> list[Check]:
    """The checks for a formulation on a MILP back end. Give each by its name or as an object."""
    names = (each if isinstance(each, str) else each.name for each in (formulation, backend))
    prefix = "-".join(filter(None, [*names, solver]))

    def run(check: Callable[[_Trial, Question], None], question: Question) -> None:
        plugins = registry()
        trial = _Trial(
            plugins.formulations.create(formulation, {}),
            plugins.backends.create(backend, {}),
            solver,
        )
        if reason := why_unavailable(type(trial.backend), solver):
            raise SkipTest(f"{trial.backend.name} is unavailable: {reason}")
        check(trial, trial.suited(question))

    checks = [
        Check(f"{prefix}-{name}-{topic}", partial(run, check, question), str(question))
        for name, check in {"excess": _states_its_error, "answer": _answers_honestly}.items()
        for topic, question in QUESTIONS.items()
    ]
    return [Check(f"{prefix}-multiplier", partial(run, _doubles_the_loss, QUESTIONS["k"])), *checks]


@dataclass(frozen=True)
class _Trial:
    formulation: Formulation
    backend: Backend
    solver: str | None

    @property
    def options(self) -> dict[str, object]:
        return vars(self) | {"time_limit": PATIENCE}

    def suited(self, question: Question) -> Question:
        """The question, with a ridge if the formulation refuses it without one."""
        for asked in (question, question._replace(ridge=question.ridge or 1.0)):
            try:
                self.formulation.check(asked.problem())
            except InputError as error:
                refusal = error.args[0]
            else:
                return asked
        raise SkipTest(refusal)

    def build(self, question: Question) -> Formulated:
        options = SolveOptions.parse(self.options | {"presolve": False})
        formulated = formulate(question.problem(), options)
        _require_shared_blocks(formulated.model, question.shape[1])
        return formulated

    def optimum(self, model: Model) -> Floats:
        solution = solve_model(model, self.backend, Settings(self.solver, PATIENCE))
        if solution.termination is not Termination.SOLVED or solution.x is None:
            raise AssertionError(f"its model has no optimum: it is {solution.termination.value}")
        return solution.x


def _states_its_error(trial: _Trial, question: Question) -> None:
    formulated, objectives = trial.build(question), enumerated(question)
    model, best = formulated.model, min(objectives.values())
    x = trial.optimum(model)
    subset = tuple(np.flatnonzero(model.values("z", x) > 0.5).tolist())
    require(subset in objectives, f"it selects {len(subset)} variables, which is more than k")
    optimum = model.objective(x)
    require(
        optimum - formulated.excess <= best + PRECISION,
        f"its optimum is {optimum - best:g} above the true one, "
        f"but it claims an excess of at most {formulated.excess:g}"
        + (": does a lazy cut cut off the best model?" if LazyCuts in model.constructs else ""),
    )
    if formulated.exact:
        require_close("the optimum that it calls exact", optimum, best)


def _doubles_the_loss(trial: _Trial, question: Question) -> None:
    """Half the loss is still a bound, so only a comparison of two models can show the slip."""
    variables, losses = question.shape[1], []
    every = question._replace(k=variables)
    for asked, penalty in ((every, 0), (every._replace(criterion="aic"), 2 * (1 + variables))):
        model = trial.build(asked).model
        lower = model.lower.copy()
        model.values("z", lower)[:] = 1
        losses.append(model.objective(trial.optimum(replace(model, lower=lower))) - penalty)
    plain, under_aic = losses
    require(
        abs(under_aic - 2 * plain) <= 0.1 * plain + PRECISION,
        f"with every variable selected, its loss is {plain:.4f}, and under AIC it is "
        f"{under_aic:.4f} and not twice that: multiply the loss by `problem.multiplier`",
    )


def _require_shared_blocks(model: Model, variables: int) -> None:
    sizes = {"z": variables} | ({"beta": variables + 1} if "beta" in model.columns else {})
    for name, size in sizes.items():
        kept = name in model.columns and model.columns[name].shape == (size,)
        require(kept, f"it has no block {name!r} of {size} columns: start from selection_model")
    broken = None if model.start is None else violation(model, model.start)
    require(broken is None, f"its start breaks {broken}")


def _answers_honestly(trial: _Trial, question: Question) -> None:
    for presolve in (False, True):
        result = question.answer(**trial.options, presolve=presolve)
        require_honest(result, question)
        require(
            result.surrogate or result.status == "optimal",
            f"it calls its model exact, but ended as {result.status!r} with a bound "
            f"{result.objective - result.bound:g} short. {' '.join(result.notes)}",
        )
