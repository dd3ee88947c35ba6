"""Crosses formulations, back ends, solvers, their options, aids, limits and seeds."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from exactlogit.compare.baselines import BASELINES, baseline_named
from exactlogit.compare.baselines.base import Baseline
from exactlogit.compare.options import (
    DEFAULT_FORMULATIONS,
    LIMITS,
    StudyOptions,
    alternatives,
    crossed,
    short,
)
from exactlogit.compare.row import AID_NAMES
from exactlogit.errors import InputError, unknown_name
from exactlogit.plugins.backend import Backend, Solver
from exactlogit.plugins.formulation import Formulation
from exactlogit.plugins.registry import Catalogue, Plugin, registry
from exactlogit.runtime.solver_calls import typed_options
from exactlogit.solve.options import SWITCHES, SolveOptions
from exactlogit.solve.preparation import aids_for

# A commercial solver takes its licence as options, and a study's files are passed around.
SECRET = re.compile("secret|password|token|api_?key|licen[cs]e|access_?id", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Pairing:
    """A formulation on a back end. `options` holds the two as objects."""

    formulation: Formulation
    backend: Backend
    options: SolveOptions
    given: dict[str, Any]  # the two plugins' options, as the user wrote them
    presolve: bool
    deadline: float
    varied: tuple[str, ...] = ()  # the limits that differ within the study

    @property
    def solver(self) -> str | None:
        return self.declared.name if self.backend.solvers else None

    @property
    def declared(self) -> Solver:
        """What the back end says of the solver, which is nothing if it does not reach it."""
        try:
            return self.backend.solver(self.options.solver)
        except InputError:
            return Solver(str(self.options.solver))

    @cached_property
    def solver_version(self) -> str | None:
        return self.backend.version(self.options.solver)

    @property
    def aids(self) -> tuple[str, ...]:
        return aids_for(self.options, self.formulation, self.backend).names

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the user set, as plain JSON values."""
        own = typed_options(self.given | self.options.solver_options)
        own |= {name: "(hidden)" for name in own if SECRET.search(name)}
        own |= {name: getattr(self.options, name) for name in self.varied}
        if self._takes_aids and self.options.lookahead != float(self.presolve):
            own["lookahead"] = self.options.lookahead
        return json.loads(json.dumps(own, sort_keys=True, default=_plain), parse_constant=str)

    @property
    def name(self) -> str:
        backend = self.backend.name + (f"/{self.solver}" if self.solver else "")
        label = _labelled(self.formulation.name, self.settings)
        return f"{label} on {backend} {', '.join(self._departures)}".rstrip()

    @property
    def _takes_aids(self) -> bool:
        return self.formulation.selects and not self.backend.subsets_only

    @property
    def _departures(self) -> Iterator[str]:
        """How its aids differ from a study's default."""
        if self.presolve:
            yield "with presolve"
        for name in SWITCHES if self._takes_aids else ():
            if (name in self.aids) != (self.presolve or name == "proven_big_m"):
                yield f"{'with' if name in self.aids else 'without'} {AID_NAMES[name]}"


@dataclass(frozen=True, eq=False)
class Heuristic:
    baseline: Baseline
    options: SolveOptions
    alpha: float
    deadline: float
    varied: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        shown = {name: value for name, value in self.settings.items() if name in self.varied}
        return _labelled(self.baseline.name, shown)

    @property
    def settings(self) -> dict[str, Any]:
        own = {name: getattr(self.options, name) for name in self.varied if name in LIMITS}
        return own | ({"alpha": self.alpha} if self.baseline.name.endswith("-p") else {})


Method = Pairing | Heuristic


def methods_of(studies: Sequence[StudyOptions], entries: Sequence[StudyOptions]) -> list[Method]:
    """Beside baselines, the exact search always runs: it gives the optimum to measure them by.

    `studies` holds the top-level options, once for each combination of their values.
    """
    pairings = [pairing for entry in entries for pairing in _pairings(entry)]
    has_exact = any((p.formulation.name, p.backend.name) == ("exact", "native") for p in pairings)
    if studies[0].baseline and not has_exact:
        pairings = [*(pairing for study in studies for pairing in _exact(study)), *pairings]
    heuristics = [heuristic for study in studies for heuristic in _heuristics(study)]

    def varied(*names: str) -> tuple[str, ...]:
        return tuple(name for name in names if len({getattr(s, name) for s in studies}) > 1)

    return [
        *(replace(pairing, varied=varied(*LIMITS)) for pairing in pairings),
        *(replace(heuristic, varied=varied(*LIMITS, "alpha")) for heuristic in heuristics),
    ]


