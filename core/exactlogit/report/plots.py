"""The report's plots. Each draws a Result on the axes given, or on new ones, and returns them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.analysis.metrics import calibration, roc, score
from exactlogit.analysis.submodel import log_odds, selected_columns
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.errors import InputError
from exactlogit.report.content import MOST_RUNNERS_UP, measure
from exactlogit.report.figures import BLUE, GREY, ORANGE, label, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactlogit.analysis.fitted import FittedModel


def plot_proof(result: FittedModel, *, ax: Axes | None = None) -> Axes:
    """The incumbent and the bound as the search reported them, and as they were verified."""
    ax = styled_axes(ax)
    history = np.array(result.run.history).reshape(-1, 3)
    history = np.vstack([history, history[-1:]])
    history[-1:, 0] = result.seconds
    seconds, incumbent, bound = np.where(np.isfinite(history), history, np.nan).T
    whose = "surrogate's " if result.surrogate else ""
    ax.step(seconds, incumbent, where="post", color=BLUE, lw=3, label=f"{whose}incumbent")
    ax.step(seconds, bound, where="post", color=ORANGE, label=f"{whose}bound")
    ax.fill_between(seconds, bound, incumbent, step="post", color=GREY, alpha=0.15, linewidth=0)
    ax.plot(result.seconds, result.objective, "o", color=BLUE, ms=9, label="final objective")
    ax.plot(result.seconds, result.bound, "o", color=ORANGE, ms=5, label="final bound")
    ax.set(xlabel="seconds", ylabel=measure(result), xlim=(0, 1.04 * result.seconds))
    # The search starts from a bound near 0, which would leave no room to see the gap.
    low = np.min(bound, where=bound >= result.bound / 2, initial=result.bound)
    high = np.max(incumbent, where=incumbent > 0, initial=result.objective)
    margin = 0.05 * (high - low) or 1.0
    ax.set_ylim(low - margin, high + margin)
    ax.ticklabel_format(useOffset=False)
    ax.legend(frameon=False)
    return ax


def plot_coefficients(result: FittedModel, *, ax: Axes | None = None) -> Axes:
    """Each column's effect on the log-odds, with its 95% interval where it has one.

    The effect is that of one standard deviation, or for a 0/1 column that of going from 0 to 1.
    """
    ax = styled_axes(ax, coefficients_size(result))
    problem, columns = result.problem, selected_columns(result)
    binary = [np.isin(problem.dataset.x[:, j], (0, 1)).all() for j in columns]
    _, *entries = result.timely_inference.coefficients.values()
    steps = np.where(binary, 1, problem.scaling.scale[columns])
    for place, (entry, step) in enumerate(zip(entries, steps, strict=True)):
        if entry.odds_ratio is None:
            ax.annotate(str(entry.withheld), (0, place), (5, -3), textcoords="offset points")
            continue
        ax.plot(entry.estimate * step, place, "o", color=BLUE)
        if entry.interval:
            ax.plot(np.array(entry.interval) * step, [place, place], color=BLUE)
    ax.axvline(0, color=GREY, linewidth=1)
    ax.set_yticks(range(len(entries)), [label(entry.name) for entry in entries])
    ax.set_ylim(max(len(entries), 1) - 0.5, -0.5)
    ax.set_xlabel("change in log-odds per standard deviation, or from 0 to 1")
    return ax


def coefficients_size(result: FittedModel) -> tuple[float, float]:
    return 8.0, 0.9 + 0.26 * max(len(result.coef), 2)


def plot_roc(
    result: FittedModel, table: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The ROC curve on the training rows, or on another table. `y` replaces the table's target."""
    rows = _scored(result, table, y)
    ax = _with_diagonal(styled_axes(ax))
    ax.plot(*roc(*rows), color=BLUE, label=f"AUC {score(*rows).auc:.4f}")
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_calibration(
    result: FittedModel, table: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The event's rate against its mean probability, in ten groups. Rows are as for `plot_roc`."""
    predicted, observed, _ = calibration(*_scored(result, table, y))
    ax = _with_diagonal(styled_axes(ax), min(1.0, 1.15 * max(*predicted, *observed)))
    ax.plot(predicted, observed, "o-", color=BLUE)
    ax.set(xlabel="mean predicted probability", ylabel="observed share of events")
    return ax


def plot_runners_up(result: FittedModel, *, ax: Axes | None = None) -> Axes:
    """Which variables each of the best subsets holds."""
    if result.ranking is None:
        raise InputError("This result has no runners-up. Fit with the option `top` or `margin`.")
    ax = styled_axes(ax, runners_up_size(result))
    models, names = result.top[:MOST_RUNNERS_UP], _listed_variables(result)
    for rank, model in enumerate(models, 1):
        places = [names.index(name) for name in model.selected]
        ax.plot([rank] * len(places), places, "s", ms=9, color=BLUE if model.proven else GREY)
    ax.set_yticks(range(len(names)), map(label, names))
    ax.set_xticks(range(1, len(models) + 1))
    ax.set(xlabel="rank", xlim=(0.5, len(models) + 0.5), ylim=(max(len(names), 1) - 0.5, -0.5))
    return ax


def runners_up_size(result: FittedModel) -> tuple[float, float]:
    ranks = min(len(result.top), MOST_RUNNERS_UP)
    return 3.5 + 0.26 * ranks, 0.9 + 0.24 * max(len(_listed_variables(result)), 2)


def _listed_variables(result: FittedModel) -> list[str]:
    models = result.top[:MOST_RUNNERS_UP]
    return list(dict.fromkeys(name for model in models for name in model.selected))


def _scored(result: FittedModel, table: Any, y: Any) -> tuple[Bools, Floats, Floats | None]:
    if table is None:
        data = result.problem.dataset
        return data.y, logistic(log_odds(result, data)), data.weights
    model = result.model
    return model.encoder.target(table, y), model.score(table).probability, None


def _with_diagonal(ax: Axes, end: float = 1.0) -> Axes:
    ax.plot([0, end], [0, end], "--", color=GREY, linewidth=1)
    return ax
