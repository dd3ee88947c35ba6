"""Tables of texts, and how they are laid out in a terminal."""

import textwrap
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from exactlogit.runtime.outputs import printable

WIDTH = 96


class Grid(NamedTuple):
    """A table of texts. The columns in `text` hold words, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    text: tuple[int, ...] = (0,)


class Section(NamedTuple):
    title: str
    grid: Grid
    remarks: list[str]


def framed(warnings: Iterable[str], body: str, notes: Iterable[str]) -> str:
    parts = [remarks("Warning: ", warnings), body, remarks("Note: ", notes)]
    return "\n\n".join(filter(None, parts))


def section_text(section: Section | None) -> str:
    if section is None:
        return ""
    lines = [printable(section.title), grid_text(section.grid), remarks("  ", section.remarks)]
    return "\n".join(filter(None, lines))


def grid_text(grid: Grid) -> str:
    return aligned([grid.header, *grid.rows] if any(grid.header) else grid.rows, grid.text)


def facts_text(facts: Mapping[str, str]) -> str:
    return aligned(list(facts.items()), text=(0, 1))


def remarks(lead: str, texts: Iterable[str]) -> str:
    return "\n".join(_wrapped(text, lead) for text in texts)


def aligned(rows: Sequence[Sequence[str]], text: Container[int] = (0,)) -> str:
    """An indented table. The columns in `text` are set to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - _width(cell))
        return "  " + (cell + room if column in text else room + cell)

    return "\n".join("".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells)


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def _width(text: str) -> int:
    """Terminal cells, of which East Asian scripts take two a character."""
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
