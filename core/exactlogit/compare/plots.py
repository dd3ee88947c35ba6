"""The figures of a comparison. Each function gives a new one, or None if it has nothing to show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.compare.curves import new_axes, plot_curves, wrapped
from exactlogit.compare.row import Clock, Row, grouped
from exactlogit.compare.summary import median_runs, objective_excesses, time_ratios
from exactlogit.plugins.piecewise import curve
from exactlogit.report.figures import BLUE, GREY, ORANGE, SIZE, figure_of, label
from exactlogit.solve.verify import PROOF_TOLERANCE, relative_gap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SMALLEST_GAP = 1e-6  # below this a plot would show only rounding
MOST_FEATURES = 60
GRID_OPTIONS = ("knots", "tangents")


def time_profile(rows: Sequence[Row], clock: Clock = "wall") -> Figure | None:
    """Dolan and Moré's profile of each method's median time on each problem."""
    seconds = "CPU time" if clock == "cpu" else "time"
    labels = f"{seconds}, as a multiple of the quickest", "share of problems solved"
    return _profile(time_ratios(rows, clock), labels, logarithmic=True)


def quality_profile(rows: Sequence[Row]) -> Figure | None:
    """The same for the true objective of the subset that each method chose itself."""
    labels = "objective above the best found (%)", "share of problems within that"
    return _profile(objective_excesses(rows), labels, logarithmic=False)


def gap_over_time(rows: Sequence[Row]) -> Figure | None:
    """For the rows of one problem: the gap in each method's median run."""
    gaps = {row.method: points for row in median_runs(rows) if len(points := _gaps(row))}
    if not any(points[:, 1].max() > 100 * SMALLEST_GAP for points in gaps.values()):
        return None
    end = 1.04 * max(points[-1, 0] for points in gaps.values())
    labels = "seconds", "gap of the model solved (%)"
    return plot_curves(gaps, labels, lambda ax: ax.set_xlim(0, end), mark_ends=True)


def accuracy_against_time(rows: Sequence[Row]) -> Figure | None:
    """For one problem: how far a solved surrogate is from its refit, as its grid grows."""
    solved = [r for r in median_runs(rows) if r.surrogate_status == "solved" and _grid_size(r)]
    families = grouped(sorted(solved, key=_grid_size), _family)
    families = {name: runs for name, runs in families.items() if len(runs) > 1}
    if not families:
        return None
    return plot_curves(
        {
            name: np.array([(row.seconds, _surrogate_error(row)) for row in runs])
            for name, runs in families.items()
        },
        ("seconds", "surrogate's error (% of the refit)"),
        lambda ax: ax.margins(0.12),
        tags={name: [str(_grid_size(row)) for row in runs] for name, runs in families.items()},
    )


def chosen_features(rows: Sequence[Row]) -> Figure | None:
    """For one problem: a line for each subset that a method chose. Blue ones match the best."""
    runs = _distinct_choices(rows)
    ranked = sorted(runs.values(), key=lambda row: row.chosen_behind_best or 0.0)
    names = list(dict.fromkeys(name for row in ranked for name in row.chosen or ()))[:MOST_FEATURES]
    if not names:
        return None
    ticks, labels = [wrapped(name, 60) for name in runs], [label(name) for name in names]
    pitch = 0.1 + 0.17 * max(1 + tick.count("\n") for tick in ticks)
    width = 0.6 + 0.085 * min(max(map(len, ticks)), 60) + 0.28 * len(names)
    ax = new_axes((width, 0.4 + 0.085 * max(map(len, labels)) + pitch * len(runs)))
    for place, row in enumerate(runs.values()):
        columns = [names.index(name) for name in row.chosen or () if name in names]
        colour = BLUE if (row.chosen_behind_best or 0.0) <= PROOF_TOLERANCE else ORANGE
        ax.plot(columns, [place] * len(columns), "s", markersize=9, color=colour)
    ax.set_xticks(range(len(names)), labels, rotation=90)
    ax.set_yticks(range(len(runs)), ticks)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(runs) - 0.5, -0.5))
    return figure_of(ax)


