"""Files for a paper: the summaries as CSV and LaTeX, and a file for each figure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from exactlogit.compare import tables
from exactlogit.compare.comparison import Comparison
from exactlogit.compare.figures import Figures
from exactlogit.compare.identity import digest
from exactlogit.compare.summary import Summary
from exactlogit.deploy.sheet import to_csv
from exactlogit.report.figures import rendered
from exactlogit.report.layout import Grid
from exactlogit.runtime.outputs import printable, write_bytes, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LONGEST_STEM = 80
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # a line break would read these
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
FOR_PRINT = {"pdf.fonttype": 42}  # publishers refuse the Type 3 fonts that matplotlib would embed


def write_for_paper(
    folder: Path, comparison: Comparison, figures: Figures | None, kind: str
) -> None:
    """`kind` is the figures' format, or "none"."""
    if not comparison.rows:
        return
    folder.mkdir(exist_ok=True)
    rows = comparison.rows
    method = [tables.limits_of(rows), tables.aids_of(rows), tables.clock_of(comparison.clock)]
    _write_table(folder / "by-method", comparison.by_method(), tables.BY_METHOD, method)
    _write_table(folder / "by-problem", comparison.by_problem(), tables.BY_PROBLEM, method)
    for stem, figure in _stems(figures) if figures and kind != "none" else ():
        write_bytes(folder / f"{stem}.{kind}", rendered(figure, kind, FOR_PRINT))


def as_latex(grid: Grid, comments: Sequence[str] = ()) -> str:
    """A `tabular` with the rules of booktabs."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(printable(cell).translate(_LATEX) for cell in cells) + r" \\"

    alignment = "".join("l" if place in grid.text else "r" for place in range(len(grid.header)))
    lines = [
        *(f"% {printable(comment)}" for comment in comments),
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", line(grid.header), r"\midrule", *map(line, grid.rows), r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _write_table(
    stem: Path, lines: Sequence[Summary], columns: Sequence[tables.Column], method: Sequence[str]
) -> None:
    fields = [column.field for column in columns]
    cells = ([getattr(line, field) for field in fields] for line in lines)
    write_text(stem.with_suffix(".csv"), to_csv([fields, *cells]))
    write_text(stem.with_suffix(".tex"), as_latex(tables.grid(lines, columns), method))


def _stems(figures: Figures) -> Iterator[tuple[str, Figure]]:
    """A digest keeps apart problems that differ only in what a file's name cannot hold."""
    yield from figures.of_study.items()
    taken = set()
    for problem, drawn in figures.of_problem.items():
        words = "-".join(re.findall("[a-z0-9]+", problem.lower()))[:LONGEST_STEM]
        words = f"{words}-{digest(problem)}" if words in taken else words
        taken.add(words)
        yield from ((f"{name}-{words}", figure) for name, figure in drawn.items())
