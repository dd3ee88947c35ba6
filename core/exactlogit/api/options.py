"""Every option of a run, defined once for Python, the command line and TOML."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from exactlogit.data.options import DataOptions, FileOptions, Missing
from exactlogit.problem.criteria import Named
from exactlogit.problem.rules.options import RuleOptions
from exactlogit.runtime.optionset import Flag, OptionSet
from exactlogit.solve.options import SolveOptions

LONGEST_PATH = 10  # unless k says otherwise

_any_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class GoalOptions(OptionSet):
    k: Annotated[int | None, Flag("N", short="-k")] = Field(
        None, ge=0, description="Select at most this many variables, not counting the intercept."
    )
    criterion: Annotated[Named | None, _any_case, Flag("aic|aicc|bic|ebic|hqic")] = Field(
        None, description="Minimise this information criterion. With neither it nor k, BIC."
    )
    penalty: Annotated[float | None, Flag("P")] = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="A criterion of your own: minimise -2 logL + P for each coefficient.",
    )
    ebic_gamma: Annotated[float, Flag("G")] = Field(
        1.0, ge=0, le=1, description="How much EBIC charges for the number of candidates."
    )
    ridge: Annotated[float, Flag("L")] = Field(
        0.0,
        ge=0,
        allow_inf_nan=False,
        description="Add L times the sum of the squared standardised coefficients to -logL.",
    )

    @model_validator(mode="after")
    def _one_criterion(self) -> Self:
        if self.criterion and self.penalty:
            raise ValueError("Give either the option 'criterion' or 'penalty'")
        return self


class Options(SolveOptions, RuleOptions, DataOptions, GoalOptions):
    """The options that make a model of some rows."""

    firth: bool = Field(
        True, description="If the classes are separated, give Firth's finite coefficients."
    )


Group = Annotated[
    Any,
    Flag("COL"),
    Field(
        description="Rows with the same value here, such as one patient's, stay together in splits "
        "and resamples, and intervals allow for their likeness."
    ),
]


class SplitOptions(OptionSet):
    """Which rows are held out of training."""

    test: Annotated[Any, Flag("FILE")] = Field(
        None, description="Another table to judge the model on. It is never fitted."
    )
    holdout: Annotated[float | None, Flag("SHARE")] = Field(
        None,
        gt=0,
        lt=1,
        description="Hold out this share of the rows: at random, or the latest by `split`.",
    )
    split: Annotated[str | None, Flag("COL|CONDITION")] = Field(
        None,
        description="Hold out the rows that meet a condition, such as 'date>=2024-01-01' or "
        "'site=B,C'. With `holdout`, name the column alone.",
    )
    group: Group = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.test is not None and (self.holdout is not None or self.split is not None):
            raise ValueError("Give either a `test` table, or `holdout` or `split`, but not both")
        return self


class HeldOutOptions(SplitOptions, Options):
    """The options that make a model of some rows, and judge it on the others."""

    @model_validator(mode="after")
    def _one_kind_of_p_value(self) -> Self:
        if self.group is not None and self.limits_p_values:
            raise ValueError(
                "The rule `max_p` takes the rows to be independent, so it cannot limit the "
                "p-values that allow for `group`. Give only one of the two"
            )
        return self


class SelectOptions(HeldOutOptions):
    """All the options of `select`."""

    @property
    def asks_for_refit(self) -> bool:
        return self.firth and "firth" in self.model_fields_set


class RepeatedOptions(SelectOptions):
    """For a run of many solves, which share its time limit and keep no lists."""

    top: Annotated[None, Flag(hidden=True)] = None
    margin: Annotated[None, Flag(hidden=True)] = None
    checkpoint: Annotated[None, Flag(hidden=True)] = None  # a file holds one problem's search


class PathOptions(RepeatedOptions):
    """The options of `path` and `exactlogit path`."""

    k: Annotated[int | None, Flag("N", short="-k")] = Field(
        None, ge=0, description="The largest size on the path. 10 by default."
    )
    plateau: Annotated[float, Flag("AUC")] = Field(
        0.005, ge=0, le=1, description="AUC has levelled off once no larger model adds this much."
    )


class StabilityOptions(RepeatedOptions):
    """The options of `stability` and `exactlogit stability`."""

    resamples: Annotated[int, Flag("N")] = Field(
        100, ge=1, le=1_000_000, description="How many bootstrap resamples to draw. 100 by default."
    )
    seed: Annotated[int, Flag("N")] = Field(
        0, ge=0, lt=2**31, description="The seed for the resamples, and for a solver's choices."
    )


class ResampleOptions(SplitOptions):
    """What `validate` adds to the options of the method that it repeats."""

    resamples: Annotated[int, Flag("N")] = Field(
        200, ge=1, le=1_000_000, description="How many bootstrap resamples to draw. 200 by default."
    )
    method: Annotated[str, Flag("NAME")] = Field(
        "fit", description="The command whose model is validated: fit, scorecard or riskscore."
    )


class ValidateOptions(ResampleOptions, StabilityOptions):
    """The options of `validate` and `exactlogit validate`."""

    firth: bool = Field(
        True,
        description="By default, a separated model gets Firth's finite coefficients. --firth "
        "validates Firth's refit of any model, and --no-firth never refits.",
    )


class EvaluateOptions(FileOptions):
    """The options of `evaluate` and `exactlogit evaluate`."""

    weights: Annotated[Any, DataOptions.model_fields["weights"]] = None
    sampling_weights: Annotated[Any, DataOptions.model_fields["sampling_weights"]] = None
    offset: Annotated[Any, Flag(hidden=True)] = Field(
        None, description="Each row's offset, for a model whose offset was an array."
    )
    event_rate: Annotated[float | None, Flag("SHARE")] = Field(
        None, gt=0, lt=1, description="Weight the classes to this share of events."
    )
    missing: Annotated[Missing, Flag("impute|drop|error")] = Field(
        "impute",
        description="On missing values: score them as the model does, drop their rows, or stop.",
    )
    group: Group = None
    baseline: Annotated[Any, Flag("FILE")] = Field(
        None, description="Measure the PSI against this table, and not against the training rows."
    )


class OutputOptions(OptionSet):
    """What a command writes beside its summary."""

    save: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Save the model as JSON, for the commands predict and sql."
    )
    report: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Write a report as one HTML page."
    )


class FitOptions(OutputOptions, SelectOptions):
    """The options of `exactlogit fit`: those of `select`, and what to write afterwards."""

    worth: bool = Field(
        False, description="Also solve without each selected variable, and without each rule."
    )
    firth: bool = Field(
        True,
        description="By default, a separated model gets Firth's finite coefficients. --firth also "
        "shows and saves Firth's refit of any model, and --no-firth never refits.",
    )
