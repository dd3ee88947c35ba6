"""A scorecard in words and formatted numbers, for the summary and the report."""

import numpy as np

from exactlogit.analysis.fitted import FittedModel
from exactlogit.arrays import logistic
from exactlogit.data.encoding.bins import FEWEST_ROWS
from exactlogit.deploy.card import BASE, Card, Characteristic, Line
from exactlogit.report.layout import Grid, Section

MOST_SCORES = 12  # in the table from score to risk
LINE_HEADER = ["bin", "count", "event rate", "WoE", "points"]

GIVEN_THE_BINS = (
    "The proof is about the subset, given the bins. The bins were learned from the same rows, one "
    "variable at a time, and other bins could give a better card."
)


def card_section(card: Card) -> Section:
    rows = [[BASE, "", "", "", "", "", str(card.base_points)]]
    for variable in card.variables:
        head = [variable.name, f"{variable.information_value:.3f}"]
        for line in variable.lines:
            rows.append([*head, *_cells(line)])
            head = ["", ""]
    return Section("Scorecard", Grid(["", "IV", *LINE_HEADER], rows, (0, 2)), card_remarks(card))


def card_remarks(card: Card) -> list[str]:
    scale, (lowest, highest) = card.scale, card.score_range
    remarks = [
        f"A score is the base points plus one bin's points for each variable, from {lowest} to "
        f"{highest}. At {scale.base_score:g} the odds against the event are {scale.base_odds:g} "
        f"to 1, and they double with every {scale.pdo:g} points more."
    ]
    neutral = f"A bin of fewer than {FEWEST_ROWS} rows gets 0 points."
    if any(variable.bins.takes_gaps for variable in card.variables):
        neutral += " So does a missing value that has no line on the card."
    return [*remarks, neutral, GIVEN_THE_BINS]


def variable_grid(variable: Characteristic) -> Grid:
    return Grid(LINE_HEADER, [_cells(line) for line in variable.lines])


def risk_grid(card: Card) -> Grid:
    """The risk at scores that lie whole doublings of the odds away from the base score."""
    scale = card.scale
    first, last = (np.array(card.score_range) - scale.base_score) / scale.pdo
    step = np.ceil((last - first + 1) / MOST_SCORES)
    doublings = step * np.arange(np.floor(first / step), np.ceil(last / step) + 1)
    scores = scale.base_score + scale.pdo * doublings
    risks = logistic(scale.log_odds_at(scores))
    rows = [[f"{s:g}", f"{100 * risk:.3g}%"] for s, risk in zip(scores, risks, strict=True)]
    return Grid(["score", "probability of the event"], rows, ())


def candidates_grid(result: FittedModel) -> Grid:
    """Every candidate by its information value, whether it was chosen or not."""
    data = result.problem.dataset
    assert data.encoder is not None
    chosen = data.encoder.sources(result.selected)
    rows = [
        [
            bins.name,
            f"{bins.information_value:.3f}",
            str(max(bins.estimated.sum(), 1)),
            "yes" if bins.name in chosen else "",
        ]
        for bins in sorted(data.encoder.bins, key=lambda bins: -bins.information_value)
    ]
    return Grid(["column", "information value", "bins", "chosen"], rows, (0, 3))


def _cells(line: Line) -> list[str]:
    rate = "" if line.event_rate is None else f"{line.event_rate:.1%}"
    return [line.bin, f"{line.count:,.0f}", rate, f"{line.woe:z.3f}", str(line.points)]
