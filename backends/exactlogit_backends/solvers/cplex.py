"""Runs a `cplex.Cplex`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    LazyCuts,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    typed_options,
)
from exactlogit_backends.solvers.callbacks import Referee
from exactlogit_backends.solvers.common import (
    INFINITY,
    gave_up,
    set_options,
    too_large_for_the_licence,
    unclipped,
)

_TERMINATIONS = {
    **dict.fromkeys((1, 101, 102), Termination.SOLVED),
    **dict.fromkeys((3, 103), Termination.INFEASIBLE),
    **dict.fromkeys((2, 4, 118, 119), Termination.UNBOUNDED),
    **dict.fromkeys((11, 25, 107, 108, 131, 132), Termination.TIME_LIMIT),
    **dict.fromkeys((10, 104, 105, 106, 111, 112), Termination.NODE_LIMIT),
    **dict.fromkeys((13, 113, 114), Termination.INTERRUPTED),
}
_LARGEST_SEED = 2_100_000_000
_FREE_SIZE, _OVER_FREE_SIZE = 1000, 1016  # and the code of that error
_UNSOLVED_NODE = 3019


def version() -> str:
    import cplex

    return f"CPLEX {cplex.Cplex().get_version()}"


def show_log(cplex: Any, shown: bool) -> None:
    for stream in ("log", "results", "warning", "error"):
        getattr(cplex, f"set_{stream}_stream")(sys.stderr if shown else None)


def run(cplex: Any, columns: Sequence[int], model: Model, settings: Settings) -> Solution:
    from cplex import Aborter
    from cplex.exceptions import CplexError

    _configure(cplex, settings)
    is_mip = cplex.get_problem_type() != cplex.problem_type.LP
    stop = cplex.use_aborter(Aborter()).abort
    referee = Referee(model, columns, stop) if LazyCuts in model.constructs else None
    if is_mip:
        _Callback(list(columns), model, settings, referee).attach_to(cplex)
        if model.start is not None:
            start = [list(columns), model.start.tolist()]
            cplex.MIP_starts.add(start, cplex.MIP_starts.effort_level.auto)
    try:
        run_stoppably(cplex.solve, stop)
    except CplexError as error:
        if _OVER_FREE_SIZE in error.args:
            raise too_large_for_the_licence("CPLEX", model, _FREE_SIZE) from None
        if _UNSOLVED_NODE not in error.args:
            raise PluginError(f"CPLEX failed: {error}") from error
        solution = gave_up("CPLEX", "numerical trouble")
    else:
        solution = _read(cplex.solution, list(columns), is_mip)
    return referee.concluded(solution) if referee else solution


def _read(answer: Any, columns: list[int], is_mip: bool) -> Solution:
    if answer.get_status() not in _TERMINATIONS:
        return gave_up("CPLEX", repr(answer.get_status_string()))
    termination = _TERMINATIONS[answer.get_status()]
    if termination in (Termination.INFEASIBLE, Termination.UNBOUNDED):
        return Solution(termination)
    x = np.array(answer.get_values(columns)) if answer.is_primal_feasible() else None
    if is_mip:
        bound = unclipped(answer.MIP.get_best_objective())
        return Solution(termination, x, bound, answer.progress.get_num_nodes_processed())
    solved = termination is Termination.SOLVED
    return Solution(termination, x, answer.get_objective_value() if solved else -np.inf, 0)


def _configure(cplex: Any, settings: Settings) -> None:
    show_log(cplex, settings.log)
    options = {
        "timelimit": min(settings.time_limit, INFINITY),
        "mip.limits.nodes": 2**62 if settings.node_limit is None else settings.node_limit,
        "mip.tolerances.mipgap": settings.gap,
        "mip.tolerances.absmipgap": ABSOLUTE_GAP,
        "mip.tolerances.integrality": settings.tolerance,
        "simplex.tolerances.optimality": DUAL_TOLERANCE,
        "threads": settings.threads,
        "randomseed": settings.seed % _LARGEST_SEED,
        **typed_options(settings.solver_options),
    }
    set_options("CPLEX", options, lambda name, to: attrgetter(name)(cplex.parameters).set(to))


@dataclass(frozen=True)
class _Callback:
    """Reports progress, and has the referee judge each point if there are lazy cuts."""

    columns: list[int]
    model: Model
    settings: Settings
    referee: Referee | None

    def attach_to(self, cplex: Any) -> None:
        from cplex.callbacks import Context

        places = Context.id.global_progress
        if self.referee:
            places |= Context.id.candidate
            # Dual reductions and reformulations take the rows in sight for the whole model.
            presolve = cplex.parameters.preprocessing
            presolve.reduce.set(presolve.reduce.values.primal)
            presolve.reformulations.set(presolve.reformulations.values.none)
            cplex.parameters.simplex.tolerances.feasibility.set(self.settings.tolerance)
        cplex.set_callback(self, places)

    def invoke(self, context: Any) -> None:
        if context.in_global_progress():
            info = context.info
            objective = unclipped(context.get_double_info(info.best_solution))
            bound = unclipped(context.get_double_info(info.best_bound))
            self.settings.report(Progress(objective, bound, context.get_long_info(info.node_count)))
        elif self.referee and context.is_candidate_point():
            self._judge(context, self.referee)

    def _judge(self, context: Any, referee: Referee) -> None:
        x = context.get_candidate_point(self.columns)
        if cuts := referee.against(x):
            rows = list(referee.rows(cuts, again_at=x))
            terms, lower = [list(row[:2]) for row in rows], [row[2] for row in rows]
            context.reject_candidate(terms, "G" * len(rows), lower)
        if (point := referee.better_point()) is not None:
            values, check = [self.columns, point.tolist()], context.solution_strategy.check_feasible
            context.post_heuristic_solution(values, self.model.objective(point), check)
