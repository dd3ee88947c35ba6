"""Every option of a run, defined once for Python, the command line and TOML."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from exactlogit.backend import Backend
from exactlogit.data.options import DataOptions
from exactlogit.formulation import Formulation
from exactlogit.optionset import Flag, OptionSet
from exactlogit.problem import Criterion
from exactlogit.rules.options import RuleOptions

MOST_WITHIN_MARGIN = 1000  # under separation, countless subsets tie

_any_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class GoalOptions(OptionSet):
    k: Annotated[int | None, Flag("N", short="-k")] = Field(
        None, ge=0, description="Select at most this many variables, not counting the intercept."
    )
    criterion: Annotated[Criterion | None, _any_case, Flag("aic|bic")] = Field(
        None, description="Minimise AIC or BIC. With neither this nor k, BIC."
    )
    ridge: Annotated[float, Flag("L")] = Field(
        0.0,
        ge=0,
        allow_inf_nan=False,
        description="Add L times the sum of the squared standardised coefficients to -logL.",
    )


class SolveOptions(OptionSet):
    formulation: Annotated[str | Formulation, Flag("NAME")] = Field(
        "exact", description="How the loss is written: exact, venter, sato, or a plugin's."
    )
    backend: Annotated[str | Backend | None, Flag("NAME")] = Field(
        None, description="native, highs, pulp, pyomo, mip, or a plugin's. The formulation picks."
    )
    solver: Annotated[str | None, Flag("NAME")] = Field(
        None, description="The solver, for a back end that reaches several."
    )
    time_limit: Annotated[float | None, Flag("SECONDS")] = Field(
        None, ge=0, description="Stop after this long, with the best model and its bound."
    )
    node_limit: Annotated[int | None, Flag("N")] = Field(
        None, ge=0, description="Stop after this many branch-and-bound nodes."
    )
    gap: Annotated[float, Flag("G")] = Field(
        0.0, ge=0, lt=1, description="Stop at this relative gap: 0.05 is 5%."
    )
    top: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, description="List the N best subsets, with their Akaike weights."
    )
    margin: Annotated[float | None, Flag("D")] = Field(
        None, ge=0, description="List the subsets whose objective is within D of the best."
    )
    threads: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, description="Threads to use. All cores by default."
    )
    seed: Annotated[int, Flag("N")] = Field(
        0, ge=0, lt=2**31, description="The seed for a solver's random choices."
    )
    presolve: bool = Field(
        True, description="Shrink the problem before a MILP back end sees it. The optimum stays."
    )
    lookahead: Annotated[float, Flag("EFFORT")] = Field(
        1.0,
        ge=0,
        description="Work that presolve may spend on following a probe through further choices: "
        "1 is up to about a minute, and 0 leaves all branching to the solver.",
    )
    formulation_options: Annotated[dict[str, Any], Flag(short="-F", name="formulation-option")] = (
        Field({}, description="An option of the formulation.")
    )
    backend_options: Annotated[dict[str, Any], Flag(short="-B", name="backend-option")] = Field(
        {}, description="An option of the back end."
    )
    solver_options: Annotated[dict[str, Any], Flag(name="solver-option")] = Field(
        {}, description="A raw option, passed to the solver as it is."
    )
    progress: bool = Field(True, description="Show progress on work longer than 2 seconds.")
    log: bool = Field(False, description="Show the solver's own output.")

    @property
    def ranks(self) -> bool:
        """Whether a list of the best subsets is asked for."""
        return self.top is not None or self.margin is not None

    @property
    def most_listed(self) -> int:
        return self.top or (MOST_WITHIN_MARGIN if self.ranks else 1)


class Options(SolveOptions, RuleOptions, DataOptions, GoalOptions):
    """All the options of `select` and `exactlogit fit`."""
