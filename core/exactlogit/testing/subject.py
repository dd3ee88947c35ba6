"""A back end under test: what it claims, the cases that suit it, and what an answer must be."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.check import linear_objective, violation
from exactlogit.ir.model import Construct, Model
from exactlogit.lowering.linear import solve_linear
from exactlogit.plugins.backend import Backend, Capability, Settings, Solution, Termination
from exactlogit.plugins.formulation import exact_model
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.checks import PRECISION, require, require_close
from exactlogit.testing.linear_cases import Case
from exactlogit.testing.logistic_cases import QUESTIONS, Question, enumerated


@dataclass(frozen=True)
class Subject:
    backend: Backend
    solver: str | None

    @property
    def takes_loss(self) -> bool:
        return self.claims(Construct.LOGISTIC_LOSS)

    def claims(self, feature: Capability | Construct) -> bool:
        declared = self.backend.solver(self.solver)
        return feature in declared.capabilities or feature in declared.constructs

    def need(self, feature: Capability) -> None:
        if not self.claims(feature):
            raise SkipTest(f"{self.backend.name} does not claim the capability {feature.value!r}")

    def need_linear(self) -> None:
        if self.takes_loss:
            raise SkipTest(f"{self.backend.name} takes the logistic loss, and not a general MILP")

    def solve(self, model: Model, **settings: Any) -> Solution:
        """Solve directly if the back end claims all that the model holds, else after lowering."""
        chosen = Settings(solver=self.solver, **settings)
        if all(map(self.claims, model.constructs)):
            return self.backend.solve(model, chosen)
        return solve_linear(model, self.backend, chosen)

    def easy(self) -> Case:
        if not self.takes_loss:
            return cases.knapsack()
        question = QUESTIONS["k"]
        return Case(exact_model(question.problem()), min(enumerated(question).values()))

    def hard(self) -> Case:
        if not self.takes_loss:
            return cases.market_split(slack=True)
        model = exact_model(Question(k=25, shape=(400, 120)).problem())
        return Case(model, objective_at(model, np.zeros(model.n_columns)))


def objective_at(model: Model, x: Floats) -> float:
    if model.loss is None:
        return linear_objective(model, x)
    design = model.loss.design
    margin = design.offset + x[model.loss.beta] @ design.columns
    loss = float(design.weight @ np.logaddexp(0, -margin))
    return linear_objective(model, x) + model.loss.multiplier * loss


def require_sound(solution: Solution, case: Case, *expected: Termination) -> None:
    ended = solution.termination
    require(ended in expected, f"it ended as {ended.name}, not as {expected[0].name}")
    broken = None if solution.x is None else violation(case.model, solution.x)
    require(broken is None, f"its point breaks {broken}")
    valid = solution.bound <= case.optimum + PRECISION / 10
    require(valid, f"its bound {solution.bound} is above {case.optimum}, which a point reaches")


def require_optimal(subject: Subject, case: Case, **settings: Any) -> None:
    solution = subject.solve(case.model, **settings)
    require_sound(solution, case, Termination.SOLVED)
    if solution.x is None:
        raise AssertionError("it says that it solved, but gives no point")
    require_close("its objective", objective_at(case.model, solution.x), case.optimum)
    if subject.claims(Capability.DUAL_BOUND):
        require_close("its bound", solution.bound, case.optimum)


@contextmanager
def ctrl_c_after(seconds: float) -> Iterator[None]:
    timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
    # A process that was started in the background ignores Ctrl-C until it is told otherwise.
    is_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler) if is_main else None
    try:
        if is_main:
            timer.start()
        yield
    except KeyboardInterrupt:
        raise AssertionError(
            f"it was still running after {seconds} s, and let Ctrl-C escape"
        ) from None
    finally:
        timer.cancel()
        if previous is not None:
            signal.signal(signal.SIGINT, previous)
