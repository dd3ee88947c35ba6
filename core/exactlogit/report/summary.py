"""A result as plain text."""

import textwrap
import unicodedata
from collections.abc import Container, Iterable, Sequence

from exactlogit.analysis.fitted import FittedModel
from exactlogit.report import content
from exactlogit.report.content import Section
from exactlogit.runtime.outputs import printable

WIDTH = 96


def summarise(result: FittedModel, firth: bool = False) -> str:
    parts = [
        remarks("Warning: ", result.warnings),
        f"{content.goal(result)}\n{printable(content.event(result))}",
        _facts(content.proof_facts(result)),
        _section(content.coefficients(result)),
        _section(content.joint_tests(result)),
        "Fit on the training rows\n" + _facts(content.fit_facts(result)),
        _section(content.firth_refit(result) if firth else None),
        _section(content.runners_up(result)),
        remarks("Note: ", result.notes),
    ]
    return "\n\n".join(part for part in parts if part)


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


def _section(section: Section | None) -> str:
    if section is None:
        return ""
    table = aligned([section.grid.header, *section.grid.rows], section.grid.text)
    return "\n".join([section.title, table, *(_wrapped(text, "  ") for text in section.remarks)])


def _facts(facts: dict[str, str]) -> str:
    return aligned(list(facts.items()), text=(0, 1))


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
