"""Solves a model without a logistic loss on any back end: lower, solve, check."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exactlogit.errors import PluginError
from exactlogit.ir.check import violation
from exactlogit.ir.model import Construct, Model
from exactlogit.lowering.branching import LinkBranching
from exactlogit.lowering.checked import believed, solve_checked, with_known_point, withheld
from exactlogit.lowering.links import LARGEST_BIG_M, largest_big_m, links_to_big_m, links_to_sos1
from exactlogit.lowering.sos import sos_to_binaries
from exactlogit.plugins.backend import Backend, Settings, Solution
from exactlogit.plugins.registry import require_available

TIGHTEST_TOLERANCE = 1e-9
LEAK = LARGEST_BIG_M * TIGHTEST_TOLERANCE  # the most that a "zero" z may leave to its beta


class Lowered(NamedTuple):
    """A rewritten model, whose first columns are the original's, and the steps that made it."""

    model: Model
    steps: tuple[str, ...]


def lower(model: Model, takes: frozenset[Construct]) -> Lowered:
    """Rewrite all that is not in `takes`. Links remain if they have no big-M and SOS1 is out."""
    steps = []
    for kind, construct in ((1, Construct.SOS1), (2, Construct.SOS2)):
        if construct in model.constructs - takes:
            model = sos_to_binaries(model, [kind])
            steps.append(f"{construct.value} to binaries")
    if model.links is not None and Construct.LINK not in takes:
        count, model = len(model.links.z), links_to_big_m(model)
        if model.links is None or len(model.links.z) < count:
            steps.append("link to big-M")
        if model.links is not None and Construct.SOS1 in takes:
            model = links_to_sos1(model)
            steps.append("link to SOS1")
    return Lowered(model, tuple(steps))


def solve_linear(model: Model, backend: Backend, settings: Settings) -> Solution:
    """Minimise `model`. The point that comes back is feasible, and no worse than a feasible start.

    The bound is -inf, with a note, when there is a reason to doubt the solver's.
    """
    if model.loss is not None:
        raise PluginError("A model with a logistic loss is not linear: lower the loss first.")
    require_available(backend, settings.solver)
    began = time.perf_counter()
    takes = backend.solver(settings.solver).constructs
    lowered, steps = lower(model, takes)
    lowering = time.perf_counter() - began
    big_m = largest_big_m(lowered)
    tolerance = max(min(settings.tolerance, LEAK / max(big_m, 1.0)), TIGHTEST_TOLERANCE)
    settings = replace(settings.after(lowering), tolerance=tolerance)
    if lowered.links is not None and Construct.LINK not in takes:
        solution = LinkBranching(lowered, lowered.links, backend, settings).solve()
        steps += ("link to branching",)
    else:
        solution = solve_checked(lowered, backend, settings)
    solution = _in_original_columns(solution, model, backend)
    if big_m > LARGEST_BIG_M:
        solution = withheld(solution, f"a coefficient is forced {big_m:g} away from 0")
    loading = lowering + solution.load_seconds
    solving = time.perf_counter() - began - loading
    return replace(solution, lowerings=steps, load_seconds=loading, solve_seconds=solving)


def _in_original_columns(solution: Solution, model: Model, backend: Backend) -> Solution:
    if solution.x is not None:
        solution = believed(replace(solution, x=solution.x[: model.n_columns]), model, backend)
    start = model.start
    known = start if start is not None and violation(model, start) is None else None
    solution = with_known_point(solution, model, known)
    if solution.x is None:
        return solution
    return replace(solution, x=np.where(model.integer, np.round(solution.x), solution.x))
