"""Reaches matplotlib, which is optional, and keeps users' text from being read as markup."""

from __future__ import annotations

import base64
import io
import warnings
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from exactlogit.errors import InputError
from exactlogit.runtime.installing import install_command
from exactlogit.runtime.outputs import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIZE = (5.2, 3.7)  # inches: two of these fit side by side on a page
LONGEST_LABEL = 40
BLUE, ORANGE, GREY = "#1f5fa8", "#c8600f", "#7a828c"
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None, "Creator": None}}


def require_matplotlib() -> None:
    """Cheap enough to call before a long search, for it imports nothing."""
    if find_spec("matplotlib") is None:
        command = install_command("matplotlib")
        raise InputError(f"Plots and reports need matplotlib. Install it with: {command}")


def page_axes(size: tuple[float, float] = SIZE) -> Axes:
    """Axes for `embedded`. They stay out of pyplot, so they open no window and need no closing."""
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained").add_subplot()


def styled_axes(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    """The axes that a plot function was given, or else new ones that pyplot can show."""
    if ax is None:
        require_matplotlib()
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e6e9ed")
    ax.set_axisbelow(True)
    return ax


def label(text: object) -> str:
    """A user's text for a plot, cut short in the middle if it is long."""
    shown = printable(str(text))
    if len(shown) > LONGEST_LABEL:
        half = LONGEST_LABEL // 2
        shown = f"{shown[: half - 1]}…{shown[-half:]}"
    return as_plain_text(shown)


def as_plain_text(text: str) -> str:
    """Matplotlib reads a formula between dollar signs, and hides a label with a leading `_`."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def rendered(figure: Figure, kind: str, style: Any) -> bytes:
    """A file in the format `kind`, which is the same on every run. `style` holds rcParams."""
    from matplotlib import rc_context

    content = io.BytesIO()
    with warnings.catch_warnings(), rc_context({"svg.hashsalt": "exactlogit", **style}):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(content, format=kind, dpi=150, metadata=_UNDATED.get(kind))
    return content.getvalue()


def embedded(ax: Axes) -> str:
    """The axes' figure as an SVG data URI. In an <img>, it can neither run nor fetch anything."""
    # Text stays text, so the browser's fonts draw any script that matplotlib's lack.
    svg = rendered(figure_of(ax), "svg", {"svg.fonttype": "none"})
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
