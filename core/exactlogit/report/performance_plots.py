"""Draws a model's measures on one or several sets of rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.analysis.evaluation import Measures
from exactlogit.report.figures import BLUE, GREY, ORANGE, page_axes, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Sets = Mapping[str, Measures]  # by the rows' name

COLOURS = (BLUE, ORANGE)


def performance_figures(sets: Sets) -> dict[str, Axes]:
    """For a page. The decision curve is that of the last set."""
    return {
        "roc": draw_roc(sets, page_axes()),
        "calibration": draw_calibration(sets, page_axes()),
        "decision": draw_decision_curve([*sets.values()][-1], page_axes()),
    }


def draw_roc(sets: Sets, ax: Axes | None) -> Axes:
    ax = _with_diagonal(styled_axes(ax))
    for (name, found), colour in zip(sets.items(), COLOURS, strict=False):
        ax.plot(*found.roc, color=colour, label=f"{name}, AUC {found.auc:.4f}".lstrip(", "))
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(frameon=False, loc="lower right")
    return ax


def draw_calibration(sets: Sets, ax: Axes | None) -> Axes:
    groups = [decile for found in sets.values() for decile in found.deciles]
    highest = max(max(d.predicted, d.observed, *(d.interval or ())) for d in groups)
    ax = _with_diagonal(styled_axes(ax), min(1.0, 1.05 * highest))
    for (name, found), colour in zip(sets.items(), COLOURS, strict=False):
        points = [(d.predicted, d.observed, *(d.interval or [np.nan] * 2)) for d in found.deciles]
        predicted, observed, low, high = np.array(points).T
        ax.vlines(predicted, low, high, color=colour, alpha=0.6, linewidth=1.2)
        ax.plot(predicted, observed, "o-", color=colour, ms=4, linewidth=1, label=name)
    ax.set(xlabel="mean predicted probability", ylabel="observed share of events")
    if any(sets):
        ax.legend(frameon=False, loc="upper left")
    return ax


def draw_decision_curve(found: Measures, ax: Axes | None) -> Axes:
    ax = styled_axes(ax)
    thresholds, model, everyone = np.array(found.decision_curve).T
    ax.axhline(0, color=GREY, linewidth=1, label="act on nobody")
    ax.plot(thresholds, everyone, "--", color=GREY, label="act on everyone")
    ax.plot(thresholds, model, color=BLUE, label="act by the model")
    end = np.clip(1.5 * found.deciles[-1].predicted, 0.02, 1)
    ax.set(xlim=(0, end), ylim=(-0.15 * found.observed, 1.05 * found.observed))
    ax.set(xlabel="risk from which to act", ylabel="net benefit")
    ax.legend(frameon=False)
    return ax


def _with_diagonal(ax: Axes, end: float = 1.0) -> Axes:
    ax.plot([0, end], [0, end], "--", color=GREY, linewidth=1)
    return ax
