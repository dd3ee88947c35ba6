"""From a Problem to the Model that a back end gets: plugins, rule check, presolve, formulation."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.errors import PluginError
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import (
    Backend,
    Capability,
)
from exactlogit.plugins.formulation import Formulated, Formulation
from exactlogit.plugins.registry import registry, require_available
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.conflict import check_rules
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.verify import Known

if TYPE_CHECKING:
    from exactlogit.presolve.reduce import Presolved


def choose_plugins(options: SolveOptions) -> tuple[Formulation, Backend]:
    plugins = registry()
    formulation = plugins.formulations.create(options.formulation, options.formulation_options)
    choice = options.backend or formulation.default_backend
    backend = plugins.backends.create(choice, options.backend_options)
    require_available(backend, options.solver)
    needs = {
        Capability.TIME_LIMIT: options.time_limit,
        Capability.NODE_LIMIT: options.node_limit,
        Capability.CHECKPOINT: options.checkpoint,
    }
    for capability, value in needs.items():
        if value is not None and capability not in backend.solver(options.solver).capabilities:
            raise PluginError(f"The back end {backend.name!r} has no {capability.value}.")
    return formulation, backend


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model ready for its back end, and what is known before that runs."""

    formulated: Formulated
    known: Known
    presolved: Presolved | None
    build_seconds: float


def formulate(problem: Problem, options: SolveOptions | None = None) -> Formulated:
    """Presolve and build the model that `solve` would start from, without solving it."""
    options = options or SolveOptions.parse({})
    return prepare_model(problem, options, *choose_plugins(options)).formulated


def prepare_model(
    problem: Problem,
    options: SolveOptions,
    formulation: Formulation,
    backend: Backend,
    start: Bools | None = None,
) -> Prepared:
    feasible = check_rules(problem, options.time_limit) if start is None else start
    if feasible is None:
        feasible = np.zeros(len(problem.dataset.variables), bool)
    formulation.check(problem)
    # A back end that takes the loss itself brings its own heuristics and bounds.
    linear = not backend.takes_loss(options.solver)
    presolved = None
    if linear and options.presolve and formulation.selects:
        presolved = _presolve(problem, options, feasible)
    began = time.perf_counter()
    formulated = formulation.build(presolved.problem if presolved else problem)
    seconds = time.perf_counter() - began
    if linear and presolved is None and formulated.model.loss is not None:
        presolved = _presolve(problem, options, feasible)  # only for the proven big-M
        formulated = formulation.build(presolved.problem)
    if linear:
        formulated = _within_tolerances(formulated, presolved.problem if presolved else problem)
    elif start is not None:
        formulated = replace(formulated, model=_starting_at(formulated.model, start))
    known = presolved.known if presolved else Known(feasible, searched=start is not None)
    return Prepared(formulated, known, presolved, seconds)


def _starting_at(model: Model, selected: Bools) -> Model:
    point = np.zeros(model.n_columns)
    model.values("z", point)[:] = selected
    return replace(model, start=point)


def _within_tolerances(formulated: Formulated, problem: Problem) -> Formulated:
    from exactlogit.presolve.conditioning import UNRESOLVED, is_beyond_solvers

    if formulated.excess == np.inf or not is_beyond_solvers(problem):
        return formulated
    return replace(formulated, excess=np.inf, notes=(*formulated.notes, UNRESOLVED))


def _presolve(problem: Problem, options: SolveOptions, feasible: Bools) -> Presolved:
    from exactlogit.presolve.reduce import presolve

    limit = options.seconds_allowed
    return presolve(problem, feasible, limit, options.lookahead, only_big_m=not options.presolve)
