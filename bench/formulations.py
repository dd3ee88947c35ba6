"""Runs studies/formulations.toml, and rewrites its two tables and its profile in the manual.

Usage: python bench/formulations.py FOLDER_OF_TABLES [FOLDER_FOR_RUNS]
"""

import re
import shutil
import sys
from pathlib import Path

from exactlogit.compare import run_study
from exactlogit.compare.tables import BY_METHOD, grid

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "guide" / "study.md"


def markdown(header, rows):
    lines = [f"| {' | '.join(cells)} |\n" for cells in (header, *rows)]
    return "".join([lines[0], "|---|" + "--:|" * (len(header) - 1) + "\n", *lines[1:]])


def seconds_table(study):
    """CPU seconds, or the gap that a run had left at its limit."""
    cells = {}
    for line in study.by_problem():
        shown = (
            f"{line.median_seconds:.{2 + (line.median_seconds < 0.1)}f}"
            if line.solved
            else f"({line.median_gap:.1%})"
        )
        cells.setdefault(line.problem, []).append(shown)
    methods = [line.method.removesuffix(" on scip") for line in study.by_method()]
    return markdown(["problem", *methods], [[problem, *row] for problem, row in cells.items()])


def main(tables, out="study"):
    study = run_study(HERE / "studies" / "formulations.toml", data_folder=tables, out=out)
    if study.missing:
        sys.exit("The study was interrupted. Run it again to finish.")
    fresh = [markdown(*grid(study.by_method(), BY_METHOD)[:2]), seconds_table(study)]
    page = re.sub(
        r"^\| (method|problem) \|.*\n(\|.*\n)*",
        lambda _: fresh.pop(0),
        PAGE.read_text("utf-8"),
        flags=re.M,
    )
    PAGE.write_text(page, "utf-8")
    shutil.copy(
        study.folder / "for-paper" / "time-profile.svg", PAGE.with_name("study-profile.svg")
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
