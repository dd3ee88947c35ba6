"""From a study to its jobs. All that is wrong with the input shows here, before any run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from exactlogit.api.options import Options
from exactlogit.api.select import state_problem
from exactlogit.compare import identity, sources
from exactlogit.compare.methods import Heuristic, Method, Pairing, methods_of, option_names
from exactlogit.compare.options import (
    DATA_AXES,
    DATA_KEYS,
    METHOD_AXES,
    METHOD_KEYS,
    PROBLEM_KEYS,
    StudyOptions,
    crossed,
    short,
    variants,
)
from exactlogit.compare.row import Row
from exactlogit.data.dataset import Dataset
from exactlogit.errors import ExactLogitError, InputError, unknown_name
from exactlogit.plugins.backend import Capability
from exactlogit.plugins.registry import registry
from exactlogit.presolve.conflict import check_rules
from exactlogit.problem.problem import Problem
from exactlogit.solve.fingerprint import extras_of
from exactlogit.solve.preparation import choose_plugins

Entry = tuple[StudyOptions, dict[str, Any]]  # with the values that its name must show


@dataclass(frozen=True, eq=False)
class Job:
    """All that one run needs. It can be pickled, and reads no file."""

    row: Row  # without its outcome, unless the job is refused
    problem: Problem
    test: Dataset | None
    method: Method
    relaxation: bool


@dataclass(frozen=True, eq=False)
class _Instance:
    name: str
    problem: Problem
    test: Dataset | None
    content: str


def plan(given: Mapping[str, Any], overrides: Mapping[str, Any]) -> tuple[StudyOptions, list[Job]]:
    """An entry's keys replace the top-level ones, and `overrides` replace both."""
    studies = [study for study, _ in variants(_merged(given, overrides), METHOD_AXES)]
    study = studies[0]

    def entries(kind: str, keys: set[str], axes: tuple[str, ...]) -> list[Entry]:
        tables = [_checked(table, kind, keys) for table in getattr(study, kind)] or [{}]
        layers = (_suited(_merged(given, table), study, overrides) for table in tables)
        return [entry for layer in layers for entry in variants(_merged(layer, overrides), axes)]

    methods = methods_of(studies, [each for each, _ in entries("method", METHOD_KEYS, METHOD_AXES)])
    instances = _instances(_chosen(entries("data", DATA_KEYS, DATA_AXES), study.only))
    _require_a_use(methods, instances)
    jobs = (_job(study, instance, method) for instance in instances for method in methods)
    return study, list({job.row.key: job for job in jobs}.values())


def _merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for name, value in (item for layer in layers for item in layer.items()):
        earlier = merged.get(name)
        joins = name.endswith("_options") and isinstance(earlier, dict) and isinstance(value, dict)
        merged[name] = merged[name] | value if joins else value
    return merged


