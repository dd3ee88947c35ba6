"""How far a limited number of flips can move each row of a dual point, and at what divergence."""

import math

from exactlogit.numerics.kernels import entry_kernel, kernel
from exactlogit.plugin import Floats


@entry_kernel
def weigh_shifts(
    shifts: Floats,
    most: int,
    terms: tuple[Floats, Floats, Floats, Floats],
    scratch: Floats,
    strain: Floats,
) -> None:
    """Scale each row's shifts by the root of its greatest curvature within `most` flips.

    `shifts` has a line for each flip, and a last one that every subset takes. `strain` receives
    the share of its room in [0, 1] that each row may take. The divergence over a move's square is
    convex in the move, so an end of the range decides.
    """
    miss, hit, trust, metric = terms
    scale, rises, falls = scratch[0], scratch[1], scratch[2]
    _sum_largest(shifts, most, scale, rises, falls)
    for i in range(len(strain)):
        rise = trust[i] * max(rises[i] + shifts[-1, i], 0.0)
        fall = trust[i] * max(falls[i] - shifts[-1, i], 0.0)
        falling = hit[i] * _bend(fall * hit[i]) + miss[i] * _bend(-fall * miss[i])
        rising = miss[i] * _bend(rise * miss[i]) + hit[i] * _bend(-rise * hit[i])
        strain[i] = max(fall * hit[i], rise * miss[i])
        scale[i] = math.sqrt(metric[i] * trust[i] * max(falling, rising))
    for j in range(len(shifts)):
        for i in range(len(strain)):
            shifts[j, i] *= scale[i]


@kernel
def _sum_largest(shifts: Floats, most: int, level: Floats, rises: Floats, falls: Floats) -> None:
    """At least the sum of each row's `most` largest shifts up, and down.

    For any t >= 0, that is at most most * t + sum((x - t)+). A good t follows from the mean size.
    """
    flips = len(shifts) - 1
    share = max(0.75 * math.log(0.5 * flips / max(most, 1)), 0.0) / flips
    for i in range(len(level)):
        level[i] = 0.0
    for j in range(flips):
        for i in range(len(level)):
            level[i] += share * abs(shifts[j, i])
    for i in range(len(level)):
        rises[i] = falls[i] = most * level[i]
    for j in range(flips):
        for i in range(len(level)):
            rises[i] += max(shifts[j, i] - level[i], 0.0)
            falls[i] += max(-shifts[j, i] - level[i], 0.0)


@kernel
def _bend(x: float) -> float:
    """At least ((1 - x) log(1 - x) + x) / (x^2 / 2), for x <= 1."""
    x = min(max(x, -1.0), 1.0)
    return 1 + x * (1 / 3 + x * (1 / 6 + max(x, 0.0) / 2))
