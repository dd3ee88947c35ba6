"""The bounds of recently pruned unions, which hold for any later union that lies within one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from exactlogit.numerics import SubsetProblem
from exactlogit.numerics.kernels import bundle, kernel
from exactlogit.plugin import Bools, Floats, Ints

REMEMBERED = 4096  # looking through these takes about a microsecond
WORD = 64


@bundle
class PrunedUnions(NamedTuple):
    lacks: NDArray[np.uint64]  # two words for each union, with a bit for each column outside it
    bound: Floats
    made: Ints

    @classmethod
    def of(cls, problem: SubsetProblem) -> PrunedUnions:
        """None are kept if a range leaves out 0: a bound then depends on what is surely in."""
        holds_zero = (problem.lower <= 0).all() and (problem.upper >= 0).all()
        count = REMEMBERED if holds_zero and len(problem.owner) <= 2 * WORD else 0
        return cls(np.zeros((2, count), np.uint64), np.zeros(count), np.zeros(1, np.int64))


@kernel
def remember(unions: PrunedUnions, wanted: Bools, bound: float) -> None:
    """Keep a bound on the fit of the wanted columns, in place of the oldest."""
    if len(unions.bound) and bound > 0:
        place = unions.made[0] % REMEMBERED
        unions.lacks[0, place], unions.lacks[1, place] = ~_word(wanted, 0), ~_word(wanted, WORD)
        unions.bound[place] = bound
        unions.made[0] += 1


@kernel
def recall(unions: PrunedUnions, wanted: Bools) -> float:
    """The highest bound of a union that has all the wanted columns, or 0."""
    low, high, best = _word(wanted, 0), _word(wanted, WORD), np.int64(0)
    lows, highs, bounds = unions.lacks[0], unions.lacks[1], unions.bound
    for place in range(min(unions.made[0], REMEMBERED)):
        # Positive floats are ordered as their bits are, and a maximum of integers vectorises.
        bits = np.float64(bounds[place]).view(np.int64)
        best = max(best, bits * ((lows[place] & low) | (highs[place] & high) == 0))
    return np.int64(best).view(np.float64)


@kernel
def _word(wanted: Bools, first: int) -> np.uint64:
    word = uint64(0)
    for bit in range(min(len(wanted) - first, WORD)):
        word |= uint64(wanted[first + bit]) << uint64(bit)
    return word
