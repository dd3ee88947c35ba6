"""The logistic loss row by row. libm's exp and log do not vectorise, so series stand in."""

import math

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.jit import inlined_kernel, summing_kernel

LOG2_E = 1 / math.log(2)
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
LARGEST_EXPONENT = 300.0  # exp(-300) is nothing, and its square is still a normal number
ROUNDING_SHIFT = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
EXP_SERIES = tuple(1 / math.factorial(power) for power in range(16))
ATANH_SERIES = tuple(1 / (2 * power + 1) for power in range(16))


@inlined_kernel
def _series(c: tuple[float, ...], x: float) -> float:
    """A polynomial of 16 terms by Estrin's scheme, whose products do not wait on each other."""
    x2 = x * x
    x4 = x2 * x2
    first = (c[0] + c[1] * x) + (c[2] + c[3] * x) * x2
    second = (c[4] + c[5] * x) + (c[6] + c[7] * x) * x2
    third = (c[8] + c[9] * x) + (c[10] + c[11] * x) * x2
    fourth = (c[12] + c[13] * x) + (c[14] + c[15] * x) * x2
    return (first + second * x4) + (third + fourth * x4) * (x4 * x4)


@inlined_kernel
def exp_of_negative(x: float) -> float:
    """exp(-x) for x >= 0, to within a few units in the last place."""
    x = -x if x < LARGEST_EXPONENT else -LARGEST_EXPONENT
    shifted = x * LOG2_E + ROUNDING_SHIFT
    twos = shifted - ROUNDING_SHIFT
    rest = (x - twos * LN2_HIGH) - twos * LN2_LOW
    power_of_two = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return _series(EXP_SERIES, rest) * power_of_two


@inlined_kernel
def row_terms(margin: float) -> tuple[float, float, float]:
    """A row's loss, the probability of its wrong label, and the loss's curvature."""
    small = exp_of_negative(abs(margin))
    both = 1.0 / ((1.0 + small) * (2.0 + small))
    likelier = both * (2.0 + small)
    ratio = both * (1.0 + small) * small  # log(1 + small) = 2 atanh(ratio), and ratio <= 1/3
    loss = 2.0 * ratio * _series(ATANH_SERIES, ratio * ratio) + (0.0 if margin > 0 else -margin)
    return loss, likelier * (small if margin > 0 else 1.0), likelier * likelier * small


@summing_kernel
def evaluate_rows(
    weight: Floats, margin: Floats, shift: Floats, length: float, terms: Floats
) -> float:
    """The loss at margin + length * shift. `terms` receives each row's three `row_terms`."""
    loss, miss, curvature = terms[0], terms[1], terms[2]
    total = 0.0
    for i in range(len(weight)):
        row_loss, miss[i], curvature[i] = row_terms(margin[i] + length * shift[i])
        loss[i] = row_loss
        total += weight[i] * row_loss
    return total
