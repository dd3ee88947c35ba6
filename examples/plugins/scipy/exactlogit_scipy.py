"""A back end over SciPy's `milp`, written with nothing but exactlogit's public names."""

from typing import Any

import numpy as np

from exactlogit.plugin import (
    DUAL_TOLERANCE,
    Capability,
    MilpBackend,
    Model,
    Settings,
    Solution,
    Termination,
    hookimpl,
    stdout_to_stderr,
    typed_options,
)

ENDINGS = {
    0: Termination.SOLVED,
    1: Termination.TIME_LIMIT,
    2: Termination.INFEASIBLE,
    3: Termination.UNBOUNDED,
}


class Scipy(MilpBackend):
    """SciPy's `milp`. It takes only linear rows, so the core lowers links and sets for it."""

    name = "scipy"
    capabilities = frozenset({Capability.DUAL_BOUND, Capability.TIME_LIMIT})

    def load(self, model: Model, settings: Settings) -> Any:
        from scipy.sparse import csr_array

        rows = model.matrix
        shape = model.n_rows, model.n_columns + 1
        matrix = csr_array((rows.data, rows.indices, rows.indptr), shape, copy=True)
        # The constant is the cost of one more column, fixed at 1, so that the gap allows for it.
        return {
            "c": np.r_[model.cost, model.constant],
            "integrality": np.r_[model.integer, True],
            "bounds": (np.r_[model.lower, 1], np.r_[model.upper, 1]),
            "constraints": [(matrix, model.row_lower, model.row_upper)],
        }

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        import warnings

        from scipy.optimize import milp

        options = {
            "disp": settings.log,
            "time_limit": settings.time_limit,
            "mip_rel_gap": settings.gap,
            # A bound is only as good as these. SciPy passes them on to its solver, with a warning.
            "mip_feasibility_tolerance": settings.tolerance,
            "dual_feasibility_tolerance": DUAL_TOLERANCE,
            **typed_options(settings.solver_options),
        }
        with stdout_to_stderr(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unrecognized options detected", RuntimeWarning)
            answer = milp(**loaded, options=options)
        if "unbounded or infeasible" in answer.message:
            return Solution(Termination.UNBOUNDED)  # the core settles which
        if answer.status not in ENDINGS:
            return Solution(Termination.FAILED, notes=(f"SciPy gave up: {answer.message}",))
        if answer.x is None:
            return Solution(ENDINGS[answer.status])
        return Solution(ENDINGS[answer.status], answer.x[:-1], answer.mip_dual_bound)


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Scipy]
