"""Learns a column's bins from the training rows, their classes and their weights."""

import math
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.bin_options import EVERY
from exactlogit.data.binning.candidates import candidate_cuts
from exactlogit.data.binning.partition import Limits, best_partition
from exactlogit.data.encoding.bins import FEWEST_ROWS, Bins
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.sources import match_levels
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.cells import read_value
from exactlogit.data.reading.table import is_missing, subject
from exactlogit.errors import InputError

FEWEST_EXPECTED = 5  # of the rarer class, for a level's own event rate to mean anything
FEWEST_QUANTILES, MOST_QUANTILES = 20, 100


def as_rows(weights: Floats, sampling: Floats | None, y: Bools) -> Floats:
    """The weights, scaled so that each class sums to the rows that were observed of it.

    That leaves every weight of evidence as it is, and tells how much it rests on.
    """
    counts = weights if sampling is None else weights / sampling
    observed = np.bincount(y, counts) / min(counts.mean(), 1)  # counts may have been made shares
    return weights * (observed / np.bincount(y, weights))[y.astype(int)]


class BinLearner:
    """Adds bins to a reader, for columns that it can read already."""

    def __init__(
        self, reader: ColumnReader, y: Bools, weights: Floats, options: DataOptions
    ) -> None:
        self.reader, self.y, self.weights, self.options = reader, y, weights, options
        self.takes_gaps = options.missing == "indicator"
        fewest = max(options.min_bin_share * self.weights.sum(), FEWEST_ROWS)
        self.limits = Limits(options.max_bins, fewest)
        fine_enough = round(1 / max(options.min_bin_share, 1 / MOST_QUANTILES))
        self.quantiles = max(FEWEST_QUANTILES, fine_enough, options.max_bins)

    def learn(self, name: str, categorical: bool) -> Bins:
        present = ~(is_missing(self.reader.table.columns[name]) & self.takes_gaps)
        bins = self._groups(name, present) if categorical else self._ranges(name, present)
        bins = self.reader.bins[name] = replace(bins, takes_gaps=self.takes_gaps)
        non_events, events = self._tally(self.reader.bin_of(name), slice(None), len(bins)).T
        bins = replace(bins, events=tuple(events.tolist()), non_events=tuple(non_events.tolist()))
        self.reader.bins[name] = bins
        return bins

    def _ranges(self, name: str, present: Bools) -> Bins:
        special = self._special_numbers(name)
        if (fixed := dict(self.options.cuts).get(name)) is not None:
            return Bins(name, fixed, special)
        numbers = self.reader.values(("column", name))
        ordinary = present & ~np.isin(numbers, special)
        values, places = np.unique(numbers[ordinary], return_inverse=True)
        if len(values) < 2:
            return Bins(name, (), special)
        tally = self._tally(places, ordinary, len(values))
        cuts = candidate_cuts(values, tally.sum(axis=1), self.quantiles)
        cells = np.add.reduceat(tally, np.append(0, np.searchsorted(values, cuts)))
        starts = best_partition(cells, self.options.trend_of(name), self.limits)
        return Bins(name, tuple(cuts[starts[1:] - 1].tolist()), special)

    def _special_numbers(self, name: str) -> tuple[float, ...]:
        own = self.options.special_of(name)
        if odd := [code for code in own if read_value(code) is None]:
            raise InputError(
                f"{subject(name)} holds numbers, so {odd[0]!r} cannot be one of its special "
                "codes. List a text that stands for no value in the option `missing_marks`."
            )
        codes = map(read_value, [*own, *self.options.special_of(EVERY)])
        numbers = {float(code) for code in codes if code is not None}
        return tuple(sorted(filter(math.isfinite, numbers)))

    def _groups(self, name: str, present: Bools) -> Bins:
        """In the order of their event rates, the best groups of levels are runs of neighbours."""
        for option in ("cuts", "trend"):
            if name in dict(getattr(self.options, option)):
                raise InputError(
                    f"{subject(name)} holds categories, and the option `{option}` is for numbers."
                )
        levels = self.reader.categories[name].levels
        tally = self._tally(self.reader.codes(name)[present], present, len(levels))
        codes = [*self.options.special_of(name), *self.options.special_of(EVERY)]
        special = sorted({place for place in match_levels(codes, levels) if place is not None})
        cells = self._level_cells(tally, special)
        groups = [[place] for place in special]
        if cells:
            totals = np.array([tally[cell].sum(axis=0) for cell in cells])
            starts = best_partition(totals, "up", self.limits).tolist()
            runs = zip(starts, [*starts[1:], len(cells)], strict=True)
            groups[:0] = [sorted(j for cell in cells[a:b] for j in cell) for a, b in runs]
        return Bins(name, groups=tuple(tuple(levels[j] for j in g) for g in groups) or (levels,))

    def _level_cells(self, tally: Floats, special: list[int]) -> list[list[int]]:
        """Each common level, and the rare ones as one, by rising event rate."""
        rows, rate = tally.sum(axis=1), np.average(self.y, weights=self.weights)
        common = min(FEWEST_EXPECTED / min(rate, 1 - rate), self.limits.fewest_rows)
        ordinary = [j for j in np.flatnonzero(rows).tolist() if j not in special]
        cells = [[j] for j in ordinary if rows[j] >= common]
        cells += filter(None, [[j for j in ordinary if rows[j] < common]])
        return sorted(cells, key=lambda cell: tally[cell, 1].sum() / rows[cell].sum())

    def _tally(self, places: Ints, rows: Bools | slice, size: int) -> Floats:
        """For each place, the weight of the non-events and of the events among these rows."""
        counts = np.bincount(2 * places + self.y[rows], self.weights[rows], 2 * size)
        return counts.astype(float).reshape(size, 2)
