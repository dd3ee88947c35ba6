"""The options' types as callers write them, for editors, type checkers and `help`.

Defaults, descriptions and validation belong to the option sets. A test holds the two in step.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, get_args

from exactlogit.plugins.backend import Backend
from exactlogit.plugins.formulation import Formulation
from exactlogit.problem.rules.base import Rule
from exactlogit.runtime.optionset import OptionSet

Function = TypeVar("Function", bound=Callable[..., Any])
Names = str | Iterable[str]
Entries = str | Iterable[Any]  # the manual's page on rules has their forms
ByName = str | Mapping[str, Any] | Iterable[Any]


class SolveKeywords(TypedDict, total=False):
    formulation: str | Formulation
    backend: str | Backend | None
    solver: str | None
    time_limit: float | None
    node_limit: int | None
    gap: float
    threads: int | None
    scheduler: Any
    seed: int
    presolve: bool
    warm_start: bool | None
    proven_big_m: bool | None
    fixing: bool | None
    merged_rows: bool | None
    lookahead: float
    formulation_options: Mapping[str, Any]
    backend_options: Mapping[str, Any]
    solver_options: Mapping[str, Any]
    progress: bool
    log: bool


class ModelKeywords(SolveKeywords, total=False):
    criterion: Literal["aic", "aicc", "bic", "ebic", "hqic"] | None
    penalty: float | None
    ebic_gamma: float
    ridge: float
    firth: bool
    decimal: Literal[".", ","] | None
    event: Any
    sampling_weights: Any
    event_rate: float | None
    offset: Any
    columns: Names
    drop: Names
    categorical: Names
    reference: Mapping[str, Any]
    formula: str | None
    hierarchy: bool
    missing: Literal["error", "drop", "impute", "indicator"]
    missing_marks: ByName
    binning: Literal["woe", "bins", "thresholds"] | None
    max_bins: int
    min_bin_share: float
    trend: ByName
    cuts: ByName
    special: ByName | float
    include: Names
    exclude: Names
    together: Entries
    at_most_one: Entries
    at_most: Entries
    at_least: Entries
    requires: ByName
    max_correlation: float | None
    max_vif: float | None
    max_p: float | None
    min_size: int | None
    cost: ByName
    budget: float | None
    linear: Entries
    sign: ByName
    bounds: ByName
    coef_rule: Entries
    rules: Rule | Iterable[Rule]


class EstimatorKeywords(ModelKeywords, total=False):
    top: int | None
    margin: float | None
    checkpoint: str | Path | None


class TableKeywords(ModelKeywords, total=False):
    """An estimator is given its rows in memory, its weights by `fit`, and `k` by position."""

    k: int | None
    weights: Any
    separator: str | None
    header: int | None
    sheet: str | None
    encoding: str


class SplitKeywords(TypedDict, total=False):
    test: Any
    holdout: float | None
    split: str | None
    group: Any


class SelectKeywords(EstimatorKeywords, TableKeywords, SplitKeywords, total=False):
    pass


class PathKeywords(TableKeywords, SplitKeywords, total=False):
    plateau: float


class StabilityKeywords(TableKeywords, SplitKeywords, total=False):
    resamples: int


class ScorecardKeywords(SelectKeywords, total=False):
    base_score: float
    base_odds: float
    pdo: float


class RiskScoreKeywords(TableKeywords, SplitKeywords, total=False):
    max_points: int
    scale: float | None


class ValidateKeywords(StabilityKeywords, total=False):
    method: str


class EvaluateKeywords(TypedDict, total=False):
    separator: str | None
    decimal: Literal[".", ","] | None
    header: int | None
    sheet: str | None
    encoding: str
    weights: Any
    sampling_weights: Any
    offset: Any
    event_rate: float | None
    missing: Literal["error", "drop", "impute", "indicator"]
    group: Any
    baseline: Any


def spelled_out(kind: type[OptionSet], immutable: bool = False) -> Callable[[Function], Function]:
    """Show `**options: Unpack[...]` one by one, in a function's signature and its docstring.

    scikit-learn reads an estimator's parameters from there, and wants `immutable` defaults.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        types = get_args(rest.annotation)[0].__annotations__
        fields = {name: info for name, info in kind.model_fields.items() if name in types}
        keywords = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=immutable_default(kind, name) if immutable else info.default,
                annotation=types[name],
            )
            for name, info in fields.items()
        ]
        described = (
            f"{name} : {inspect.formatannotation(types[name])}\n    {info.description}"
            for name, info in fields.items()
        )
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        introduction = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = "\n".join([introduction, "\nParameters\n----------", *described])
        return function

    return decorate


def immutable_default(kind: type[OptionSet], name: str) -> Any:
    """None stands for an empty collection."""
    default = kind.model_fields[name].default
    return None if default in ((), {}) else default
