"""The points that a model gives beside its probability, and the reasons for a low score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.deploy.scoring import Scores, Term


@dataclass(frozen=True)
class Points:
    """A risk score: so many points for each unit of a column."""

    base: float
    per_column: dict[str, float]


class Tally(NamedTuple):
    """How a row's points add up."""

    base: float
    terms: Sequence[Term]
    best: Sequence[float] = ()  # on a scorecard, the most that each term can give


def with_points(scores: Scores, reader: ColumnReader, tally: Tally) -> Scores:
    """A row that was left without a probability gets no points either."""
    blank = np.where(np.isnan(scores.log_odds), np.nan, 0)
    earned = [term.coefficient * reader.values(term.expression) + blank for term in tally.terms]
    lost = zip(tally.terms, tally.best, earned, strict=False)
    return replace(
        scores,
        points=sum(earned, tally.base + blank),
        points_lost={term.name: best - points for term, best, points in lost},
    )
