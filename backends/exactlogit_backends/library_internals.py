"""All that touches private parts of Pyomo and python-mip, whose versions pyproject.toml pins.

Neither has a public way to the solver's own model, and their own `solve` loses what a proof needs.
"""

from collections.abc import Sequence
from typing import Any


def pyomo_solver_model(interface: Any) -> Any:
    return interface._solver_model


def pyomo_handles(interface: Any, columns: list[Any], solver: str) -> Sequence[Any]:
    if solver == "highs":
        return range(len(columns))
    if solver == "cplex":
        return [interface._pyomo_var_to_ndx_map[column] for column in columns]
    return [interface._pyomo_var_to_solver_var_map[column] for column in columns]


def mip_scip_model(loaded: Any) -> tuple[Any, Sequence[Any]]:
    return loaded.solver._scip, [column.native for column in loaded.solver._vars]


def resolve_mip_destructor() -> None:
    """cffi looks a function up under a lock, on first use.

    A model that is collected while cffi holds that lock would wait for it for ever.
    """
    import mip.cbc

    mip.cbc.cbclib.Cbc_deleteModel  # noqa: B018
