"""Keeps strongly correlated variables out of one model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError
from exactlogit.problem.rules.arguments import as_number
from exactlogit.problem.rules.base import Row, Rule
from exactlogit.problem.rules.wording import number

ROUNDING = 1e-12  # correlations this close are equal
COLUMNS_AT_ONCE = 512

# The check for conflicts and the model both ask for the cliques.
_known_cliques: WeakKeyDictionary[Dataset, dict[object, list[list[int]]]] = WeakKeyDictionary()


@dataclass(frozen=True, init=False)
class MaxCorrelation(Rule):
    """No two selected numeric variables have an absolute weighted correlation above `limit`.

    A constant column correlates with nothing.
    """

    limit: float

    def __init__(self, limit: float) -> None:
        vars(self).update(limit=as_number(limit, "max_correlation", least=0))
        if self.limit > 1:
            raise InputError(f"max_correlation must be at most 1, not {limit!r}.")

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        return (Row(dict.fromkeys(clique, 1.0), upper=1) for clique in self._cliques(dataset))

    def split(self, dataset: Dataset) -> Sequence[Rule]:
        return [_Clique(dataset, clique, self.limit) for clique in self._cliques(dataset)]

    def _cliques(self, dataset: Dataset) -> list[list[int]]:
        numeric = tuple(v for v, variable in enumerate(dataset.variables) if variable.numeric)
        return correlated_cliques(dataset, numeric, self.limit)

    def __str__(self) -> str:
        return f"no two variables have a correlation above max_correlation={number(self.limit)}"


@dataclass(frozen=True)
class _Clique(Rule):
    """Variables of which every two are too strongly correlated."""

    dataset: Dataset
    members: list[int]
    limit: float

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row(dict.fromkeys(self.members, 1.0), upper=1)

    def split(self, dataset: Dataset) -> Sequence[Rule]:
        """Every pair lies within two of three thirds, so a huge clique never lists its pairs."""
        if len(self.members) == 2:
            return ()
        thirds = [self.members[start::3] for start in range(3)]
        return [_Clique(dataset, sorted(a + b), self.limit) for a, b in combinations(thirds, 2)]

    def __str__(self) -> str:
        """Speaks of one pair, since a conflict names only parts that split no further."""
        data, pair = self.dataset, self.members[:2]
        first, second = unit_columns(data, data.starts[pair].tolist()).T
        correlation = float(first @ second)
        roundings = (round(correlation, digits) for digits in range(2, 13))
        shown = next((r for r in roundings if abs(r) > self.limit), correlation)
        return (
            f"{data.names[pair[0]]!r} and {data.names[pair[1]]!r} cannot both enter: their "
            f"correlation ({number(shown)}) is {'above' if shown > 0 else 'stronger than'} "
            f"max_correlation={number(self.limit)}"
        )


def correlated_cliques(data: Dataset, variables: tuple[int, ...], limit: float) -> list[list[int]]:
    """Sets that hold every pair of these variables whose first columns correlate above `limit`."""
    known, key = _known_cliques.setdefault(data, {}), (variables, limit)
    if key not in known:
        graph = _correlated(unit_columns(data, data.starts[list(variables)].tolist()), limit)
        known[key] = [[variables[j] for j in clique] for clique in _clique_cover(graph)]
    return known[key]


def unit_columns(dataset: Dataset, columns: Sequence[int]) -> Floats:
    """Columns whose inner products are weighted correlations. A constant one becomes zeros."""
    shares = dataset.weights / dataset.weights.sum()
    x = dataset.x[:, np.array(columns, np.int64)].astype(float, copy=False)
    x -= x[0].copy()  # unlike a rounded mean, this leaves exact zeros in a constant column
    x /= _or_one(np.maximum(x.max(axis=0), -x.min(axis=0)))  # squares cannot overflow or vanish
    x -= shares @ x
    x *= np.sqrt(shares)[:, None]
    x /= _or_one(np.sqrt(np.einsum("ij,ij->j", x, x)))
    return x


def _or_one(sizes: Floats) -> Floats:
    return np.where(sizes > 0, sizes, 1.0)


def _correlated(units: Floats, limit: float) -> list[int]:
    """For each column, the later ones that it correlates with, as the bits of an integer."""
    graph = []
    for start in range(0, units.shape[1], COLUMNS_AT_ONCE):
        correlations = units[:, start : start + COLUMNS_AT_ONCE].T @ units[:, start:]
        edges = np.triu(np.abs(correlations) > limit + ROUNDING, 1)
        for bits in np.packbits(edges, axis=1, bitorder="little"):
            graph.append(int.from_bytes(bits.tobytes(), "little") << start)
    return graph


def _clique_cover(graph: list[int]) -> Iterator[list[int]]:
    """Cliques that hold every edge. One row for a clique is shorter and tighter than its pairs."""
    uncovered = graph.copy()
    for first in range(len(graph)):
        while uncovered[first]:
            clique = _grown(first, graph, uncovered)
            others = ~sum(1 << member for member in clique)
            for member in clique:
                uncovered[member] &= others
            yield clique


def _grown(first: int, graph: list[int], uncovered: list[int]) -> list[int]:
    """A clique in which each further member covers an edge that no earlier clique did."""
    clique, common, useful = [first], graph[first], uncovered[first]
    while choices := common & useful:
        member = (choices & -choices).bit_length() - 1
        clique.append(member)
        common &= graph[member]
        useful |= uncovered[member]
    return clique
