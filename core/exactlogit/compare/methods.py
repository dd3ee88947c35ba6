"""Crosses formulations, their options, back ends, solvers, presolve and seeds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exactlogit.compare.baselines import BASELINES, baseline_named
from exactlogit.compare.baselines.base import Baseline
from exactlogit.compare.options import DEFAULT_FORMULATIONS, StudyOptions, alternatives, crossed
from exactlogit.errors import InputError, unknown_name
from exactlogit.plugins.backend import Backend, Solver
from exactlogit.plugins.formulation import Formulation
from exactlogit.plugins.registry import Catalogue, Plugin, registry
from exactlogit.runtime.solver_calls import typed_options
from exactlogit.solve.options import SolveOptions

SHARED = ("time_limit", "node_limit", "gap", "threads", "lookahead", "log", "solver_options")


@dataclass(frozen=True, eq=False)
class Pairing:
    """A formulation on a back end. `options` holds the two as objects."""

    formulation: Formulation
    backend: Backend
    options: SolveOptions
    given: dict[str, Any]  # the two plugins' options, as the user wrote them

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

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the user set, as plain JSON values."""
        own = typed_options(self.given | self.options.solver_options)
        default = SolveOptions.model_fields["lookahead"].default
        if self.options.presolve and self.options.lookahead != default:
            own["lookahead"] = self.options.lookahead
        return json.loads(json.dumps(own, sort_keys=True, default=_plain), parse_constant=str)

    @property
    def name(self) -> str:
        settings = ", ".join(f"{key}={_short(value)}" for key, value in self.settings.items())
        parts = [
            self.formulation.name + (f"({settings})" if settings else ""),
            f"on {self.backend.name}" + (f"/{self.solver}" if self.solver else ""),
        ]
        return " ".join(parts + ["with presolve"] * self.options.presolve)


@dataclass(frozen=True, eq=False)
class Heuristic:
    baseline: Baseline
    options: SolveOptions
    alpha: float

    @property
    def name(self) -> str:
        return self.baseline.name

    @property
    def settings(self) -> dict[str, Any]:
        return {"alpha": self.alpha} if self.name.endswith("-p") else {}


Method = Pairing | Heuristic


def methods_of(study: StudyOptions, entries: Sequence[StudyOptions]) -> list[Method]:
    """Beside baselines, the exact search always runs: it gives the optimum to measure them by."""
    pairings = [pairing for entry in entries for pairing in _pairings(entry)]
    has_exact = any((p.formulation.name, p.backend.name) == ("exact", "native") for p in pairings)
    if study.baseline and not has_exact:
        limits = {name: getattr(study, name) for name in ("time_limit", "node_limit", "threads")}
        given = {"formulation": "exact", "gap": study.gap, "seed": study.seed[:1], **limits}
        pairings = [*_pairings(StudyOptions.parse(given)), *pairings]
    names = BASELINES if "all" in study.baseline else study.baseline
    heuristics = [
        Heuristic(baseline_named(name), _solve_options(study, **seed), study.alpha)
        for name in names
        for seed in crossed({"seed": study.seed})
    ]
    return [*pairings, *heuristics]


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
    for formulation, backend, given in pairs:
        solvers = entry.solver if backend.solvers else (None,)
        axes = {"solver": solvers, "presolve": alternatives(entry.presolve), "seed": entry.seed}
        for choice in crossed(axes):
            options = _solve_options(entry, formulation=formulation, backend=backend, **choice)
            yield Pairing(formulation, backend, options, given)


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
    shared = {name: getattr(entry, name) for name in SHARED}
    return SolveOptions.parse(shared | {"progress": False} | choice)


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _short(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_short, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
