"""What a back end must do. A claim is checked directly, where no lowering can hide it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from tempfile import TemporaryFile
from typing import Any
from unittest import SkipTest

import numpy as np

from exactlogit.ir.constructs import LogisticLoss
from exactlogit.plugins.backend import Backend, Capability, Progress, Solution, Termination
from exactlogit.plugins.formulation import exact_model
from exactlogit.plugins.registry import registry, why_unavailable
from exactlogit.runtime.solver_calls import stdout_to
from exactlogit.testing import convex_cases
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.checks import PRECISION, Check, require, require_close
from exactlogit.testing.linear_cases import Case
from exactlogit.testing.logistic_cases import QUESTIONS, Question, enumerated, require_honest
from exactlogit.testing.subject import (
    Subject,
    ctrl_c_after,
    exact_case,
    require_optimal,
    require_sound,
)

BRIEF = 0.2  # seconds that a hard case runs for
PATIENCE = 20.0  # seconds after which a limit counts as ignored


def backend_checks(backend: str | Backend, solver: str | None = None) -> list[Check]:
    """The checks for a back end, given by its registered name or as an object."""
    prefix = "-".join(filter(None, [backend if isinstance(backend, str) else backend.name, solver]))

    def run(check: Callable[[Subject], None]) -> None:
        subject = Subject(registry().backends.create(backend, {}), solver)
        if reason := why_unavailable(type(subject.backend), solver):
            raise SkipTest(f"{prefix} is unavailable: {reason}")
        subject.backend.prepare()
        check(subject)

    return [Check(f"{prefix}-{name}", partial(run, check)) for name, check in _CHECKS.items()]


def _solves(case: Callable[[], Case], subject: Subject) -> None:
    subject.need_linear()
    require_optimal(subject, case())


def _counts_cuts(subject: Subject) -> None:
    subject.need_linear()
    cuts = subject.solve(convex_cases.hidden_knapsack(integer=True).model).cuts
    require(cuts, "it counts no cuts on a model that needs some: set `Solution.cuts`")


def _passes_on_an_error(subject: Subject) -> None:
    """A solver that swallows an error in its callback goes on as if the point were feasible."""
    subject.need_linear()
    with suppress(ZeroDivisionError):
        ended = subject.solve(convex_cases.faulty_separation()).termination
        raise AssertionError(f"`separate` raised an error, but the solve ended as {ended.name}")


def _minimises_the_loss(subject: Subject) -> None:
    if not subject.claims(LogisticLoss):
        raise SkipTest(f"{subject.backend.name} does not take the logistic loss itself")
    require_optimal(subject, exact_case(QUESTIONS["aic_with_weights"]))


def _closes_the_gap(subject: Subject) -> None:
    require_optimal(subject, subject.easy())


def _stops_at_a_gap(subject: Subject) -> None:
    case = subject.easy()
    require_sound(subject.solve(case.model, gap=0.3), case, Termination.SOLVED)


def _takes_threads_and_a_seed(subject: Subject) -> None:
    require_optimal(subject, subject.easy(), threads=2, seed=2**31 - 1)


def _finds_infeasibility(subject: Subject) -> None:
    model = cases.infeasible()
    if subject.subsets_only:  # every variable is forced in, and k is too small for that
        model = subject.easy().model
        model = replace(model, lower=np.where(model.integer, 1.0, model.lower))
    ended = subject.solve(model).termination
    require(ended is Termination.INFEASIBLE, f"an infeasible model ended as {ended.name}")


def _finds_unboundedness(subject: Subject) -> None:
    subject.need_linear()
    ended = subject.solve(cases.unbounded()).termination
    require(ended is Termination.UNBOUNDED, f"an unbounded model ended as {ended.name}")


def _honours_a_time_limit(subject: Subject, case: Case | None = None) -> None:
    subject.need(Capability.TIME_LIMIT)
    case = case or subject.hard()
    with ctrl_c_after(PATIENCE):
        solution = subject.solve(case.model, time_limit=BRIEF)
    require_sound(solution, case, Termination.TIME_LIMIT)


def _invents_no_point(subject: Subject) -> None:
    subject.need_linear()
    _honours_a_time_limit(subject, cases.market_split(slack=False))


def _honours_a_node_limit(subject: Subject) -> None:
    subject.need(Capability.NODE_LIMIT)
    case = subject.hard()
    solution = subject.solve(case.model, node_limit=3, time_limit=PATIENCE)
    require_sound(solution, case, Termination.NODE_LIMIT)
    require(solution.x is not None, "it lost its best point, although every point is feasible")


def _counts_nodes(subject: Subject) -> None:
    subject.need(Capability.NODE_COUNT)
    solution = _run_briefly(subject)
    require(solution.nodes, f"it counts {solution.nodes} nodes on a model that needs branching")


def _reports_progress(subject: Subject) -> None:
    subject.need(Capability.PROGRESS)
    reports: list[Progress] = []
    _run_briefly(subject, report=reports.append)
    require(reports, "it reported no progress")
    highest, reached = max(report.bound for report in reports), subject.hard().optimum
    require(highest <= reached + PRECISION, f"it reported a bound of {highest}, above {reached}")


def _run_briefly(subject: Subject, **settings: Any) -> Solution:
    if subject.claims(Capability.NODE_LIMIT):
        return subject.solve(subject.hard().model, node_limit=10, time_limit=PATIENCE, **settings)
    subject.need(Capability.TIME_LIMIT)
    return subject.solve(subject.hard().model, time_limit=10 * BRIEF, **settings)


def _uses_a_start(subject: Subject) -> None:
    subject.need(Capability.WARM_START)
    if subject.subsets_only:
        case = subject.easy()
        case = case._replace(model=replace(case.model, start=np.zeros(case.model.n_columns)))
    else:
        case = cases.market_split(slack=False, started=True)
    require_optimal(subject, case, time_limit=10 * BRIEF)


def _stops_on_ctrl_c(subject: Subject) -> None:
    subject.need(Capability.INTERRUPT)
    if threading.current_thread() is not threading.main_thread():
        raise SkipTest("only the main thread hears Ctrl-C")
    case = subject.hard()
    with ctrl_c_after(2 * BRIEF):
        solution = subject.solve(case.model, time_limit=PATIENCE)
    require_sound(solution, case, Termination.INTERRUPTED)


def _ranks_the_top(subject: Subject) -> None:
    subject.need(Capability.TOP_N)
    question = QUESTIONS["k"]
    model = exact_model(question.problem())
    solution = subject.solve(model, top=3)
    points = [x for x in (solution.x, *solution.runners_up) if x is not None]
    require(len(points) == 3, f"it gave {len(points)} of the top 3")
    for x, expected in zip(points, sorted(enumerated(question).values()), strict=False):
        require_close("an objective among the top 3", model.objective(x), expected)


def _leaves_stdout_alone(subject: Subject) -> None:
    models = [subject.easy().model, *([] if subject.subsets_only else [cases.plain_lp().model])]
    for model, log in product(models, (False, True)):
        with TemporaryFile("w+") as file:
            with stdout_to(file.fileno(), file):
                subject.solve(model, log=log)
            file.seek(0)
            printed = file.read(200)
        require(not printed, f"with log={log} it wrote to stdout: {printed!r}")


def _proves_the_best_subset(question: Question, subject: Subject) -> None:
    subject.need(Capability.DUAL_BOUND)
    result = question.answer(backend=subject.backend, solver=subject.solver, presolve=False)
    require_honest(result, question)
    require(result.status == "optimal", f"the exact formulation ended as {result.status!r}")


_CASES: dict[str, Callable[[], Case]] = {
    "lp": cases.plain_lp,
    "integers": cases.integer_program,
    "links": partial(cases.sparse_regression, -1.2, 10.0),
    "links_that_exclude_0": partial(cases.sparse_regression, 1.5, np.inf),
    "links_of_1e7": partial(cases.sparse_regression, -1e7, 1e7),
    "unbounded_links": partial(cases.sparse_regression, -np.inf, np.inf),
    "sos1": partial(cases.ordered_sets, 1),
    "sos2": partial(cases.ordered_sets, 2),
    "lazy_cuts": partial(convex_cases.hidden_knapsack, integer=True),
    "lazy_cuts_in_an_lp": partial(convex_cases.hidden_knapsack, integer=False),
    "lazy_cuts_on_symmetric_columns": convex_cases.hidden_costs,
    "exponential_cones": partial(convex_cases.exponentials, perspective=False),
    "exponential_cones_with_a_scale": partial(convex_cases.exponentials, perspective=True),
    "rotated_cones": convex_cases.squares,
}

_CHECKS: dict[str, Callable[[Subject], None]] = {
    **{name: partial(_solves, case) for name, case in _CASES.items()},
    "cut_count": _counts_cuts,
    "error_in_separation": _passes_on_an_error,
    "logistic_loss": _minimises_the_loss,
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
