"""With a fixed scale, the range of each column's points, as a rule that the search's bounds use.

A selected column has at least one point. Once one sign is ruled out, its coefficient is therefore
bounded away from 0, and most subsets fall before their lattice is looked at.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.arrays import Bools, Floats
from exactlogit.data.dataset import Dataset
from exactlogit.integer_scores.enumeration import Best, Enumeration
from exactlogit.integer_scores.lattice import Lattice, point_ranges
from exactlogit.integer_scores.scorer import Scorer
from exactlogit.numerics import Fitter, LocalSearch
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import CoefficientBound, Row, Rule

MOST_COLUMNS, MOST_PRODUCTS = 100, 1e8  # beyond these, a fit on all the columns is dear and weak
FIRST_SCORES = 4  # of local search, which set the cutoff
CLEARANCE = 1e-3  # of the cutoff above the best of those
SLACK = 1e-9  # in points, so that rounding cannot set this rule against the user's own


@dataclass(frozen=True, eq=False)
class PointRanges(Rule):
    fewest: Floats
    most: Floats
    scale: float
    max_points: int

    @classmethod
    def of(
        cls, problem: Problem, max_points: int, scale: float, deadline: Deadline
    ) -> "PointRanges":
        """They hold for the best score, and not for every other."""
        fewest, most = point_ranges(problem, max_points, scale)
        no_positive, no_negative = _ruled_out(problem, max_points, scale, deadline)
        is_alone = np.diff(problem.dataset.starts)[problem.owner] == 1
        most = np.where(no_positive, np.minimum(most, 0), most)
        fewest = np.where(no_negative, np.maximum(fewest, 0), fewest)
        return cls(
            fewest + (is_alone & (fewest == 0)), most - (is_alone & (most == 0)), scale, max_points
        )

    def restrictions(self, dataset: Dataset) -> Iterator[Row | CoefficientBound]:
        is_empty = self.fewest > self.most
        for variable in np.flatnonzero(np.add.reduceat(is_empty, dataset.starts[:-1])).tolist():
            yield Row({variable: 1.0}, upper=0.0)
        for column in np.flatnonzero(~is_empty).tolist():
            ends = self.fewest[column] - SLACK, self.most[column] + SLACK
            yield CoefficientBound(column, *(self.scale * end for end in ends))

    def __str__(self) -> str:
        return f"each coefficient is {self.scale:g} times a whole number, up to {self.max_points}"


def _ruled_out(problem: Problem, max_points: int, scale: float, deadline: Deadline) -> Bools:
    """The columns that the best score gives no positive points, and those with no negative."""
    rows, columns = problem.dataset.x.shape
    if columns > MOST_COLUMNS or rows * columns**2 > MOST_PRODUCTS:
        return np.zeros((2, columns), bool)
    subsets = replace(problem.subsets, refinement=Scorer(problem, max_points, scale, 0))
    search = LocalSearch(subsets, Fitter(problem.design), lambda: not deadline.left)
    first = (found.objective for found in islice(search.from_scratch(), FIRST_SCORES))
    cutoff = min(first, default=np.inf) + CLEARANCE
    whole = Lattice.of(problem, np.arange(columns), max_points, scale)
    union = replace(whole, fewest=np.minimum(whole.fewest, 0), most=np.maximum(whole.most, 0))
    return Enumeration(union, Best(), cutoff, None).ruled_out_signs(lambda: not deadline.left)
