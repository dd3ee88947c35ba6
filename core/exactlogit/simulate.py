"""Simulated data as in Venter (2020), sections 6.1, 6.2 and 6.5."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from exactlogit.arrays import Floats, Ints
from exactlogit.data.limits import check_size
from exactlogit.errors import InputError
from exactlogit.runtime.optionset import OptionSet

SPACING = 10  # the thesis takes X1, X11, X21, ...


@dataclass(frozen=True, eq=False)
class Simulation:
    x: Floats
    y: Ints
    support: list[int]  # the positions of the columns that drive y


def simulate(
    n: int = 1000,
    p: int = 100,
    support: int | Sequence[int] = 10,
    rho: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Standard normal columns with correlation rho^|i-j|, and labels from a logistic model.

    The true coefficient is 1 on the support and 0 elsewhere. `support` gives positions, or a
    number of columns, which are then every tenth from the first (closer, if p leaves no room).
    """
    if n < 1 or p < 1 or seed < 0:
        raise InputError("n and p must be at least 1, and the seed at least 0.")
    if not -1 < rho < 1:
        raise InputError(f"rho must lie strictly between -1 and 1, and is {rho}.")
    check_size(n, p)
    positions = _positions(support, p)
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p))
    # This recursion applies the Cholesky factor of the correlation matrix.
    for j in range(1, p):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    latent = x[:, positions].sum(axis=1) + random.logistic(size=n)
    return Simulation(x, (latent >= 0).astype(np.int64), positions)


class SimulationOptions(OptionSet):
    """The arguments of `simulate`."""

    n: int = 1000
    p: int = 100
    support: int | tuple[int, ...] = 10
    rho: float = 0.0
    seed: Annotated[int, Field(ge=0)] = 0

    def table(self, shift: int = 0) -> dict[str, np.ndarray]:
        """The columns X1 to Xp, as the thesis names them, and y."""
        drawn = simulate(self.n, self.p, self.support, self.rho, self.seed + shift)
        return {f"X{j}": column for j, column in enumerate(drawn.x.T, 1)} | {"y": drawn.y}


def _positions(support: int | Sequence[int], p: int) -> list[int]:
    if isinstance(support, int | np.integer):
        if not 0 <= support <= p:
            raise InputError(f"The support must hold between 0 and p={p} columns, not {support}.")
        return [j * min(SPACING, p // int(support)) for j in range(support)]
    if len(set(support)) < len(support) or not all(0 <= j < p for j in support):
        raise InputError(f"The support must list distinct positions from 0 to {p - 1}.")
    return sorted(map(int, support))