def _exact(study: StudyOptions) -> Iterator[Pairing]:
    limits = {name: getattr(study, name) for name in (*LIMITS, "deadline")}
    return _pairings(StudyOptions.parse({"formulation": "exact", "seed": study.seed[:1], **limits}))


def _heuristics(study: StudyOptions) -> Iterator[Heuristic]:
    for name in BASELINES if "all" in study.baseline else study.baseline:
        for seed in crossed({"seed": study.seed}):
            options = _solve_options(study, **seed)
            yield Heuristic(baseline_named(name), options, study.alpha, study.hard_deadline)


def option_names(catalogue: Catalogue[Plugin], choices: Sequence[Any]) -> list[str]:
    return [name for c in choices if isinstance(c, str) for name in catalogue[c].model_fields]


def _pairings(entry: StudyOptions) -> Iterator[Pairing]:
    plugins = registry()
    names = entry.formulation or (("exact",) if entry.baseline else DEFAULT_FORMULATIONS)
    _require_known(plugins.formulations, names, entry.formulation_options)
    chosen = [
        (formulation, given, choice or formulation.default_backend)
        for name in names
        for formulation, given in _variants(plugins.formulations, name, entry.formulation_options)
        for choice in entry.backend
    ]
    _require_known(plugins.backends, [choice for *_, choice in chosen], entry.backend_options)
    pairs = [
        (formulation, backend, given | more)
        for formulation, given, choice in chosen
        for backend, more in _variants(plugins.backends, choice, entry.backend_options)
    ]
    _require_solvers(entry.solver, [backend for _, backend, _ in pairs])
    raw = {name: alternatives(given, "|") for name, given in entry.solver_options.items()}
    for formulation, backend, given in pairs:
        solvers = entry.solver if backend.solvers else (None,)
        axes = {"solver": solvers, "solver_options": tuple(crossed(raw)), "seed": entry.seed}
        for choice in crossed(axes):
            options = _solve_options(entry, formulation=formulation, backend=backend, **choice)
            yield Pairing(formulation, backend, options, given, entry.presolve, entry.hard_deadline)


def _variants(
    catalogue: Catalogue[Plugin], choice: Any, options: dict[str, Any]
) -> list[tuple[Plugin, dict[str, Any]]]:
    """A plugin for each combination of those options that it has, with that combination."""
    if not isinstance(choice, str):
        return [(choice, choice.model_dump(exclude_unset=True))]
    own = catalogue[choice].model_fields
    axes = {name: alternatives(given, "|") for name, given in options.items() if name in own}
    return [(catalogue.create(choice, given), given) for given in crossed(axes)]


def _require_known(
    catalogue: Catalogue[Plugin], choices: Sequence[Any], options: dict[str, Any]
) -> None:
    for choice in choices:
        if not isinstance(choice, str | Formulation | Backend):
            raise InputError(f"A {catalogue.kind} is a name or an object, and not {choice!r}.")
    known = option_names(catalogue, choices)
    for name in options.keys() - known:
        raise unknown_name(f"{catalogue.kind} option", name, known)


def _require_solvers(solvers: Sequence[Any], backends: Sequence[Backend]) -> None:
    known = [solver.name.lower() for backend in backends for solver in backend.solvers]
    for solver in solvers:
        if solver is not None and str(solver).lower() not in known:
            raise unknown_name("solver for these back ends", solver, known)


def _solve_options(entry: StudyOptions, **choice: Any) -> SolveOptions:
    """Every aid is spelled out, so that no formulation can ask for more than the others get.

    An effort of lookahead that is given counts by itself, unless presolve is said to be off.
    """
    given = entry.model_fields_set
    looks_ahead = entry.presolve or ("lookahead" in given and "presolve" not in given)
    aids = vars(entry.aids) | {"presolve": True, "lookahead": entry.lookahead if looks_ahead else 0}
    limits = {name: getattr(entry, name) for name in LIMITS}
    return SolveOptions.parse(limits | aids | {"progress": False, "log": True} | choice)


def _labelled(name: str, settings: dict[str, Any]) -> str:
    shown = ", ".join(f"{key}={short(value)}" for key, value in settings.items())
    return f"{name}({shown})" if shown else name


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)
