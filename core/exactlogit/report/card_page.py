"""What a scorecard adds to the report: each variable's bins as a table and as a plot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.analysis.fitted import FittedModel
from exactlogit.deploy.card import Card, Characteristic
from exactlogit.report.card import (
    candidates_grid,
    card_remarks,
    card_section,
    risk_grid,
    variable_grid,
)
from exactlogit.report.content import event_name
from exactlogit.report.figures import BLUE, GREY, SIZE, label, page_axes, styled_axes
from exactlogit.report.page import render
from exactlogit.report.result_page import write_report
from exactlogit.runtime.outputs import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def write_card_report(
    result: FittedModel, card: Card, path: PathLike, options: Mapping[str, Any]
) -> None:
    write_report(
        result,
        path,
        options,
        template="scorecard.html",
        title=f"Scorecard for {event_name(result)}",
        card=card,
        card_remarks=card_remarks(card),
        card_variables=[(v, variable_grid(v), _event_rates(v)) for v in card.variables],
        card_risks=risk_grid(card),
        card_candidates=candidates_grid(result),
    )


def card_fragment(card: Card) -> str:
    """For a notebook, after the fragment of any result."""
    return render("scorecard_notebook.html", card=card_section(card))


def _event_rates(variable: Characteristic) -> Axes:
    from matplotlib.ticker import PercentFormatter

    lines, bins = variable.lines, variable.bins
    ax = styled_axes(page_axes((SIZE[0], 0.55 + 0.3 * len(lines))))
    ax.barh(
        range(len(lines)),
        [line.event_rate or 0 for line in lines],
        color=[BLUE if counts else GREY for counts in bins.estimated[: len(lines)]],
        tick_label=[label(line.bin) for line in lines],
    )
    ax.axvline(sum(bins.events) / bins.rows.sum(), color=GREY, linestyle="--")
    if (own := bins.estimated).any():  # the rate of a few rows must not set the scale
        ax.set_xlim(0, 1.05 * max(np.array(bins.events)[own] / bins.rows[own]))
    ax.invert_yaxis()
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    ax.grid(visible=False, axis="y")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax
