"""What a back end must do. A claim is checked directly, where no lowering can hide it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from tempfile import TemporaryFile
from typing import Any
from unittest import SkipTest

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.backend import Backend, Capability, Progress, Settings, Solution, Termination
from exactlogit.formulation import exact_model
from exactlogit.ir.check import linear_objective, violation
from exactlogit.ir.model import Construct, Model
from exactlogit.lowering.linear import solve_linear
from exactlogit.registry import registry, why_unavailable
from exactlogit.running import stdout_to
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.checks import PRECISION, Check, require, require_close
from exactlogit.testing.linear_cases import Case
from exactlogit.testing.logistic_cases import QUESTIONS, Question, enumerated, require_honest

BRIEF = 0.2  # seconds that a hard case runs for
PATIENCE = 20.0  # seconds after which a limit counts as ignored


def backend_checks(backend: str | Backend, solver: str | None = None) -> list[Check]:
    """The checks for a back end, given by its registered name or as an object."""
    prefix = "-".join(filter(None, [backend if isinstance(backend, str) else backend.name, solver]))

    def run(check: Callable[[_Subject], None]) -> None:
        subject = _Subject(registry().backends.create(backend, {}), solver)
        if reason := why_unavailable(type(subject.backend), solver):
            raise SkipTest(f"{prefix} is unavailable: {reason}")
        subject.backend.prepare()
        check(subject)

    return [Check(f"{prefix}-{name}", partial(run, check)) for name, check in _CHECKS.items()]


@dataclass(frozen=True)
class _Subject:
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
        return Case(model, _objective(model, np.zeros(model.n_columns)))


def _objective(model: Model, x: Floats) -> float:
    if model.loss is None:
        return linear_objective(model, x)
    design = model.loss.design
    margin = design.offset + x[model.loss.beta] @ design.columns
    loss = float(design.weight @ np.logaddexp(0, -margin))
    return linear_objective(model, x) + model.loss.multiplier * loss


def _require_sound(solution: Solution, case: Case, *expected: Termination) -> None:
    ended = solution.termination
    require(ended in expected, f"it ended as {ended.name}, not as {expected[0].name}")
    broken = None if solution.x is None else violation(case.model, solution.x)
    require(broken is None, f"its point breaks {broken}")
    valid = solution.bound <= case.optimum + PRECISION / 10
    require(valid, f"its bound {solution.bound} is above {case.optimum}, which a point reaches")


def _require_optimal(subject: _Subject, case: Case, **settings: Any) -> None:
    solution = subject.solve(case.model, **settings)
    _require_sound(solution, case, Termination.SOLVED)
    if solution.x is None:
        raise AssertionError("it says that it solved, but gives no point")
    require_close("its objective", _objective(case.model, solution.x), case.optimum)
    if subject.claims(Capability.DUAL_BOUND):
        require_close("its bound", solution.bound, case.optimum)


def _solves(case: Callable[[], Case], subject: _Subject) -> None:
    subject.need_linear()
    _require_optimal(subject, case())


def _closes_the_gap(subject: _Subject) -> None:
    _require_optimal(subject, subject.easy())


def _stops_at_a_gap(subject: _Subject) -> None:
    case = subject.easy()
    _require_sound(subject.solve(case.model, gap=0.3), case, Termination.SOLVED)


def _takes_threads_and_a_seed(subject: _Subject) -> None:
    _require_optimal(subject, subject.easy(), threads=2, seed=2**31 - 1)


def _finds_infeasibility(subject: _Subject) -> None:
    model = cases.infeasible()
    if subject.takes_loss:  # every variable is forced in, and k is too small for that
        model = subject.easy().model
        model = replace(model, lower=np.where(model.integer, 1.0, model.lower))
    ended = subject.solve(model).termination
    require(ended is Termination.INFEASIBLE, f"an infeasible model ended as {ended.name}")


def _finds_unboundedness(subject: _Subject) -> None:
    subject.need_linear()
    ended = subject.solve(cases.unbounded()).termination
    require(ended is Termination.UNBOUNDED, f"an unbounded model ended as {ended.name}")


def _honours_a_time_limit(subject: _Subject) -> None:
    subject.need(Capability.TIME_LIMIT)
    case = subject.hard()
    with _ctrl_c_after(PATIENCE):
        solution = subject.solve(case.model, time_limit=BRIEF)
    _require_sound(solution, case, Termination.TIME_LIMIT)


def _invents_no_point(subject: _Subject) -> None:
    subject.need(Capability.TIME_LIMIT)
    subject.need_linear()
    case = cases.market_split(slack=False)
    with _ctrl_c_after(PATIENCE):
        solution = subject.solve(case.model, time_limit=BRIEF)
    _require_sound(solution, case, Termination.TIME_LIMIT)


def _honours_a_node_limit(subject: _Subject) -> None:
    subject.need(Capability.NODE_LIMIT)
    case = subject.hard()
    solution = subject.solve(case.model, node_limit=3, time_limit=PATIENCE)
    _require_sound(solution, case, Termination.NODE_LIMIT)
    require(solution.x is not None, "it lost its best point, although every point is feasible")


def _counts_nodes(subject: _Subject) -> None:
    subject.need(Capability.NODE_COUNT)
    solution = _run_briefly(subject)
    require(solution.nodes, f"it counts {solution.nodes} nodes on a model that needs branching")


def _reports_progress(subject: _Subject) -> None:
    subject.need(Capability.PROGRESS)
    reports: list[Progress] = []
    _run_briefly(subject, report=reports.append)
    require(reports, "it reported no progress")
    highest, reached = max(report.bound for report in reports), subject.hard().optimum
    require(highest <= reached + PRECISION, f"it reported a bound of {highest}, above {reached}")


def _run_briefly(subject: _Subject, **settings: Any) -> Solution:
    if subject.claims(Capability.NODE_LIMIT):
        return subject.solve(subject.hard().model, node_limit=10, time_limit=PATIENCE, **settings)
    subject.need(Capability.TIME_LIMIT)
    return subject.solve(subject.hard().model, time_limit=10 * BRIEF, **settings)


def _uses_a_start(subject: _Subject) -> None:
    subject.need(Capability.WARM_START)
    if subject.takes_loss:
        case = subject.easy()
        case = case._replace(model=replace(case.model, start=np.zeros(case.model.n_columns)))
    else:
        case = cases.market_split(slack=False, started=True)
    _require_optimal(subject, case, time_limit=10 * BRIEF)


def _stops_on_ctrl_c(subject: _Subject) -> None:
    subject.need(Capability.INTERRUPT)
    if threading.current_thread() is not threading.main_thread():
        raise SkipTest("only the main thread hears Ctrl-C")
    case = subject.hard()
    with _ctrl_c_after(2 * BRIEF):
        solution = subject.solve(case.model, time_limit=PATIENCE)
    _require_sound(solution, case, Termination.INTERRUPTED)


def _ranks_the_top(subject: _Subject) -> None:
    subject.need(Capability.TOP_N)
    question = QUESTIONS["k"]
    model = exact_model(question.problem())
    solution = subject.solve(model, top=3)
    points = [x for x in (solution.x, *solution.runners_up) if x is not None]
    require(len(points) == 3, f"it gave {len(points)} of the top 3")
    for x, expected in zip(points, sorted(enumerated(question).values()), strict=False):
        require_close("an objective among the top 3", _objective(model, x), expected)


def _leaves_stdout_alone(subject: _Subject) -> None:
    models = [subject.easy().model, *([] if subject.takes_loss else [cases.plain_lp().model])]
    for model, log in product(models, (False, True)):
        with TemporaryFile("w+") as file:
            with stdout_to(file.fileno(), file):
                subject.solve(model, log=log)
            file.seek(0)
            printed = file.read(200)
        require(not printed, f"with log={log} it wrote to stdout: {printed!r}")


def _proves_the_best_subset(question: Question, subject: _Subject) -> None:
    subject.need(Capability.DUAL_BOUND)
    result = question.answer(backend=subject.backend, solver=subject.solver, presolve=False)
    require_honest(result, question)
    require(result.status == "optimal", f"the exact formulation ended as {result.status!r}")


@contextmanager
def _ctrl_c_after(seconds: float) -> Iterator[None]:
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


_CASES: dict[str, Callable[[], Case]] = {
    "lp": cases.plain_lp,
    "integers": cases.integer_program,
    "links": partial(cases.sparse_regression, -1.2, 10.0),
    "links_that_exclude_0": partial(cases.sparse_regression, 1.5, np.inf),
    "links_of_1e7": partial(cases.sparse_regression, -1e7, 1e7),
    "unbounded_links": partial(cases.sparse_regression, -np.inf, np.inf),
    "sos1": partial(cases.ordered_sets, 1),
    "sos2": partial(cases.ordered_sets, 2),
}

_CHECKS: dict[str, Callable[[_Subject], None]] = {
    **{name: partial(_solves, case) for name, case in _CASES.items()},
    "gap_0": _closes_the_gap,
    "gap": _stops_at_a_gap,
    "threads_and_seed": _takes_threads_and_a_seed,
    "infeasible": _finds_infeasibility,
    "unbounded": _finds_unboundedness,
    "time_limit": _honours_a_time_limit,
    "time_limit_without_a_point": _invents_no_point,
    "node_limit": _honours_a_node_limit,
    "node_count": _counts_nodes,
    "progress": _reports_progress,
    "warm_start": _uses_a_start,
    "ctrl_c": _stops_on_ctrl_c,
    "top_n": _ranks_the_top,
    "stdout": _leaves_stdout_alone,
    "best_subset": partial(_proves_the_best_subset, QUESTIONS["k"]),
}
