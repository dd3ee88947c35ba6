"""Turns a study's description of a table into rows to fit and rows to test on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from exactlogit.api.splits import split_table
from exactlogit.compare.options import StudyOptions, alternatives, crossed
from exactlogit.data.dataset import Dataset
from exactlogit.data.examples import load_example
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.frames import as_table
from exactlogit.errors import InputError
from exactlogit.simulate import SimulationOptions

TEST_SEED_SHIFT = 2**32  # keeps a test sample apart from the samples of the other seeds
HOLDOUT_SEED = 0


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    train: Dataset
    test: Dataset | None


def name_of(entry: StudyOptions) -> str:
    if entry.name or entry.example:
        return str(entry.name or entry.example)
    if _is_path(entry.file):
        return Path(Path(entry.file).name.removesuffix(".gz")).stem
    return "data" if entry.simulate is None else "simulation"


def load(entry: StudyOptions) -> Iterator[Source]:
    """One source, or one for each combination of a simulation's arguments."""
    if sum(given is not None for given in (entry.file, entry.example, entry.simulate)) != 1:
        raise InputError("Name one table: a file, an example or a simulation. Or give a study.")
    if entry.test is not None and entry.holdout:
        raise InputError("Give a test table or a holdout, not both.")
    if entry.simulate is not None:
        yield from _simulated(entry, entry.simulate)
    elif entry.example is not None:
        yield _split(name_of(entry), load_example(entry.example), entry.target or "y", entry)
    elif entry.target is None and entry.formula is None:
        raise InputError("Name the column of labels with --target, or the key 'target'.")
    else:
        yield _split(name_of(entry), located(entry.file, entry), entry.target, entry)


def _simulated(entry: StudyOptions, arguments: dict[str, Any]) -> Iterator[Source]:
    axes = {name: alternatives(values) for name, values in arguments.items()}
    for given in crossed(axes):
        simulation = SimulationOptions.parse(given, kind="simulate option")
        varied = [f"{name}={value}" for name, value in given.items() if len(axes[name]) > 1]
        fresh = entry.test is None and entry.split is None and not entry.holdout
        tested = entry.model_copy(
            update={"test": simulation.table(TEST_SEED_SHIFT)} if fresh else {}
        )
        yield _split(" ".join([name_of(entry), *varied]), simulation.table(), "y", tested)


def _split(name: str, table: Any, target: Any, entry: StudyOptions) -> Source:
    if entry.split is not None or entry.group is not None:
        return _as_fit_would(name, table, target, entry)
    if entry.holdout:
        return _with_holdout(name, table, target, entry, entry.holdout)
    train = prepare(table, target, entry)
    if entry.test is None:
        return Source(name, train, None)
    X, y = entry.test if isinstance(entry.test, tuple) else (located(entry.test, entry), None)
    weights = entry.weights if isinstance(entry.weights, str) else None
    return Source(name, train, _test_rows(train, X, y, entry, weights))


def _as_fit_would(name: str, table: Any, target: Any, entry: StudyOptions) -> Source:
    options = entry.model_copy(update={"test": located(entry.test, entry), "seed": HOLDOUT_SEED})
    split = split_table(table, target, options, options)
    train = split.dataset()
    test = split.test_sample(train)
    return Source(name, train, test.data if test else None)


def _with_holdout(name: str, table: Any, target: Any, entry: StudyOptions, share: float) -> Source:
    """Weights of 0 hide the held-out rows, so that they teach the encoding nothing either."""
    if entry.weights is not None:
        raise InputError("A holdout cannot split rows that have weights. Give a test table.")
    n = len(as_table(table, entry))
    held = np.random.default_rng(HOLDOUT_SEED).permutation(n) < round(share * n)
    if held.all() or not held.any():
        raise InputError(f"A holdout of {share:g} leaves none of {n:,} rows on one side.")
    train = prepare(table, target, entry.model_copy(update={"weights": 1.0 * ~held}))
    return Source(name, train, _test_rows(train, table, target, entry, 1.0 * held))


def _test_rows(train: Dataset, X: Any, y: Any, entry: StudyOptions, weights: Any) -> Dataset:
    options = entry.model_copy(update={"weights": weights})
    try:
        return held_out(train, X, y, options)
    except InputError as error:
        raise InputError(f"The test table cannot be used. {error}") from None


def located(table: Any, entry: StudyOptions) -> Any:
    if _is_path(table) and entry.data_folder:
        return entry.data_folder / Path(table).expanduser()
    return table


def _is_path(table: Any) -> bool:
    return isinstance(table, str | os.PathLike)
