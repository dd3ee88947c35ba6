"""From a Problem to the Model that a back end gets: plugins, rule check, presolve, formulation."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.errors import InputError, PluginError
from exactlogit.ir.builder import ModelBuilder
from exactlogit.plugins.backend import Backend, Capability, Solution, Termination
from exactlogit.plugins.formulation import Formulated, Formulation, starting_at
from exactlogit.plugins.registry import registry, require_available
from exactlogit.presolve.aids import Aids
from exactlogit.presolve.conflict import check_rules
from exactlogit.presolve.report import HeadStart, PresolveReport
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import interruptible
from exactlogit.runtime.solver_calls import run_within
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.verify import PROOF_TOLERANCE

LEAST_BUILD_SECONDS = 0.5  # a small model is built even with no time left

_NOT_BUILT = Formulated(ModelBuilder().build(), excess=np.inf, exact=True)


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


def aids_for(options: SolveOptions, formulation: Formulation, backend: Backend) -> Aids:
    """What presolve is to do. With no aid, it does not run."""
    if backend.subsets_only or not formulation.selects:
        return Aids()
    if formulation.needs_big_m and options.proven_big_m is None:
        return replace(options.aids, proven_big_m=True)
    return options.aids


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model ready for its back end, and what is known before that runs."""

    known: HeadStart
    report: PresolveReport | None = None
    withheld: HeadStart | None = None  # presolve's subset, if no aid that was asked for reveals it
    formulated: Formulated = _NOT_BUILT
    build_seconds: float = 0.0
    stopped: Termination | None = None  # why there is no model

    @property
    def incumbent(self) -> float:
        return self.report.incumbent if self.report and not self.withheld else np.inf

    def known_beside(self, solution: Solution) -> HeadStart:
        """A withheld subset leaves a limit or a surrogate to show what the formulation can do.

        It still stands in when a solver fails or is interrupted, and refutes a false bound.
        """
        if self.withheld is None or self.report is None:
            return self.known
        ended, formulated = solution.termination, self.formulated
        refuted = formulated.true_bound(solution.bound) > self.report.incumbent + PROOF_TOLERANCE
        limited = ended in (Termination.TIME_LIMIT, Termination.NODE_LIMIT)
        approximated = ended is Termination.SOLVED and not formulated.exact
        return self.known if (limited or approximated) and not refuted else self.withheld


def formulate(problem: Problem, options: SolveOptions | None = None) -> Formulated:
    return prepare_whole(problem, options or SolveOptions.parse({})).formulated


def prepare_whole(problem: Problem, options: SolveOptions) -> Prepared:
    """Presolve and build the model that `solve` would start from, without solving it."""
    if not problem.fits_one_model:
        raise InputError(
            "No single model can state AICc, EBIC, `max_vif` or `max_p`, which take several "
            "solves. Leave them out to build or export a model."
        )
    prepared = prepare_model(problem, options, *choose_plugins(options))
    if prepared.stopped:
        raise KeyboardInterrupt
    return prepared


def prepare_model(
    problem: Problem,
    options: SolveOptions,
    formulation: Formulation,
    backend: Backend,
    start: Bools | None = None,
    deadline: float = np.inf,
) -> Prepared:
    feasible = check_rules(problem, options.time_limit) if start is None else start
    if feasible is None:
        feasible = np.zeros(len(problem.dataset.variables), bool)
    formulation.check(problem)
    prepared = Prepared(HeadStart(feasible, searched=start is not None))
    if aids := aids_for(options, formulation, backend):
        from exactlogit.presolve.reduce import presolve

        seconds = min(options.seconds_allowed, deadline - time.perf_counter())
        presolved = presolve(problem, feasible, aids, seconds)
        problem, found = presolved.problem, presolved.known
        if aids.reveal_a_subset:
            prepared = Prepared(found, presolved.report)
        else:
            prepared = Prepared(prepared.known._replace(bound=found.bound), presolved.report, found)
        if presolved.interrupted:
            return replace(prepared, stopped=Termination.INTERRUPTED)
    try:
        with interruptible():
            if backend.subsets_only:
                return _for_a_search(prepared, problem, formulation, start)
            seconds = max(deadline - time.perf_counter(), LEAST_BUILD_SECONDS)
            return run_within(seconds, partial(_for_a_solver, prepared, problem, formulation))
    except KeyboardInterrupt:
        return replace(prepared, stopped=Termination.INTERRUPTED)
    except TimeoutError:
        return replace(prepared, stopped=Termination.TIME_LIMIT)


def _built(prepared: Prepared, problem: Problem, formulation: Formulation) -> Prepared:
    began = time.perf_counter()
    formulated = formulation.build(problem)
    return replace(prepared, formulated=formulated, build_seconds=time.perf_counter() - began)


def _for_a_search(
    prepared: Prepared, problem: Problem, formulation: Formulation, start: Bools | None
) -> Prepared:
    prepared = _built(prepared, problem, formulation)
    if start is None:
        return prepared
    model = starting_at(prepared.formulated.model, start)
    return replace(prepared, formulated=replace(prepared.formulated, model=model))


def _for_a_solver(prepared: Prepared, problem: Problem, formulation: Formulation) -> Prepared:
    """The formulation's claim is withdrawn where a solver's tolerances could void its bound."""
    from exactlogit.presolve.conditioning import UNRESOLVED, is_beyond_solvers

    prepared = _built(prepared, problem, formulation)
    formulated = prepared.formulated
    has_coefficients = "beta" in formulated.model.columns
    if formulated.excess < np.inf and has_coefficients and is_beyond_solvers(problem):
        formulated = replace(formulated, excess=np.inf, notes=(*formulated.notes, UNRESOLVED))
    return replace(prepared, formulated=formulated)
