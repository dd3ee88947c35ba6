"""Gives a modelling library's object a component for each block of columns: `beta`, `z`, ..."""

from collections.abc import Hashable, Iterator
from itertools import product
from keyword import iskeyword

from exactlogit.plugin import Model

RESERVED = ("columns", "objective", "rows", "sos1", "sos2")  # added after the columns


def components(model: Model, loaded: object) -> Iterator[tuple[str, dict[Hashable, int]]]:
    """A name that is free on `loaded`, and the position of each column by its label or index."""
    unnamed = set(range(model.n_columns))
    for name, block in model.columns.items():
        span = range(model.n_columns)[block.span]
        indices = range(len(span)) if len(block.shape) < 2 else product(*map(range, block.shape))
        keys = block.labels if len(set(block.labels)) == len(span) else indices
        unnamed.difference_update(span)
        yield _free(name, loaded), dict(zip(keys, span, strict=True))
    if unnamed:
        yield _free("column", loaded), {position: position for position in sorted(unnamed)}


def _free(name: str, loaded: object) -> str:
    while iskeyword(name) or name in RESERVED or hasattr(loaded, name):
        name += "_"
    return name
