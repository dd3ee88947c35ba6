"""Every option of a run, defined once for Python, the command line and TOML."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from exactlogit.data.options import DataOptions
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
    """All the options of `select` and `exactlogit fit`."""

    firth: bool = Field(
        True, description="If the classes are separated, give Firth's finite coefficients."
    )


class RepeatedOptions(Options):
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


class FitOptions(Options):
    """The options of `exactlogit fit`: those of `select`, and what to write afterwards."""

    save: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Save the model as JSON, for the commands predict and sql."
    )
    report: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Write a report as one HTML page."
    )
    worth: bool = Field(
        False, description="Also solve without each selected variable, and without each rule."
    )
    firth: bool = Field(
        True,
        description="By default, a separated model gets Firth's finite coefficients. --firth also "
        "shows and saves Firth's refit of any model, and --no-firth never refits.",
    )

    @property
    def asks_for_refit(self) -> bool:
        return self.firth and "firth" in self.model_fields_set
