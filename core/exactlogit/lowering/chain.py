"""Solves any model on any back end: lower what it does not take, solve, and check the answer."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from exactlogit.errors import PluginError
from exactlogit.ir.cones import Cones
from exactlogit.ir.constructs import Construct, Constructs
from exactlogit.ir.cuts import CUT_TOLERANCE, LazyCuts
from exactlogit.ir.model import Model
from exactlogit.lowering.checked import solve_checked, with_checked_point
from exactlogit.lowering.rules import solve_within_rules
from exactlogit.plugins.backend import Backend, Settings, Solution, Termination
from exactlogit.plugins.lowering import Loop, Lowering, Rewrite
from exactlogit.plugins.registry import registry, require_available

UNBOUNDED_WITHOUT_CUTS = (
    "The model is unbounded before its lazy cuts are added, so there is no point to separate. "
    "Give each column in the objective a bound, such as lower=0 for a loss."
)


class Lowered(NamedTuple):
    """A rewritten model, whose first columns are the original's, and the steps that made it."""

    model: Model
    steps: tuple[str, ...]
    rest: Chain


@dataclass(frozen=True)
class Chain:
    """The lowerings that are still to have their turn, in order, before a back end."""

    takes: Constructs
    lowerings: tuple[Lowering, ...]

    @classmethod
    def before(cls, takes: Constructs) -> Chain:
        offered = registry().lowerings
        usable = (offered[name]() for name in offered.offers if offered[name].needs <= takes)
        return cls(takes, tuple(sorted(usable, key=lambda each: (each.order, each.name))))

    def rewritten(self, model: Model) -> Lowered:
        """Apply rewrites until the back end takes the model, or it is a loop's turn."""
        chain, steps = self, []
        while isinstance(step := chain._next(model), Rewrite):
            before, model, chain = model, step.rewrite(model), chain._without(step)
            if _count(model, step.construct) < _count(before, step.construct):
                steps.append(step.name)
        return Lowered(model, tuple(steps), chain)

    def solve(self, backend: Backend, model: Model, settings: Settings) -> Solution:
        began = time.perf_counter()
        lowered, steps, rest = self.rewritten(model)
        rewriting = time.perf_counter() - began
        settings = with_tolerance_for(lowered, settings.after(rewriting))
        if isinstance(loop := rest._next(lowered), Loop):
            solution = loop.solve(lowered, settings, partial(rest._without(loop).solve, backend))
            steps += (loop.name,)
        else:
            solution = self._hand_over(backend, lowered, settings)
        if solution.termination is Termination.UNBOUNDED and LazyCuts in lowered.constructs:
            raise PluginError(UNBOUNDED_WITHOUT_CUTS)
        if lowered is not model:
            x = None if solution.x is None else solution.x[: model.n_columns]
            solution = with_checked_point(replace(solution, x=x), model, backend)
        loading = rewriting + solution.load_seconds
        return replace(solution, lowerings=steps + solution.lowerings, load_seconds=loading)

    def _hand_over(self, backend: Backend, model: Model, settings: Settings) -> Solution:
        for construct in model.constructs - self.takes:
            raise PluginError(
                f"The back end {backend.name!r} does not take the construct {construct.label!r}, "
                "and no installed lowering removes it."
            )
        if backend.subsets_only:  # it has no solver's tolerances, and `verify` checks its subset
            return backend.solve(model, settings)
        return solve_within_rules(model, settings, partial(solve_checked, backend))

    def _next(self, model: Model) -> Lowering | None:
        untaken = model.constructs - self.takes
        return next((each for each in self.lowerings if each.construct in untaken), None)

    def _without(self, used: Lowering) -> Chain:
        return Chain(self.takes, tuple(each for each in self.lowerings if each is not used))


def lower(model: Model, takes: Constructs) -> Lowered:
    """Rewrite what is not in `takes`. Whatever only a loop can lower stays in the model."""
    return Chain.before(takes).rewritten(model)


def solve_model(model: Model, backend: Backend, settings: Settings) -> Solution:
    """Minimise `model`. The point that comes back is feasible, and no worse than a feasible start.

    The bound is -inf, with a note, when there is a reason to doubt the solver's.
    """
    require_available(backend, settings.solver)
    began = time.perf_counter()
    chain = Chain.before(backend.solver(settings.solver).constructs)
    solution = chain.solve(backend, model, settings)
    x = None if solution.x is None else np.where(model.integer, solution.x.round(), solution.x)
    return replace(solution, x=x, solve_seconds=time.perf_counter() - began - solution.load_seconds)


def with_tolerance_for(model: Model, settings: Settings) -> Settings:
    if not any(isinstance(part, LazyCuts | Cones) for part in model.parts):
        return settings
    return replace(settings, tolerance=min(settings.tolerance, CUT_TOLERANCE))


def _count(model: Model, construct: type[Construct]) -> int:
    return sum(part.size for part in model.all(construct))
