"""HiGHS, through its own Python interface."""

import sys
import threading
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    Capability,
    InputError,
    MilpBackend,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
    hookimpl,
    run_stoppably,
)

_TERMINATIONS = {
    "kOptimal": Termination.SOLVED,
    "kTimeLimit": Termination.TIME_LIMIT,
    "kSolutionLimit": Termination.NODE_LIMIT,
    "kIterationLimit": Termination.NODE_LIMIT,
    "kInterrupt": Termination.INTERRUPTED,
    "kObjectiveTarget": Termination.INTERRUPTED,
    "kInfeasible": Termination.INFEASIBLE,
    "kUnbounded": Termination.UNBOUNDED,
}
_FEASIBLE = 2
_ROWWISE, _MINIMISE = 2, 1


class Highs(MilpBackend):
    """HiGHS through highspy. It is always installed."""

    name = "highs"
    requires = ("highspy",)
    install = "pip install highspy"
    capabilities = frozenset(Capability) - {Capability.TOP_N}

    def prepare(self) -> None:
        import highspy  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import highspy

        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("small_matrix_value", 1e-12)  # smaller entries are dropped
        status = highs.passModel(
            *(model.n_columns, model.n_rows, model.n_nonzeros),
            *(_ROWWISE, _MINIMISE, model.constant),
            *(model.cost, model.lower, model.upper, model.row_lower, model.row_upper),
            model.matrix.indptr.astype(np.int32),
            model.matrix.indices.astype(np.int32),
            model.matrix.data,
            model.integer.astype(np.int32),
        )
        if status.name == "kError":
            raise PluginError("HiGHS refused the model: a number in it is too large or not finite.")
        return highs

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        configure(loaded, settings)
        return run_highs(loaded, model, settings)


def highs_options(settings: Settings) -> dict[str, Any]:
    """The settings in HiGHS's words, for every library that reaches it. Raw options come last."""
    limit = (
        {}
        if settings.node_limit is None
        else {"mip_max_nodes": min(settings.node_limit, 2**31 - 1)}
    )
    return {
        "time_limit": float(settings.time_limit),
        "mip_rel_gap": float(settings.gap),
        "mip_abs_gap": ABSOLUTE_GAP,
        "mip_feasibility_tolerance": settings.tolerance,
        "threads": settings.threads,
        "random_seed": settings.seed,
        **limit,
        **settings.solver_options,
    }


def configure(highs: Any, settings: Settings) -> None:
    highs.setOptionValue("output_flag", False)
    for name, value in highs_options(settings).items():
        # HiGHS parses text by the option's own type, and reports a fault only in its result.
        if highs.setOptionValue(name, str(value)).name == "kError":
            raise InputError(f"HiGHS has no option {name!r} that takes the value {value!r}.")
    if settings.log:
        highs.setOptionValue("log_to_console", False)
        highs.setOptionValue("output_flag", True)
        highs.cbLogging.subscribe(lambda event: print(event.message, end="", file=sys.stderr))


def run_highs(highs: Any, model: Model, settings: Settings) -> Solution:
    """Solve a configured `highspy.Highs` that holds `model`, column for column."""
    if model.start is not None and model.integer.any():
        highs.setSolution(model.n_columns, np.arange(model.n_columns, dtype=np.int32), model.start)
    stopped = _watch(highs, model, settings)
    run_stoppably(lambda: _run(highs), stopped.set)
    status, info = highs.getModelStatus(), highs.getInfo()
    if status.name not in _TERMINATIONS:
        raise PluginError(f"HiGHS failed: {highs.modelStatusToString(status)}.")
    termination = _TERMINATIONS[status.name]
    found = info.primal_solution_status == _FEASIBLE
    x = np.array(highs.getSolution().col_value) if found else None
    if model.integer.any():
        return Solution(termination, x, info.mip_dual_bound, max(info.mip_node_count, 0))
    solved = termination is Termination.SOLVED
    return Solution(termination, x, info.objective_function_value if solved else -np.inf, 0)


def _run(highs: Any) -> None:
    # Without the reset, the first solve would fix the number of threads for all later ones.
    highs.resetGlobalScheduler(True)
    highs.run()
    if highs.getModelStatus().name == "kUnboundedOrInfeasible":
        highs.setOptionValue("presolve", "off")
        highs.run()
    highs.resetGlobalScheduler(False)


def _watch(highs: Any, model: Model, settings: Settings) -> threading.Event:
    """Report progress, and stop the solve once the returned event is set."""
    stopped = threading.Event()

    def poll(event: Any) -> None:
        if stopped.is_set():
            event.interrupt()

    def report(event: Any) -> None:
        state = event.data_out
        settings.report(
            Progress(state.mip_primal_bound, state.mip_dual_bound, state.mip_node_count)
        )

    if model.integer.any():
        highs.cbMipInterrupt.subscribe(poll)
        highs.cbMipInterrupt.subscribe(report)
        highs.cbMipImprovingSolution.subscribe(report)
    else:
        highs.cbSimplexInterrupt.subscribe(poll)
        highs.cbIpmInterrupt.subscribe(poll)
    return stopped


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Highs]
