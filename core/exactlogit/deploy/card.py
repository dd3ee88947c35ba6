"""A model of binned variables as a scorecard: whole points for each bin, on a chosen scale."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from exactlogit.arrays import Floats
from exactlogit.data.encoding.bins import UNSEEN_BIN, Bins
from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.encoding.variables import Recipe
from exactlogit.deploy.scoring import Term
from exactlogit.deploy.sheet import to_csv
from exactlogit.errors import InputError, listed
from exactlogit.runtime.optionset import Flag, OptionSet
from exactlogit.runtime.outputs import PathLike, write_text

BASE = "(base points)"
COLUMNS = ("variable", "bin", "count", "event_rate", "woe", "points", "information_value")


class Scale(OptionSet):
    """How log-odds become points. More points mean that the event is less likely."""

    base_score: Annotated[float, Flag("POINTS")] = Field(
        default=600, ge=-1e6, le=1e6, description="The score at the base odds. 600 by default."
    )
    base_odds: Annotated[float, Flag("ODDS")] = Field(
        default=50,
        gt=0,
        allow_inf_nan=False,
        description="Non-events for each event, at the base score. 50 by default.",
    )
    pdo: Annotated[float, Flag("POINTS")] = Field(
        default=20, gt=0, le=1e6, description="The points that double the odds. 20 by default."
    )

    @property
    def per_log_odds(self) -> float:
        return -self.pdo / math.log(2)

    def score_at(self, log_odds: float) -> float:
        return self.base_score + self.per_log_odds * (log_odds + math.log(self.base_odds))

    def log_odds_at(self, score: Floats) -> Floats:
        return (score - self.base_score) / self.per_log_odds - math.log(self.base_odds)


@dataclass(frozen=True)
class Line:
    """A bin, and the training rows in it. With weights, `count` is their sum."""

    bin: str
    count: float
    event_rate: float | None
    woe: float
    points: int


@dataclass(frozen=True)
class Characteristic:
    """A variable on the card."""

    name: str
    bins: Bins
    points: tuple[int, ...]  # for each bin

    @property
    def information_value(self) -> float:
        return self.bins.information_value

    @property
    def lines(self) -> list[Line]:
        """Without the bins for gaps and for unseen levels, if training left them empty."""
        bins = self.bins
        every = zip(bins.labels, bins.rows.tolist(), bins.events, bins.woe.tolist(), strict=True)
        return [
            Line(label, count, events / count if count else None, woe, self.points[place])
            for place, (label, count, events, woe) in enumerate(every)
            if count or place < len(bins) - 2
        ]


@dataclass(frozen=True)
class Card:
    """A row's score is `base_points`, plus the points of its bin in each variable."""

    scale: Scale
    base_points: int
    variables: tuple[Characteristic, ...]

    @classmethod
    def of(
        cls, scale: Scale, intercept: float, coef: Mapping[str, float], encoder: Encoder
    ) -> Card:
        """The neutral bins get 0 points, and the base points take up their effect."""
        require_bins(encoder)
        bins, variables = {each.name: each for each in encoder.bins}, []
        for recipe in encoder.recipes:
            effects = _effects(recipe, coef)
            points = np.rint(scale.per_log_odds * (effects - effects[UNSEEN_BIN]))
            own = bins[recipe.expressions[0][1]]
            variables.append(Characteristic(recipe.name, own, tuple(map(int, points))))
            intercept += effects[UNSEEN_BIN]
        return cls(scale, round(scale.score_at(intercept)), tuple(variables))

    @property
    def terms(self) -> list[Term]:
        """What each variable adds to the base points."""
        return [Term(v.name, 1, ("bins", v.bins.name, *v.points)) for v in self.variables]

    @property
    def score_range(self) -> tuple[int, int]:
        lowest, highest = (sum(end(v.points) for v in self.variables) for end in (min, max))
        return self.base_points + lowest, self.base_points + highest

    def table(self) -> list[dict[str, Any]]:
        """A row for the base points and one for each bin, ready for `pandas.DataFrame`."""
        base = dict.fromkeys(COLUMNS) | {"variable": BASE, "points": self.base_points}
        return [base] + [
            {"variable": v.name, **asdict(line), "information_value": v.information_value}
            for v in self.variables
            for line in v.lines
        ]

    def to_csv(self, path: PathLike) -> None:
        write_text(path, to_csv([COLUMNS, *(row.values() for row in self.table())]))


def require_bins(encoder: Encoder) -> None:
    """A card looks every variable up, and has no place for anything that is computed."""
    if encoder.offset_expression != 0:
        raise InputError("A scorecard has no place for an offset. Make it a candidate instead.")
    if computed := [recipe.name for recipe in encoder.recipes if not _is_binned(recipe)]:
        raise InputError(
            f"A scorecard bins the table's own columns, so it cannot use {listed(computed)}. Add "
            "such a term to the table as a column."
        )


def _is_binned(recipe: Recipe) -> bool:
    reads = {tree[:2] if isinstance(tree, tuple) else ("",) for tree in recipe.expressions}
    return len(reads) == 1 and reads.pop()[0] == "bins"


def _effects(recipe: Recipe, coef: Mapping[str, float]) -> Floats:
    """What each bin adds to the log-odds."""
    values = np.array([tree[2:] for tree in recipe.expressions])
    return np.array([coef[name] for name in recipe.columns]) @ values
