"""The report's plots. Each draws on the axes given, or on new ones, and returns them.

Those that need no search take a loaded model as well as a result.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.analysis.drift import saved_deviations
from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.inference import Coefficient
from exactlogit.analysis.parts import Part, labelled_rows
from exactlogit.analysis.sample import critical_value
from exactlogit.arrays import Floats
from exactlogit.data.options import DataOptions
from exactlogit.deploy.effect import GRID_POINTS
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import InputError
from exactlogit.report.content import MOST_RUNNERS_UP, measure
from exactlogit.report.figures import BLUE, GREY, ORANGE, label, styled_axes
from exactlogit.report.performance_plots import draw_calibration, draw_decision_curve, draw_roc
from exactlogit.report.variables import plain_columns, quantiles, unit_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactlogit.analysis.fitted import FittedModel
    from exactlogit.analysis.shippable import Shippable

    AnyModel = FittedModel | ScoringModel

LEAST_SPAN = 0.02  # of the objective: on a narrower axis, rounding would look like a gap


def plot_proof(result: FittedModel, *, ax: Axes | None = None) -> Axes:
    """The incumbent and the bound as the search reported them, and as they were verified."""
    _require_search(result)
    ax = styled_axes(ax)
    history = np.array(result.run.surrogate_history or result.run.history).reshape(-1, 3)
    history = np.vstack([history, history[-1:]])
    history[-1:, 0] = result.seconds
    seconds, incumbent, bound = np.where(np.isfinite(history), history, np.nan).T
    whose = "surrogate's " if result.surrogate else ""
    ax.step(seconds, incumbent, where="post", color=BLUE, lw=3, label=f"{whose}incumbent")
    ax.step(seconds, bound, where="post", color=ORANGE, label=f"{whose}bound")
    ax.fill_between(seconds, bound, incumbent, step="post", color=GREY, alpha=0.15, linewidth=0)
    ax.plot(result.seconds, result.objective, "o", color=BLUE, ms=9, label="final objective")
    ax.plot(
        result.seconds,
        result.bound,
        "o",
        color=ORANGE,
        ms=5,
        label=f"final bound (gap {result.gap:.2%})",
    )
    ax.set(xlabel="seconds", ylabel=measure(result), xlim=(0, 1.04 * result.seconds))
    # The search starts from a bound near 0, which would leave no room to see the gap.
    low = np.min(bound, where=bound >= result.bound / 2, initial=result.bound)
    high = np.max(incumbent, where=incumbent > 0, initial=result.objective)
    margin = max(0.05 * (high - low), (max(LEAST_SPAN * high, 1.0) - (high - low)) / 2)
    ax.set_ylim(low - margin, high + margin)
    ax.ticklabel_format(useOffset=False)
    ax.legend(frameon=False)
    return ax


def plot_coefficients(result: AnyModel, *, ax: Axes | None = None) -> Axes:
    """Each column's effect on the log-odds, with its 95% interval where it has one.

    The effect is that of one standard deviation, or for a 0/1 column that of going from 0 to 1.
    """
    ax, entries = styled_axes(ax, coefficients_size(result)), plotted_columns(result)
    deviations = saved_deviations(_model(result))
    for place, entry in enumerate(entries):
        if entry.odds_ratio is None:
            ax.annotate(str(entry.withheld), (0, place), (5, -3), textcoords="offset points")
            continue
        effect = entry.per(deviations.get(entry.name, 1.0))
        ax.plot(effect.estimate, place, "o", color=BLUE)
        if effect.interval:
            ax.plot(effect.interval, [place, place], color=BLUE)
    ax.axvline(0, color=GREY, linewidth=1)
    ax.set_yticks(range(len(entries)), [label(entry.name) for entry in entries])
    ax.set_ylim(max(len(entries), 1) - 0.5, -0.5)
    step = "standard deviation, or from 0 to 1" if deviations else "unit"
    ax.set_xlabel(f"change in log-odds per {step}")
    return ax


def plotted_columns(result: AnyModel) -> list[Coefficient]:
    """The parts of a curve are left to `plot_effect`, as their sizes mean nothing alone."""
    if isinstance(result, ScoringModel):
        return [Coefficient(name, value, None, None) for name, value in result.coef.items()]
    steps = unit_steps(result)
    return [e for e in result.timely_inference.coefficients.values() if steps.get(e.name)]


def coefficients_size(result: AnyModel) -> tuple[float, float]:
    return 8.0, 0.9 + 0.26 * max(len(plotted_columns(result)), 2)


def plot_effect(result: AnyModel, column: str, *, ax: Axes | None = None) -> Axes:
    """The odds ratio along one numeric column, against its median, with a 95% band.

    A loaded model has no band, and compares with the middle of the column's range.
    """
    model, values = _model(result), None
    if not isinstance(result, ScoringModel) and (usual := _usual_values(result, column)):
        values = np.append(np.linspace(usual[0], usual[2], GRID_POINTS), usual[1])
    effect = model.effect(column, values)
    order, base = np.argsort(effect.values), GRID_POINTS // 2 if values is None else -1
    x, contrasts = effect.values[order], (effect.basis - effect.basis[base])[order]
    log_ratio = (effect.log_odds - effect.log_odds[base])[order]
    ax = styled_axes(ax)
    ax.plot(x, _ratio(log_ratio), color=BLUE)
    if (
        not isinstance(result, ScoringModel)
        and (own := _covariance(result, effect.columns)) is not None
    ):
        half = critical_value(result.groups) * np.sqrt(
            np.abs((contrasts @ own * contrasts).sum(axis=1))
        )
        ax.fill_between(
            x, _ratio(log_ratio - half), _ratio(log_ratio + half), color=BLUE, alpha=0.15, lw=0
        )
    ax.axhline(1, color=GREY, linewidth=1)
    ax.set(
        xlabel=label(column), ylabel=f"odds ratio against {effect.values[base]:.4g}", yscale="log"
    )
    _plain_ticks(ax)
    return ax


def plot_roc(
    result: Shippable | ScoringModel, table: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The ROC curve on the training rows, or on another table. `y` replaces the table's target."""
    return draw_roc({"": _measures(result, table, y)}, ax)


