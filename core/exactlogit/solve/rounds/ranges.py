"""Ranges of sizes, and the relaxation of a problem on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactlogit.data.dataset import Dataset
from exactlogit.numerics import Fitter
from exactlogit.problem.criteria import Line
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Row, Rule


class Range(NamedTuple):
    """The subsets of these sizes. Without a surcharge there is one range, of every subset."""

    bound: float  # on those that are not found yet
    low: int = 0
    high: int = 0

    def halves(self, size: int) -> list["Range"]:
        last = min(size, self.high - 1)
        return [self._replace(high=last), self._replace(low=last + 1)]


@dataclass(frozen=True, eq=False)
class _Rows(Rule):
    rows: Sequence[Row]

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        return iter(self.rows)

    def __str__(self) -> str:
        return "the subset is of the size in question, and is none that was judged before"


def first_ranges(problem: Problem, near: int, fitter: Fitter) -> list[Range]:
    """The first holds the size `near`. A chord is close only on a short range, so these double."""
    if (surcharge := problem.surcharge) is None:
        return [Range(problem.penalty)]
    largest = min(surcharge.largest, int(np.sort(surcharge.sizes)[::-1][: problem.k].sum()))
    ends = [-1, largest if surcharge.convex else min(near, largest)]
    while ends[-1] < largest:
        ends.append(min(2 * ends[-1] + 2, largest))
    least = problem.penalty * np.arange(1, surcharge.largest + 2) + surcharge.by_size
    least += problem.multiplier * _least_loss(problem, fitter) if len(ends) > 2 else 0.0
    return [Range(float(least[a + 1 : b + 1].min()), a + 1, b) for a, b in pairwise(ends)]


def _least_loss(problem: Problem, fitter: Fitter) -> float:
    """No subset fits better than all the columns do. Too many would separate the rows."""
    columns, rows = len(problem.design.columns), problem.design.n_rows
    return max(fitter.fit(np.ones(columns, bool)).bound, 0.0) if 2 * columns < rows else 0.0


def relaxation(problem: Problem, sizes: Range, near: int, cuts: Sequence[Row]) -> Problem:
    """With a linear penalty, and with only the rows that the rules on the fit imply."""
    line, rows = Line(), list(cuts)
    if surcharge := problem.surcharge:
        line = surcharge.under(sizes.low, sizes.high, near, least_slope=-problem.penalty)
        each = dict(enumerate(surcharge.sizes.astype(float).tolist()))
        rows += [Row(each, lower=sizes.low)] * (sizes.low > 0)
        rows += [Row(each, upper=sizes.high)] * int(sizes.high < surcharge.sizes.sum())
    return problem.varied(line=line, rules=(*problem.rules, *([_Rows(rows)] if rows else [])))
