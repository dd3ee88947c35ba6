"""Runs a `highspy.Highs`."""

import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    Model,
    Settings,
    Solution,
    Termination,
    run_stoppably,
)
from exactlogit_backends.solvers.common import Standing, gave_up, most_nodes, set_options

_TERMINATIONS = {
    "kOptimal": Termination.SOLVED,
    "kTimeLimit": Termination.TIME_LIMIT,
    "kSolutionLimit": Termination.NODE_LIMIT,
    "kIterationLimit": Termination.NODE_LIMIT,
    "kInterrupt": Termination.INTERRUPTED,
    "kObjectiveTarget": Termination.INTERRUPTED,
    "kInfeasible": Termination.INFEASIBLE,
    "kUnbounded": Termination.UNBOUNDED,
    "kUnboundedOrInfeasible": Termination.UNBOUNDED,
}
# HiGHS drops a point that fails its own check, and may drop the point's whole branch with it.
_DOUBT = "untransformed violations"
_JUMP_SECONDS = 1e-5  # of the time limit, for each nonzero: a few times what the heuristic takes
_FEASIBLE = 2


def version() -> str:
    import highspy

    return f"HiGHS {highspy.Highs().version()}"


def make_ready(highs: Any) -> None:
    """Prepare an empty solver: no banner, and no dropping of small matrix entries."""
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("small_matrix_value", 1e-12)


def run(highs: Any, columns: Sequence[int], model: Model, settings: Settings) -> Solution:
    order, is_mip = np.asarray(columns, np.int32), bool(model.integer.any())
    _configure(highs, model, settings)
    if model.start is not None and is_mip:
        highs.setSolution(len(order), order, model.start)
    doubted, stopped = _listen(highs, settings), _stop_switch(highs, is_mip)
    _report_progress(highs, order, doubted, settings)
    run_stoppably(lambda: _run(highs), stopped.set)
    termination = _TERMINATIONS.get(highs.getModelStatus().name)
    if highs.getModelStatus().name == "kMemoryLimit":
        return gave_up("HiGHS", "that the memory ran out")
    if termination is None:
        words = highs.modelStatusToString(highs.getModelStatus())
        return gave_up("HiGHS", f"{words!r}, which usually means numerical trouble")
    solution = _read(highs, order, termination, is_mip)
    lost_its_point = termination is Termination.SOLVED and solution.x is None
    if not (doubted.is_set() or lost_its_point):
        return solution
    failure = gave_up("HiGHS", "numerical trouble")
    if lost_its_point or termination in (Termination.INFEASIBLE, Termination.UNBOUNDED):
        return failure
    return replace(solution, bound=-np.inf, notes=failure.notes)


def _read(highs: Any, order: np.ndarray, termination: Termination, is_mip: bool) -> Solution:
    info = highs.getInfo()
    found = info.primal_solution_status == _FEASIBLE
    x = np.array(highs.getSolution().col_value)[order] if found else None
    if is_mip:
        return Solution(termination, x, info.mip_dual_bound, max(info.mip_node_count, 0))
    solved = termination is Termination.SOLVED
    return Solution(termination, x, info.objective_function_value if solved else -np.inf, 0)


def _configure(highs: Any, model: Model, settings: Settings) -> None:
    jump = _JUMP_SECONDS * model.n_nonzeros < settings.time_limit
    options = {
        "time_limit": settings.time_limit,
        "mip_max_nodes": most_nodes(settings),
        "mip_rel_gap": settings.gap,
        "mip_abs_gap": ABSOLUTE_GAP,
        "mip_feasibility_tolerance": settings.tolerance,
        "dual_feasibility_tolerance": DUAL_TOLERANCE,
        "threads": settings.threads,
        "random_seed": settings.seed,
        # Neither of these steps looks at the clock, and on a large model each can take a minute.
        "mip_detect_symmetry": False,
        "mip_heuristic_run_feasibility_jump": jump,
        **settings.solver_options,
    }
    set_options("HiGHS", options, partial(_set, highs))


def _set(highs: Any, name: str, value: object) -> None:
    # HiGHS parses text by the option's own type, and reports a fault only in its result.
    if highs.setOptionValue(name, str(value)).name == "kError":
        raise ValueError(name)


def _listen(highs: Any, settings: Settings) -> threading.Event:
    """Read the log, the only place where HiGHS doubts its answer. That sets the returned event."""
    doubted = threading.Event()

    def read(event: Any) -> None:
        if _DOUBT in event.message:
            doubted.set()
            settings.report(Standing())
        if settings.log:
            print(event.message, end="", file=sys.stderr)

    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("output_flag", True)
    highs.cbLogging.subscribe(read)
    return doubted


def _run(highs: Any) -> None:
    # Without the resets, one solve would fix the number of threads for all later ones.
    highs.resetGlobalScheduler(True)
    highs.run()
    highs.resetGlobalScheduler(False)


def _stop_switch(highs: Any, is_mip: bool) -> threading.Event:
    """The solve stops once the returned event is set."""
    stopped = threading.Event()

    def poll(event: Any) -> None:
        if stopped.is_set():
            event.interrupt()

    in_an_lp = [highs.cbSimplexInterrupt, highs.cbIpmInterrupt]
    for callback in [highs.cbMipInterrupt] if is_mip else in_an_lp:
        callback.subscribe(poll)
    return stopped


def _report_progress(
    highs: Any, order: np.ndarray, doubted: threading.Event, settings: Settings
) -> None:
    def report(event: Any, improved: bool = False) -> None:
        now = event.data_out
        bound = -np.inf if doubted.is_set() else now.mip_dual_bound
        x = np.array(now.mip_solution)[order] if improved else None
        settings.report(Standing(now.mip_primal_bound, bound, now.mip_node_count, x=x))

    highs.cbMipInterrupt.subscribe(report)
    highs.cbMipImprovingSolution.subscribe(partial(report, improved=True))
