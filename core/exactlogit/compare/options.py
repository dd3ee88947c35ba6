"""The keys of a study, which are also the keywords and the flags of `compare`."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from exactlogit.api.config import read_config
from exactlogit.api.options import GoalOptions, RepeatedOptions, SplitOptions
from exactlogit.compare.row import Clock
from exactlogit.data.options import DataOptions
from exactlogit.errors import InputError
from exactlogit.problem.rules.options import RuleOptions
from exactlogit.runtime.optionset import Flag, OptionSet
from exactlogit.solve.options import SWITCHES

DEFAULT_FORMULATIONS = ("exact", "venter", "sato")
OVERRUN, GRACE_SECONDS = 1.5, 10.0

# Options of one value, which `variants` crosses before they are parsed.
LIMITS = ("time_limit", "node_limit", "gap", "threads")
METHOD_AXES = ("presolve", *SWITCHES, "lookahead", "alpha", *LIMITS)
DATA_AXES = (
    *("ridge", "penalty", "ebic_gamma", "holdout", "missing", "hierarchy", "event_rate"),
    *("max_correlation", "max_vif", "max_p", "min_size", "budget"),
)


def alternatives(given: Any, separator: str = ",") -> tuple[Any, ...]:
    """The values to cross: a list, one value, or a text like "a,b"."""
    if isinstance(given, str):
        return tuple(part.strip() for part in given.split(separator))
    return tuple(given) if isinstance(given, list | tuple | range) else (given,)


def crossed(axes: Mapping[str, tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    """Every combination of one value from each axis."""
    for name in (name for name, values in axes.items() if not values):
        raise InputError(f"Give at least one value for {name!r}.")
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _flattened(given: Any) -> tuple[Any, ...]:
    return tuple(value for each in alternatives(given) for value in alternatives(each))


Axis = Annotated[tuple[Any, ...], BeforeValidator(_flattened)]
Entries = Annotated[tuple[dict[str, Any], ...], Flag(hidden=True)]


class SourceOptions(OptionSet):
    """Where a table comes from, and which rows its models are tested on."""

    name: Annotated[str | None, Flag(hidden=True)] = None
    file: Annotated[Any, Flag(hidden=True)] = None
    target: Annotated[Any, Flag("COL")] = Field(None, description="The column of labels.")
    example: Annotated[str | None, Flag("NAME")] = Field(
        None, description="Use a bundled table: breast-cancer."
    )
    simulate: Annotated[dict[str, Any] | None, Flag(hidden=True)] = None
    test: Annotated[Any, Flag("FILE")] = Field(
        None, description="A table to score each model on, not to fit."
    )
    holdout: Annotated[float | None, Flag("SHARE")] = Field(
        None, gt=0, lt=1, description="Score each model on this share of the rows, not fitted."
    )


class StudyOptions(SourceOptions, RepeatedOptions):
    """The options of `select`, where some take several values. Each job validates its own."""

    k: Annotated[Axis, Flag("N,N", short="-k")] = Field(  # type: ignore[assignment]
        (None,), description="The sizes to compare at."
    )
    criterion: Annotated[Axis, Flag("aic,bic")] = Field(  # type: ignore[assignment]
        (None,), description="The criteria to compare at. With neither this nor k, BIC."
    )
    formulation: Annotated[Axis, Flag("A,B")] = Field(  # type: ignore[assignment]
        (), description="exact, venter and sato by default, or only exact beside baselines."
    )
    backend: Annotated[Axis, Flag("A,B")] = Field(  # type: ignore[assignment]
        (None,), description="The back ends. By default each formulation picks its own."
    )
    solver: Annotated[Axis, Flag("A,B")] = Field(  # type: ignore[assignment]
        (None,), description="The solvers, for the back ends that reach several."
    )
    seed: Annotated[Axis, Flag("N,N")] = Field(  # type: ignore[assignment]
        (0,), description="The seeds for the solvers' random choices."
    )
    presolve: bool = Field(
        False, description="Give every aid. It can solve a problem before a formulation sees it."
    )
    proven_big_m: bool = Field(
        True, description="Prove ranges for the coefficients and margins. The one aid by default."
    )
    lookahead: Annotated[float, Flag("EFFORT")] = Field(
        1.0, ge=0, description="Work for presolve's own search: none, or 1 with --presolve."
    )
    formulation_options: Annotated[dict[str, Any], Flag(short="-F", name="formulation-option")] = (
        Field({}, description="For the formulations that have it. Cross values as 'knots=41|81'.")
    )
    baseline: Annotated[Axis, Flag("A,B")] = Field(
        (),
        description="forward, backward, stepwise, forward-p, backward-p, stepwise-p, score, "
        "lasso, elastic-net, mcp, scad, abess, or all.",
    )
    alpha: Annotated[float, Flag("P")] = Field(
        0.05, gt=0, lt=1, description="The p-value to enter and to stay, for the -p baselines."
    )
    time_limit: Annotated[float, Flag("SECONDS")] = Field(
        60.0, gt=0, le=1e6, description="The limit of each run. 60 by default."
    )
    deadline: Annotated[float | None, Flag("SECONDS")] = Field(
        None, gt=0, le=2e6, description="Kill a run after this long: 1.5 time limits + 10 s."
    )
    threads: Annotated[int, Flag("N")] = Field(
        1, ge=1, description="The threads of each run. 1 by default."
    )
    workers: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, description="How many runs go side by side. By default, all that have cores."
    )
    relaxation: bool = Field(
        True,
        description="Also solve a surrogate's relaxation, and a root that its solver does not "
        "report, outside the clock.",
    )
    clock: Annotated[Clock, Flag("wall|cpu")] = Field(
        "wall", description="The seconds that summaries and profiles compare. Limits are wall time."
    )
    figures: Annotated[Literal["pdf", "svg", "png", "none"], Flag("pdf|svg|png|none")] = Field(
        "pdf", description="The format of the figures' files. PDF by default."
    )
    retry: bool = Field(False, description="Redo the saved runs that crashed, hung or failed.")
    out: Annotated[Path, Flag("FOLDER")] = Field(
        Path("study"), description="Where the rows and the report go. 'study' by default."
    )
    data_folder: Annotated[Path | None, Flag("FOLDER")] = Field(
        None, description="Where a study's tables are. By default, beside the study file."
    )
    only: Annotated[Axis, Flag("A,B")] = Field(
        (), description="Run only the study's data sets of these names."
    )
    title: Annotated[str, Flag("TEXT")] = Field("Comparison", description="The report's title.")
    firth: Annotated[Literal[False], Flag(hidden=True)] = False  # a study compares likelihoods
    data: Entries = ()
    method: Entries = ()

    @model_validator(mode="after")
    def _one_criterion(self) -> Self:
        return self  # each goal is checked when it is crossed

    @property
    def hard_deadline(self) -> float:
        return self.deadline or OVERRUN * self.time_limit + GRACE_SECONDS


PROBLEM_KEYS = {*GoalOptions.model_fields, *DataOptions.model_fields, *RuleOptions.model_fields}
DATA_KEYS = {*PROBLEM_KEYS, *SourceOptions.model_fields, *SplitOptions.model_fields}
METHOD_KEYS = {
    *("formulation", "backend", "solver", "presolve", *SWITCHES, "lookahead", "seed"),
    *("formulation_options", "backend_options", "solver_options"),
}


def variants(
    given: Mapping[str, Any], axes: tuple[str, ...] = ()
) -> Iterator[tuple[StudyOptions, dict[str, Any]]]:
    """The options for each combination along `axes`, with the values that tell it from the rest."""
    values = {n: alternatives(given[n]) for n in (*METHOD_AXES, *DATA_AXES) if n in given}
    values = {name: each if name in axes else each[:1] for name, each in values.items()}
    for choice in crossed(values):
        options = StudyOptions.parse({**given, **choice})
        yield options, {name: getattr(options, name) for name in choice if len(values[name]) > 1}


def short(value: object) -> str:
    """A value as a name shows it."""
    if isinstance(value, list):
        return f"[{','.join(map(short, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read_study(path: Path) -> dict[str, Any]:
    return {"title": path.stem, "data_folder": path.parent} | read_config(path)
