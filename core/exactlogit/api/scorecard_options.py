"""The options of a scorecard: those of `select` with bins, and the scale of the points."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from exactlogit.api.options import FitOptions, SelectOptions
from exactlogit.data.options import Missing
from exactlogit.deploy.card import Scale
from exactlogit.runtime.optionset import Flag, OptionSet


class _CardOptions(OptionSet):
    binning: Annotated[Literal["woe", "bins"], Flag("woe|bins")] = Field(
        "woe",
        description="Fit a coefficient to each variable's weight of evidence (the default), or one "
        "to each bin.",
    )
    missing: Annotated[Missing, Flag("error|drop|impute|indicator")] = Field(
        "indicator",
        description="On missing values: stop, drop their rows, fill them in, or give them a bin of "
        "their own (indicator, the default).",
    )
    offset: Annotated[Any, Flag(hidden=True)] = Field(
        None, description="Refused, since a card has no place for an offset."
    )


class ScorecardOptions(_CardOptions, Scale, SelectOptions):  # type: ignore[misc]
    """All the options of `scorecard`."""

    @property
    def reversed_by_event(self) -> str:
        return "A scorecard's points, which fall as the bad outcome grows likelier,"

    @property
    def scale(self) -> Scale:
        return Scale(**self.model_dump(include=set(Scale.model_fields)))


class ScorecardFitOptions(ScorecardOptions, FitOptions):  # type: ignore[misc]
    """The options of `exactlogit scorecard`."""

    card: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Write the card as a CSV table."
    )