def loss_with_tangents(count: int = 5) -> Figure:
    ax, points = _loss_axes(), curve.greedy_tangents(count)
    margins = np.array(ax.get_xlim())
    for slope in curve.miss(points):
        height = curve.tangent_height(slope)
        ax.plot(margins, height - slope * margins, color=GREY, linewidth=0.6)
    knots, values = curve.tangent_crossings(points[:-1], points[1:])
    envelope = np.r_[margins[0], knots, margins[1]], np.r_[-margins[0], values, 0]
    ax.plot(*envelope, color=ORANGE, label=f"the highest of {count} tangents")
    ax.legend(frameon=False)
    return figure_of(ax)


def loss_with_chords(count: int = 5) -> Figure:
    ax = _loss_axes()
    knots = np.linspace(*ax.get_xlim(), count)
    ax.plot(knots, curve.row_loss(knots), "o-", color=ORANGE, label=f"chords on {count} knots")
    ax.legend(frameon=False)
    return figure_of(ax)


def _loss_axes() -> Axes:
    ax, margins = new_axes(SIZE), np.linspace(-5, 5, 201)
    ax.plot(margins, curve.row_loss(margins), color=BLUE, label="log(1 + exp(-m))")
    ax.set(xlabel="margin m", ylabel="a row's loss", xlim=(-5, 5), ylim=(-0.3, 5.2))
    return ax


def _profile(costs: dict[str, Floats], labels: tuple[str, str], logarithmic: bool) -> Figure | None:
    """For each method, the share of the problems whose cost is at most x."""
    finite = [value for values in costs.values() for value in values if value < np.inf]
    if len(costs) < 2 or not finite:
        return None
    least = float(logarithmic)
    end = max((1.5 if logarithmic else 1.1) * max(finite), least + 1)

    def shares(values: Floats) -> Floats:
        steps = np.r_[least, np.sort(values[values < np.inf]), end]
        return np.column_stack([steps, (values <= steps[:, None]).mean(axis=1)])

    def frame(ax: Axes) -> None:
        if logarithmic:
            ax.set_xscale("log", base=10 if end > 128 else 2)
            ax.xaxis.set_major_formatter("{x:,g}")
            ax.minorticks_off()
        ax.set(xlim=(least, end), ylim=(-0.04, 1.04))

    return plot_curves({method: shares(values) for method, values in costs.items()}, labels, frame)


def _distinct_choices(rows: Sequence[Row]) -> dict[str, Row]:
    """A run for each subset of each method, under a name that counts its seeds if they differ."""
    runs = {}
    for method, seeds in grouped(rows, lambda row: row.method).items():
        subsets = grouped([row for row in seeds if row.chosen is not None], lambda r: str(r.chosen))
        for same in subsets.values():
            which = ", ".join(str(row.seed) for row in same)
            runs[method if len(same) == len(seeds) else f"{method}, seed {which}"] = same[0]
    return runs


def _gaps(row: Row) -> Floats:
    """Seconds and percentages. With no model or no bound yet, the gap is whole."""
    points = [
        (seconds, 1.0 if objective is None or bound is None else relative_gap(objective, bound))
        for seconds, objective, bound in row.surrogate_history or row.history
    ]
    return np.array(points, float).reshape(-1, 2).clip(0, [np.inf, 1]) * [1, 100]


def _grid_size(row: Row) -> int:
    size = next((row.options[name] for name in GRID_OPTIONS if name in row.options), 0)
    return size if isinstance(size, int) else 0


def _family(row: Row) -> str:
    """The name shared by runs that differ only in the size of their grid."""
    name = row.method
    for option in GRID_OPTIONS:
        name = name.replace(f"{option}={_grid_size(row)}", f"{option}=…")
    return name


def _surrogate_error(row: Row) -> float:
    refit = row.own_objective or row.objective or 0.0
    return 100 * abs(relative_gap(refit, row.surrogate_objective or 0.0))
