"""The figures of a comparison. Each function gives new axes, or None if it has nothing to show."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.compare.row import Row, grouped
from exactlogit.plugins.piecewise import curve
from exactlogit.report.figures import BLUE, GREY, ORANGE, SIZE, label, page_axes, styled_axes
from exactlogit.runtime.outputs import printable
from exactlogit.solve.verify import PROOF_TOLERANCE, relative_gap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDE = (9.6, 3.6)
DASHES = ("-", "--", ":", "-.")
SHORTEST_SECONDS = 0.01  # quicker runs count as this, since their ratios are noise
SMALLEST_GAP = 1e-6  # below this a plot would show only rounding
MOST_FEATURES = 60
GRID_OPTIONS = ("knots", "tangents")


def gap_over_time(rows: Sequence[Row]) -> Axes | None:
    curves = [(row, points) for row in rows if len(points := _gaps(row)) > 1]
    if not any(gap > SMALLEST_GAP for _, points in curves for _, gap in points):
        return None
    ax = _axes(_legend_size(len(curves)))
    for place, (row, points) in enumerate(curves):
        seconds, gaps = np.array(points).T
        style = _style(place, marker="o", markevery=[-1], markersize=4)
        ax.step(seconds, 100 * gaps, where="post", label=_wrapped(_run_name(row, rows)), **style)
    ax.set(xlabel="seconds", ylabel="gap of the model solved (%)")
    ax.set_xlim(left=0)
    return _with_legend(ax)


def time_profile(rows: Sequence[Row]) -> Axes | None:
    """Dolan and Moré's profile of the time that each solver took to finish."""

    def ratio(row: Row, rivals: list[Row]) -> float:
        times = [max(each.seconds or 0, SHORTEST_SECONDS) for each in rivals if each.finished]
        return max(row.seconds or 0, SHORTEST_SECONDS) / min(times) if row.finished else np.inf

    ax = _profile([row for row in rows if not row.baseline], ratio, 1.0, 2.0)
    if ax:
        ax.set(xscale="log", xlabel="time, as a multiple of the quickest", ylabel="share finished")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("{x:g}" if ax.get_xlim()[1] < 10 else "")
    return ax


def quality_profile(rows: Sequence[Row]) -> Axes | None:
    def excess(row: Row, _: list[Row]) -> float:
        if row.objective is None or row.behind_best is None:
            return np.inf
        behind = row.behind_best if row.behind_best > PROOF_TOLERANCE else 0.0
        return 100 * behind / max(row.objective - behind, 1.0)

    ax = _profile(rows, excess, 0.0, 1.0)
    if ax:
        ax.set(xlabel="objective above the best found (%)", ylabel="share within that")
    return ax


def accuracy_against_time(rows: Sequence[Row]) -> Axes | None:
    """How far a solved surrogate's objective is from the refit's, as its grid grows."""
    solved = [row for row in rows if row.surrogate_status == "solved" and _grid_size(row)]
    families = {name: runs for name, runs in grouped(solved, _family).items() if len(runs) > 1}
    if not families:
        return None
    ax = _axes(_legend_size(len(families)))
    for place, (name, runs) in enumerate(families.items()):
        runs.sort(key=_grid_size)
        points = [(row.seconds or 0.0, _surrogate_error(row)) for row in runs]
        ax.plot(*np.array(points).T, marker="o", label=_wrapped(name), **_style(place))
        for row, point in zip(runs, points, strict=True):
            ax.annotate(str(_grid_size(row)), point, xytext=(5, 5), textcoords="offset points")
    ax.set(xlabel="seconds", ylabel="surrogate's error (% of the refit)")
    ax.margins(0.1)
    ax.set_xlim(left=0)
    return _with_legend(ax)


def chosen_features(rows: Sequence[Row]) -> Axes | None:
    """The best run's features come first. Blue marks a run that matches the best objective."""
    runs = [row for row in rows if row.selected is not None]
    ranked = sorted(runs, key=lambda row: row.behind_best or 0.0)
    names = list(dict.fromkeys(name for row in ranked for name in row.selected or ()))
    names = names[:MOST_FEATURES]
    if not names:
        return None
    ticks = [_wrapped(_run_name(row, rows), 60) for row in runs]
    labels = [label(name) for name in names]
    pitch = 0.1 + 0.17 * max(1 + tick.count("\n") for tick in ticks)
    width = 0.6 + 0.085 * min(max(map(len, ticks)), 60) + 0.28 * len(names)
    ax = _axes((width, 0.4 + 0.085 * max(map(len, labels)) + pitch * len(runs)))
    for place, row in enumerate(runs):
        columns = [names.index(name) for name in row.selected or () if name in names]
        colour = BLUE if (row.behind_best or 0.0) <= PROOF_TOLERANCE else ORANGE
        ax.plot(columns, [place] * len(columns), "s", markersize=9, color=colour)
    ax.set_xticks(range(len(names)), labels, rotation=90)
    ax.set_yticks(range(len(runs)), ticks)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(runs) - 0.5, -0.5))
    return ax


