"""The options of a scorecard: those of `select` with bins, and the scale of the points."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from exactlogit.api.options import FitOptions, Options
from exactlogit.deploy.card import Scale
from exactlogit.runtime.optionset import Flag, OptionSet


class _CardOptions(OptionSet):
    binning: Annotated[Literal["woe", "bins"], Flag("woe|bins")] = Field(
        "woe",
        description="Fit a coefficient to each variable's weight of evidence (the default), or one "
        "to each bin.",
    )
    offset: Annotated[None, Flag(hidden=True)] = None  # a card has no place for one


class ScorecardOptions(_CardOptions, Scale, Options):  # type: ignore[misc]
    """All the options of `scorecard`."""

    @property
    def scale(self) -> Scale:
        return Scale(**self.model_dump(include=set(Scale.model_fields)))


class ScorecardFitOptions(ScorecardOptions, FitOptions):  # type: ignore[misc]
    """The options of `exactlogit scorecard`."""

    card: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Write the card as a CSV table."
    )
