"""A back end under test: what it claims, the cases that suit it, and what an answer must be."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

import numpy as np

from exactlogit.ir.check import violation
from exactlogit.ir.constructs import Construct
from exactlogit.ir.model import Model
from exactlogit.lowering.chain import solve_model, with_tolerance_for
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
    def subsets_only(self) -> bool:
        return self.backend.subsets_only

    def claims(self, feature: Capability | type[Construct]) -> bool:
        declared = self.backend.solver(self.solver)
        return feature in declared.capabilities or feature in declared.constructs

    def need(self, feature: Capability) -> None:
        if not self.claims(feature):
            raise SkipTest(f"{self.backend.name} does not claim the capability {feature.value!r}")

    def need_linear(self) -> None:
        if self.subsets_only:
            raise SkipTest(f"{self.backend.name} only searches subsets, and takes no general MILP")

    def solve(self, model: Model, **settings: Any) -> Solution:
        """Solve directly if the back end claims all that the model holds, else after lowering."""
        chosen = with_tolerance_for(model, Settings(solver=self.solver, **settings))
        if all(map(self.claims, model.constructs)):
            return self.backend.solve(model, chosen)
        return solve_model(model, self.backend, chosen)

    def easy(self) -> Case:
        return exact_case(QUESTIONS["k"]) if self.subsets_only else cases.knapsack()

    def hard(self) -> Case:
        if not self.subsets_only:
            return cases.market_split(slack=True)
        model = exact_model(Question(k=25, shape=(400, 120)).problem())
        return Case(model, model.objective(np.zeros(model.n_columns)))


def exact_case(question: Question) -> Case:
    return Case(exact_model(question.problem()), min(enumerated(question).values()))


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
    require_close("its objective", case.model.objective(solution.x), case.optimum)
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