def plot_calibration(
    result: Shippable | ScoringModel, table: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The event's rate against its mean probability, by decile. Rows are as for `plot_roc`."""
    return draw_calibration({"": _measures(result, table, y)}, ax)


def plot_decision_curve(
    result: Shippable | ScoringModel, table: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The net benefit of acting from each risk on. Rows are as for `plot_roc`."""
    return draw_decision_curve(_measures(result, table, y), ax)


def plot_runners_up(result: FittedModel, *, ax: Axes | None = None) -> Axes:
    """Which variables each of the best subsets holds."""
    _require_search(result)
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


def _model(result: Shippable | ScoringModel) -> ScoringModel:
    return result if isinstance(result, ScoringModel) else result.model


def _require_search(result: AnyModel) -> None:
    if isinstance(result, ScoringModel):
        raise InputError("A saved model does not hold its search. Pass what `select` returns.")


def _measures(result: Shippable | ScoringModel, table: Any, y: Any) -> Measures:
    model = _model(result)
    if table is not None:
        return Measures.of(
            model, labelled_rows(model, Part(table, y, DataOptions(missing="impute")))
        )
    if isinstance(result, ScoringModel):
        raise InputError("A saved model holds no rows. Pass a table with the target.")
    return result.on_training


def _usual_values(result: FittedModel, column: str) -> list[float] | None:
    """The first percentile, the median and the last, if the dataset holds the column as it is."""
    data = result.problem.dataset
    own = next((name for name, source in plain_columns(data) if source == column), None)
    if own is None:
        return None
    values = data.x[:, data.column_names.index(own)]
    return quantiles(values, data.weights * ~data.gaps.get(column, np.False_), [0.01, 0.5, 0.99])


def _covariance(result: FittedModel, columns: list[str]) -> Floats | None:
    inference = result.timely_inference
    if inference.covariance is None or any(inference.coefficients[c].withheld for c in columns):
        return None
    places = [list(inference.coefficients).index(column) for column in columns]
    return inference.covariance[np.ix_(places, places)]


def _ratio(log_ratio: Floats) -> Floats:
    return np.exp(log_ratio.clip(-30, 30))


def _plain_ticks(ax: Axes) -> None:
    """Odds ratios are read as 0.5 and 2, and not as powers of ten."""
    from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

    low, high = ax.get_ylim()
    ax.set_ylim(min(low, 0.45), max(high, 2.2))
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 1e3 else (1,)))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.yaxis.set_minor_locator(NullLocator())
