"""Information criteria: -2 logL, a price for each coefficient, and for some a curved surcharge."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError

Named = Literal["aic", "aicc", "bic", "ebic", "hqic"]
Criterion = Named | Literal["gic"]  # the generalised one, with a penalty of the user's own

FEWEST_OBSERVATIONS = {"bic": 2, "ebic": 2, "hqic": 3, "aicc": 3}


def label(criterion: str) -> str:
    return "AICc" if criterion == "aicc" else criterion.upper()


def price(criterion: Named, observations: float) -> float:
    """Of one coefficient."""
    if criterion in ("bic", "ebic"):
        return math.log(observations)
    return 2 * math.log(math.log(observations)) if criterion == "hqic" else 2.0


def require_observations(criterion: Criterion | None, observations: float) -> None:
    if criterion and observations < FEWEST_OBSERVATIONS.get(criterion, 0):
        raise InputError(
            f"Weights are frequencies, and {label(criterion)} takes their sum ({observations:g}) "
            "as the number of rows. Scale them to sum to the number of observations, or give "
            "them as `sampling_weights`."
        )


class Line(NamedTuple):
    """A cost for each variable and a constant. They stand in for a surcharge, and lie under it."""

    costs: Floats | float = 0.0
    constant: float = 0.0
    exact: bool = True  # at every size that it is meant for


@dataclass(frozen=True, eq=False)
class Surcharge:
    """The part of a penalty that is not linear in a subset's size. It is never negative."""

    sizes: Ints  # what each variable adds to the size
    by_size: Floats  # up to the largest size at which the criterion is defined
    convex: bool  # or else it is concave

    @classmethod
    def of_aicc(cls, data: Dataset) -> "Surcharge":
        """After Hurvich and Tsai (1989), doi:10.1093/biomet/76.2.297."""
        n, coefficients = data.observations, 1.0 + np.arange(data.degrees.sum() + 1)
        k = coefficients[coefficients < n - 1 - 1e-9]
        return cls(data.degrees, 2 * k * (k + 1) / (n - k - 1), convex=True)

    @classmethod
    def of_ebic(cls, data: Dataset, gamma: float) -> "Surcharge":
        """After Chen and Chen (2008), doi:10.1093/biomet/asn034: the log of 'p choose size'."""
        p = len(data.variables)
        factorials = np.array([math.lgamma(size + 1) for size in range(p + 1)])
        choices = factorials[p] - factorials - factorials[::-1]
        return cls(np.ones(p, np.int64), 2 * gamma * choices, convex=False)

    @property
    def largest(self) -> int:
        return len(self.by_size) - 1

    def size_of(self, selected: Bools) -> int:
        return int(self.sizes @ selected)

    def __call__(self, selected: Bools) -> float:
        size = self.size_of(selected)
        return float(self.by_size[size]) if size <= self.largest else math.inf

    def under(self, low: int, high: int, near: int, least_slope: float) -> Line:
        """A line under it from size `low` to `high`: a chord, or the tangent that is `near`."""
        values, sizes = self.by_size[low : high + 1], np.arange(low, high + 1)
        slope = 0.0
        if high > low:
            tangent = np.diff(values)[np.clip(near, low, high - 1) - low]
            chord = (values[-1] - values[0]) / (high - low)
            slope = max(tangent if self.convex else chord, least_slope)
        above = values - slope * sizes
        return Line(
            slope * self.sizes.astype(float), float(above.min()), bool(np.ptp(above) < 1e-9)
        )
