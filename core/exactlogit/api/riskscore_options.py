"""The options of `riskscore` and `exactlogit riskscore`."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, create_model, model_validator

from exactlogit.api.options import HeldOutOptions, Options, OutputOptions
from exactlogit.runtime.optionset import Flag
from exactlogit.solve.options import SWITCHES

# A risk score minimises -logL, by the native search, in one process.
UNAVAILABLE = (
    *("criterion", "penalty", "ebic_gamma", "ridge", "max_vif", "max_p", "coef_rule"),
    *("top", "margin", "checkpoint", "scheduler"),
    *("formulation", "backend", "solver", "presolve", "lookahead", "log"),
    *SWITCHES,
    *("formulation_options", "solver_options"),
)

if TYPE_CHECKING:
    _Available = HeldOutOptions
else:
    _hidden = {
        name: (
            Annotated[Any, Flag(hidden=True)],
            Field(Options.model_fields[name].default, description="Not for risk scores."),
        )
        for name in UNAVAILABLE
    }
    _Available = create_model("Available", __base__=HeldOutOptions, **_hidden)


class RiskScoreOptions(_Available):
    k: Annotated[int, Flag("N", short="-k")] = Field(
        5, ge=0, description="Give points to at most this many variables. 5 by default."
    )
    max_points: Annotated[int, Flag("N")] = Field(
        5, ge=1, le=1000, description="Each column's points lie between -N and N. 5 by default."
    )
    scale: Annotated[float | None, Flag("S")] = Field(
        None,
        ge=1e-6,
        le=1e6,
        description="Fix the log-odds that a point is worth, and make the intercept a whole number "
        "of points. By default both are fitted.",
    )

    @property
    def reversed_by_event(self) -> str:
        return "A risk score's points"

    @model_validator(mode="after")
    def _all_are_available(self) -> Self:
        for name in UNAVAILABLE:
            if getattr(self, name) != Options.model_fields[name].default:
                raise ValueError(f"The option {name!r} does not apply to a risk score")
        return self


class RiskScoreCommandOptions(OutputOptions, RiskScoreOptions):
    """The options of `exactlogit riskscore`."""
