"""Compares formulations, back ends and baselines on the same problems, under the same limits.

Options and sources give a plan of jobs. Each job is measured in a process of its own, its row is
saved, and the rows become a table and a report.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exactlogit.compare.comparison import Comparison

__all__ = ["compare", "run_study"]


def compare(X: Any = None, y: Any = None, **options: Any) -> Comparison:
    """Run every combination of the options' values on a table, and save the rows in `out`.

    `X` and `y` are as for `select`. The keywords are the keys of a study file, so `data` may list
    several tables instead.
    """
    from exactlogit.compare.runner import run

    table = {name: value for name, value in (("file", X), ("target", y)) if value is not None}
    return run(table | options)


def run_study(path: str | os.PathLike[str], **options: Any) -> Comparison:
    """Run a TOML study. The keywords replace its top-level keys."""
    from exactlogit.compare.options import read_study
    from exactlogit.compare.runner import run

    return run(read_study(Path(path)), options)
