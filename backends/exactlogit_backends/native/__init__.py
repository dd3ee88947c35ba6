"""The native back end: branch and bound on the true likelihood, grown from Jones's poster."""

from importlib import import_module
from typing import Literal

from pydantic import Field

from exactlogit.plugin import (
    Backend,
    Capability,
    Construct,
    InputError,
    Model,
    Settings,
    Solution,
    hookimpl,
)


class Native(Backend):
    """Prunes a node when a dual bound on the fit of all that it allows cannot beat the incumbent.

    `branching="single", order="best-bound"` is the algorithm of the poster.
    """

    name = "native"
    constructs = frozenset({Construct.LOGISTIC_LOSS, Construct.LINK})
    capabilities = frozenset(Capability)
    subsets_only = True

    branching: Literal["blocks", "single"] = Field(
        "blocks", description="Branch on a block of variables, or on one."
    )
    order: Literal["depth", "best-bound"] = Field(
        "depth", description="Dive below each node taken, or always take the lowest bound."
    )
    selector: Literal["blend", "wald", "fractional"] = Field(
        "blend", description="How the variable that starts a block is chosen."
    )
    heuristic: bool = Field(True, description="Find and improve incumbents by local search.")
    all_bounds: bool = Field(
        False, description="Try every bound at every node. It is slow, and meant for checks."
    )

    def prepare(self) -> None:
        import_module("exactlogit_backends.native.solver")
        import_module("exactlogit_backends.native.tree.dive").load_kernels()
        if self.all_bounds:
            import_module("exactlogit_backends.native.tree.relaxed").KERNEL.load()

    def solve(self, model: Model, settings: Settings) -> Solution:
        from exactlogit_backends.native.solver import solve_model
        from exactlogit_backends.native.strategy import Strategy

        if settings.solver or settings.solver_options:
            raise InputError(
                "The back end 'native' is its own solver, and takes no solver or solver options. "
                "Choose another back end, or set backend options."
            )
        return solve_model(model, settings, Strategy(**self.model_dump()))


@hookimpl
def register_backends() -> list[type[Backend]]:
    return [Native]
