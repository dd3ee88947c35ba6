"""Compares formulations, back ends and baselines on the same problems, under the same limits.

Options and sources give a plan of jobs. Each job is measured in a process of its own, its row is
saved, and the rows become a table and a report.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactlogit.compare.options import StudyOptions, read_study
from exactlogit.compare.row import Clock
from exactlogit.errors import InputError
from exactlogit.runtime.memory import memory_errors_explained

if TYPE_CHECKING:
    from exactlogit.compare.comparison import Comparison

__all__ = ["StudyOptions", "compare", "load_study", "run_files", "run_study"]


def compare(X: Any = None, y: Any = None, **options: Any) -> "Comparison":
    """Run every combination of the options' values on a table, and save the rows in `out`.

    `X` and `y` are as for `select`. The keywords are the keys of a study file, so `data` may list
    several tables instead.
    """
    table = {name: value for name, value in (("file", X), ("target", y)) if value is not None}
    return _run(table | options, {}, [])


def run_study(path: str | os.PathLike[str], **options: Any) -> "Comparison":
    """Run a TOML study. The keywords replace its top-level keys."""
    return _run(read_study(Path(path)), options, [path])


def load_study(folder: str | os.PathLike[str], clock: Clock = "wall") -> "Comparison":
    """The latest study in a folder. Nothing is run or written, and no table is needed."""
    from exactlogit.compare.comparison import Comparison, with_distances
    from exactlogit.compare.folder import Folder

    saved, clock = Folder(Path(folder)), StudyOptions.parse({"clock": clock}).clock
    rows = with_distances(saved.rows())
    if any(row.seconds is not None and row.seconds_on(clock) is None for row in rows):
        raise InputError("This study has no CPU times. Use the wall clock, or run it again.")
    return Comparison(rows, saved.path, len(rows), 0, clock)


def run_files(files: Sequence[Path], options: dict[str, Any], config: Path | None) -> "Comparison":
    """What the command runs: tables or one study, with options that may come from `config`."""
    if not any(file.suffix.lower() == ".toml" for file in files):
        return _run(options | {"data": [{"file": file} for file in files]}, {}, [config])
    if len(files) > 1:
        raise InputError("A study names its own tables. Give it alone.")
    return _run(read_study(files[0]), options, [config, *files])


def _run(given: Mapping[str, Any], overrides: Mapping[str, Any], inputs: list[Any]) -> "Comparison":
    from exactlogit.compare.runner import run

    with memory_errors_explained():
        return run(given, overrides, inputs)
