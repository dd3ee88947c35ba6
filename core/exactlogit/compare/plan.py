"""From a study to its jobs. All that is wrong with the input shows here, before any run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from exactlogit.api.options import Options
from exactlogit.api.select import state_problem
from exactlogit.compare import identity, sources
from exactlogit.compare.methods import Heuristic, Method, Pairing, methods_of, option_names
from exactlogit.compare.options import DATA_KEYS, METHOD_KEYS, PROBLEM_KEYS, StudyOptions, crossed
from exactlogit.compare.row import Row
from exactlogit.data.dataset import Dataset
from exactlogit.errors import ExactLogitError, InputError, unknown_name
from exactlogit.plugins.backend import Capability
from exactlogit.plugins.registry import registry
from exactlogit.presolve.conflict import check_rules
from exactlogit.problem.problem import Problem
from exactlogit.solve.fingerprint import extras_of
from exactlogit.solve.preparation import choose_plugins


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
    study = StudyOptions.parse(_merged(given, overrides))

    def entries(kind: str, keys: set[str]) -> list[StudyOptions]:
        tables = [_checked(table, kind, keys) for table in getattr(study, kind)] or [{}]
        layers = (_suited(_merged(given, table), study, overrides) for table in tables)
        return [StudyOptions.parse(_merged(layer, overrides)) for layer in layers]

    methods = methods_of(study, entries("method", METHOD_KEYS))
    instances = _instances(_chosen(entries("data", DATA_KEYS), study.only))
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


def _chosen(entries: list[StudyOptions], only: tuple[str, ...]) -> list[StudyOptions]:
    names = [sources.name_of(entry) for entry in entries]
    for name in set(only).difference(names):
        raise unknown_name("data set", name, names)
    return [entry for entry in entries if not only or sources.name_of(entry) in only]


def _instances(entries: list[StudyOptions]) -> list[_Instance]:
    named: dict[tuple[object, ...], _Instance] = {}
    for instance in (instance for entry in entries for instance in _instances_of(entry)):
        label = instance.name, instance.problem.k, instance.problem.criterion
        if named.setdefault(label, instance).content != instance.content:
            raise InputError(f"Two data sets are named {instance.name!r}. Give each a 'name'.")
    return list(named.values())


def _instances_of(entry: StudyOptions) -> Iterator[_Instance]:
    stated = {name: getattr(entry, name) for name in entry.model_fields_set & PROBLEM_KEYS}
    axes = {"k": entry.k, "criterion": entry.criterion}
    goals = [Options.parse(stated | goal) for goal in crossed(axes)]
    for source in sources.load(entry):
        tables = identity.content_of(source.train), identity.content_of(source.test)
        for goal in goals:
            problem = state_problem(source.train, goal)
            check_rules(problem, entry.time_limit)
            rules = [list(rule.restrictions(source.train)) for rule in problem.rules]
            content = identity.digest(tables, problem.ridge, rules, *extras_of(problem))
            yield _Instance(source.name, problem, source.test, content)


def _job(study: StudyOptions, instance: _Instance, method: Method) -> Job:
    problem, options = instance.problem, method.options
    row = Row(
        data=instance.name,
        k=problem.k,
        criterion=problem.criterion,
        method=method.name,
        options=method.settings,
        seed=options.seed,
        threads=study.threads,
        time_limit=study.time_limit,
        node_limit=study.node_limit,
        gap_limit=study.gap,
        deadline=study.hard_deadline,
        versions={},
    )
    if isinstance(method, Heuristic):
        versions = identity.versions_of(filter(None, [method.baseline.requires]))
        row = replace(row, baseline=method.name, versions=versions)
        refusal, state = method.baseline.refusal(problem), None
    else:
        method.formulation.check(problem)
        row, method = _with_enforced_limit(_described(row, method), method)
        refusal = _refusal(method)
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
        presolve=method.options.presolve,
        versions=identity.versions_of([*modules, *method.declared.requires]),
    )


def _with_enforced_limit(row: Row, method: Pairing) -> tuple[Row, Pairing]:
    """A back end that cannot stop itself is killed at the limit, so it gets no more than others."""
    if Capability.TIME_LIMIT in method.declared.capabilities:
        return row, method
    options = method.options.model_copy(update={"time_limit": None})
    deadline = min(row.deadline, row.time_limit)
    return replace(row, deadline=deadline), replace(method, options=options)


def _refusal(method: Pairing) -> str | None:
    try:
        choose_plugins(method.options)
    except ExactLogitError as error:
        return str(error)
    return None