def _suited(
    entry: dict[str, Any], study: StudyOptions, overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """Formulations that replace a study's own take only the options that they have."""
    options = entry.get("formulation_options")
    if "formulation" not in overrides or not isinstance(options, dict):
        return entry
    known = option_names(registry().formulations, study.formulation)
    return entry | {"formulation_options": {n: v for n, v in options.items() if n in known}}


def _checked(table: Mapping[str, Any], kind: str, keys: set[str]) -> dict[str, Any]:
    table = {name.replace("-", "_"): value for name, value in table.items()}
    for name in table.keys() - keys:
        if name in StudyOptions.model_fields:
            raise InputError(f"{name!r} cannot be set in [[{kind}]]. Put it at the study's top.")
        raise unknown_name(f"[[{kind}]] key", name, sorted(keys))
    return table


def _chosen(entries: list[Entry], only: tuple[str, ...]) -> list[Entry]:
    names = [sources.name_of(entry) for entry, _ in entries]
    for name in set(only).difference(names):
        raise unknown_name("data set", name, names)
    return [entry for entry, name in zip(entries, names, strict=True) if not only or name in only]


def _instances(entries: list[Entry]) -> list[_Instance]:
    named: dict[tuple[object, ...], _Instance] = {}
    for instance in (instance for entry in entries for instance in _instances_of(*entry)):
        label = instance.name, instance.problem.k, instance.problem.criterion
        if named.setdefault(label, instance).content != instance.content:
            raise InputError(f"Two data sets are named {instance.name!r}. Give each a 'name'.")
    return list(named.values())


def _instances_of(entry: StudyOptions, varied: dict[str, Any]) -> Iterator[_Instance]:
    stated = {name: getattr(entry, name) for name in entry.model_fields_set & PROBLEM_KEYS}
    axes = {"k": entry.k, "criterion": entry.criterion}
    goals = [Options.parse(stated | goal) for goal in crossed(axes)]
    for source in sources.load(entry):
        tables = identity.content_of(source.train), identity.content_of(source.test)
        name = " ".join([source.name, *(f"{key}={short(value)}" for key, value in varied.items())])
        for goal in goals:
            problem = state_problem(source.train, goal)
            check_rules(problem, entry.time_limit)
            rules = [list(rule.restrictions(source.train)) for rule in problem.rules]
            content = identity.digest(tables, problem.ridge, rules, *extras_of(problem))
            yield _Instance(name, problem, source.test, content)


def _require_a_use(methods: Sequence[Method], instances: Sequence[_Instance]) -> None:
    """A formulation that suits only some of the problems is `unsupported` on the others."""
    for method in (method for method in methods if isinstance(method, Pairing)):
        if all(_objection(method, instance.problem) for instance in instances):
            method.formulation.check(instances[0].problem)


def _job(study: StudyOptions, instance: _Instance, method: Method) -> Job:
    problem, options = instance.problem, method.options
    assert options.threads is not None
    row = Row(
        data=instance.name,
        k=problem.k,
        criterion=problem.criterion,
        method=method.name,
        options=method.settings,
        seed=options.seed,
        threads=options.threads,
        time_limit=options.seconds_allowed,
        node_limit=options.node_limit,
        gap_limit=options.gap,
        deadline=method.deadline,
        versions={},
    )
    if isinstance(method, Heuristic):
        versions = identity.versions_of(filter(None, [method.baseline.requires]))
        row = replace(row, baseline=method.baseline.name, versions=versions)
        refusal, state = method.baseline.refusal(problem), None
    else:
        row, limited = _with_enforced_limit(_described(row, method), method)
        if not (refusal := _objection(method, problem) or _refusal(limited)):
            row, refusal = _with_solver_version(row, method)
        method = limited
        plugins = [identity.plugin_state(plugin) for plugin in (method.formulation, method.backend)]
        state = plugins, study.relaxation
    # The deadline stays out of the key: a run that beat one deadline has no use for another.
    key = identity.digest(instance.content, vars(row) | {"deadline": None}, state, refusal)
    row = replace(row, key=key, status="unsupported" if refusal else row.status, reason=refusal)
    return Job(row, problem, instance.test, method, study.relaxation)


def _described(row: Row, method: Pairing) -> Row:
    formulation, backend = method.formulation, method.backend
    modules = [type(formulation).__module__, type(backend).__module__, *backend.requires]
    return replace(
        row,
        formulation=formulation.name,
        backend=backend.name,
        solver=method.solver,
        presolve=method.presolve,
        aids=list(method.aids),
        versions=identity.versions_of([*modules, *method.declared.requires]),
    )


def _with_solver_version(row: Row, method: Pairing) -> tuple[Row, str | None]:
    try:
        return replace(row, solver_version=method.solver_version), None
    except Exception as error:  # a solver that cannot even say its name must not end the study
        return row, f"The solver did not start. {type(error).__name__}: {error}"


def _with_enforced_limit(row: Row, method: Pairing) -> tuple[Row, Pairing]:
    """A back end that cannot stop itself is killed at the limit, so it gets no more than others."""
    if Capability.TIME_LIMIT in method.declared.capabilities:
        return row, method
    options = method.options.model_copy(update={"time_limit": None})
    deadline = min(row.deadline, row.time_limit)
    return replace(row, deadline=deadline), replace(method, options=options)


def _objection(method: Pairing, problem: Problem) -> str | None:
    try:
        method.formulation.check(problem)
    except InputError as error:
        return str(error)
    return None


def _refusal(method: Pairing) -> str | None:
    try:
        choose_plugins(method.options)
    except ExactLogitError as error:
        return str(error)
    return None
