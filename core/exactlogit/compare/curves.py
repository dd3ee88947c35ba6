"""Draws a curve for each method: a few on one pair of axes, and many on a panel each."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.report.figures import BLUE, as_plain_text, figure_of, page_axes, styled_axes
from exactlogit.runtime.outputs import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, HEIGHT, PANEL_HEIGHT = 9.6, 3.8, 1.45  # inches
PANELS_ACROSS = 4
# Okabe and Ito's colours, which survive colour blindness. The dashes survive a grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7a828c")
DASHES = ("-", "--", "-.", ":")
OTHERS = "#d0d5db"

Draw = Callable[..., None]  # takes axes, a curve's name, and the style of its line


def plot_curves(
    curves: Mapping[str, Floats],
    labels: tuple[str, str],
    frame: Callable[[Axes], object],
    mark_ends: bool = False,
    tags: Mapping[str, Sequence[str]] | None = None,
) -> Figure:
    """A curve has a row for each point. It is a staircase, unless `tags` label its points."""
    shape: dict[str, Any] = {"marker": "o"} if tags else {"drawstyle": "steps-post"}
    shape |= {"marker": "o", "markevery": [-1]} if mark_ends else {}

    def draw(ax: Axes, name: str, **style: Any) -> None:
        ax.plot(*curves[name].T, markersize=4, **shape, **style)
        if tags and "label" in style:
            for tag, (x, y) in zip(tags[name], curves[name], strict=True):
                ax.annotate(tag, (x, y), xytext=(4, 4), textcoords="offset points", size="small")

    figure = (_together if len(curves) <= len(COLOURS) else _apart)(list(curves), draw, labels)
    for ax in figure.axes:
        frame(ax)
    return figure


def new_axes(size: tuple[float, float]) -> Axes:
    return styled_axes(page_axes(size))


def wrapped(name: str, width: int) -> str:
    """A long name goes on several lines: cutting it could hide what tells two methods apart."""
    return as_plain_text(textwrap.fill(printable(name), width))


def _together(names: Sequence[str], draw: Draw, labels: tuple[str, str]) -> Figure:
    """Later lines are thinner, so that those that coincide all stay visible."""
    ax, widths = new_axes((WIDTH, HEIGHT)), np.linspace(3.2, 1.4, len(names))
    for place, name in enumerate(names):
        style = {"color": COLOURS[place], "linestyle": DASHES[place % len(DASHES)]}
        draw(ax, name, label=wrapped(name, 44), linewidth=widths[place], **style)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.legend(
        frameon=False, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize="small", handlelength=4
    )
    return figure_of(ax)


def _apart(names: Sequence[str], draw: Draw, labels: tuple[str, str]) -> Figure:
    """Each panel picks out one curve against all the others."""
    titles, down = [wrapped(name, 32) for name in names], -(-len(names) // PANELS_ACROSS)
    pitch = PANEL_HEIGHT + 0.15 * max(title.count("\n") for title in titles)
    figure = figure_of(page_axes((WIDTH, 0.5 + pitch * down)))
    figure.clear()
    for place, (name, title) in enumerate(zip(names, titles, strict=True)):
        ax = styled_axes(figure.add_subplot(down, PANELS_ACROSS, place + 1))
        for other in names:
            draw(ax, other, color=OTHERS, linewidth=0.8)
        draw(ax, name, label=title, color=BLUE, linewidth=2.2)
        ax.grid(False)
        ax.set_title(title, fontsize="small", loc="left")
        ax.tick_params(
            labelsize="small",
            labelleft=place % PANELS_ACROSS == 0,
            labelbottom=place + PANELS_ACROSS >= len(names),
        )
    figure.supxlabel(labels[0], fontsize="medium")
    figure.supylabel(labels[1], fontsize="medium")
    return figure
