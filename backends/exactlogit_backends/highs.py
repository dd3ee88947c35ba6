"""HiGHS, through its own Python interface."""

from typing import Any

import numpy as np

from exactlogit.plugin import Model, PluginError, Settings, Solution, hookimpl
from exactlogit_backends.base import DrivenBackend
from exactlogit_backends.solvers import HIGHS, highs

_ROWWISE, _MINIMISE, _FEASIBLE = 2, 1, 2


class Highs(DrivenBackend):
    """HiGHS through highspy, which takes the model's arrays as they are."""

    name = "highs"
    own_driver = HIGHS
    capabilities = HIGHS.capabilities

    def prepare(self) -> None:
        import highspy  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import highspy

        loaded: Any = highspy.Highs()
        highs.make_ready(loaded)
        status = loaded.passModel(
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
        return loaded

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        found = loaded.getInfo().primal_solution_status == _FEASIBLE
        return list(loaded.getSolution().col_value) if found else None

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        return highs.run(loaded, range(model.n_columns), model, settings)


@hookimpl
def register_backends() -> list[type[DrivenBackend]]:
    return [Highs]