def loss_with_tangents(count: int = 5) -> Axes:
    ax, points = _loss_axes(), curve.greedy_tangents(count)
    margins = np.array(ax.get_xlim())
    for slope in curve.miss(points):
        height = curve.tangent_height(slope)
        ax.plot(margins, height - slope * margins, color=GREY, linewidth=0.6)
    knots, values = curve.tangent_crossings(points[:-1], points[1:])
    envelope = np.r_[margins[0], knots, margins[1]], np.r_[-margins[0], values, 0]
    ax.plot(*envelope, color=ORANGE, label=f"the highest of {count} tangents")
    ax.legend(frameon=False)
    return ax


def loss_with_chords(count: int = 5) -> Axes:
    ax = _loss_axes()
    knots = np.linspace(*ax.get_xlim(), count)
    ax.plot(knots, curve.row_loss(knots), "o-", color=ORANGE, label=f"chords on {count} knots")
    ax.legend(frameon=False)
    return ax


def _loss_axes() -> Axes:
    ax, margins = _axes(SIZE), np.linspace(-5, 5, 201)
    ax.plot(margins, curve.row_loss(margins), color=BLUE, label="log(1 + exp(-m))")
    ax.set(xlabel="margin m", ylabel="a row's loss", xlim=(-5, 5), ylim=(-0.3, 5.2))
    return ax


def _profile(
    rows: Sequence[Row], cost: Callable[[Row, list[Row]], float], least: float, reach: float
) -> Axes | None:
    """For each method, the share of its runs whose cost is at most x."""
    rivals = grouped(rows, lambda row: row.problem)
    costs = {
        method: np.sort([cost(row, rivals[row.problem]) for row in runs])
        for method, runs in grouped(rows, lambda row: row.method).items()
        if any(row.status != "unsupported" for row in runs)
    }
    finite = [value for values in costs.values() for value in values if value < np.inf]
    if len(costs) < 2 or not finite:
        return None
    ax, end = _axes(_legend_size(len(costs))), max(1.15 * max(finite), reach)
    for place, (method, values) in enumerate(costs.items()):
        steps = np.r_[least, values[values < np.inf], end]
        shares = np.searchsorted(values, steps, side="right") / len(values)
        # Later lines are thinner, so that those that coincide all stay visible.
        style = _style(place, linewidth=4.5 - 3.3 * place / (len(costs) - 1))
        ax.step(steps, shares, where="post", label=_wrapped(method), **style)
    ax.set(xlim=(least, end), ylim=(-0.04, 1.04))
    return _with_legend(ax)


def _gaps(row: Row) -> list[tuple[float, float]]:
    points = [
        (seconds, min(max(relative_gap(objective, bound), 0.0), 1.0))
        for seconds, objective, bound in row.history
        if seconds is not None and objective is not None and bound is not None
    ]
    last = row.surrogate_gap if row.surrogate_status else row.gap
    return [*points, (row.seconds, min(last, 1.0))] if row.seconds and last is not None else points


def _grid_size(row: Row) -> int:
    size = next((row.options[name] for name in GRID_OPTIONS if name in row.options), 0)
    return size if isinstance(size, int) else 0


def _family(row: Row) -> str:
    """The name shared by runs that differ only in the size of their grid."""
    name = row.method
    for option in GRID_OPTIONS:
        name = name.replace(f"{option}={_grid_size(row)}", f"{option}=…")
    return name + (f", seed {row.seed}" if row.seed else "")


def _surrogate_error(row: Row) -> float:
    return 100 * abs(relative_gap(row.objective or 0.0, row.surrogate_objective or 0.0))


def _run_name(row: Row, rows: Sequence[Row]) -> str:
    seeds = {each.seed for each in rows}
    return row.method + (f", seed {row.seed}" if len(seeds) > 1 else "")


def _wrapped(name: str, width: int = 44) -> str:
    """A long name goes on several lines: cutting it could hide what tells two methods apart."""
    lines = textwrap.fill(printable(name), width).replace("$", r"\$")
    return f" {lines}" if lines.startswith("_") else lines


def _style(place: int, **more: Any) -> dict[str, Any]:
    return {"color": f"C{place % 10}", "linestyle": DASHES[place // 10 % len(DASHES)], **more}


def _legend_size(entries: int) -> tuple[float, float]:
    return WIDE[0], max(WIDE[1], 0.6 + 0.3 * entries)


def _axes(size: tuple[float, float]) -> Axes:
    return styled_axes(page_axes(size))


def _with_legend(ax: Axes) -> Axes:
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize="small")
    return ax
