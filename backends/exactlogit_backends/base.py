"""What all our MILP back ends share."""

from typing import ClassVar, cast

from exactlogit.plugin import LazyCuts, MilpBackend, Model, Settings, Solution
from exactlogit_backends.solvers import Driver

LARGEST_IN_PROCESS = 50_000  # columns, rows and nonzeros, which the slowest library loads in 0.4 s


class DrivenBackend(MilpBackend):
    """Loads a model for one of the drivers in `exactlogit_backends.solvers`."""

    own_driver: ClassVar[Driver | None] = None  # for a back end with no `solvers` to choose from

    def driver(self, solver: str | None) -> Driver:
        return self.own_driver or cast(Driver, self.solver(solver))

    def version(self, solver: str | None = None) -> str:
        return self.driver(solver).version()

    def solve(self, model: Model, settings: Settings) -> Solution:
        size = model.n_columns + model.n_rows + model.n_nonzeros
        # A worker may be unable to import somebody's subclass, or to be sent a separation.
        is_ours = type(self).__module__.startswith(f"{__package__}.")
        if size <= LARGEST_IN_PROCESS or not is_ours or LazyCuts in model.constructs:
            return super().solve(model, settings)
        from exactlogit_backends.worker import solve_in_worker

        return solve_in_worker(self, model, settings)
