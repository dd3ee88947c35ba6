"""Linear limits on coefficients: a point within them, and the best step that stays within them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import ROW_TOLERANCE, Bools, Floats
from exactlogit.numerics.linalg import SINGULAR, split_space

ROUNDING = 1e-12  # the share by which a row may be off
NOISE = 1e-14  # and the share of a step that is rounding
TURNS_A_ROW = 20  # of the active-set method, which usually takes one or two


class CoefficientRows(NamedTuple):
    """lower <= matrix @ beta <= upper, where a column that is not fitted has the coefficient 0."""

    matrix: Floats
    lower: Floats
    upper: Floats

    def normalised(self) -> CoefficientRows:
        """With each row's largest value between 1 and 2. A power of two changes no digit."""
        shift = 1 - np.frexp(np.abs(self.matrix).max(axis=1))[1]
        lower, upper = np.ldexp([self.lower, self.upper], shift)
        return CoefficientRows(np.ldexp(self.matrix, shift[:, None]), lower, upper)

    def sides(self) -> tuple[Floats, Floats]:
        """The same, as rows @ beta <= limit."""
        limit = np.append(self.upper, -self.lower)
        return np.vstack([self.matrix, -self.matrix])[limit < np.inf], limit[limit < np.inf]

    def on(self, columns: Bools, lower: Floats, upper: Floats) -> Polyhedron:
        """What these rows and a box, given for every column, leave to the flagged columns."""
        rows, limit = self.sides()
        return Polyhedron.of(rows[:, columns], limit, lower[columns], upper[columns])


@dataclass(frozen=True, eq=False)
class Polyhedron:
    """The points with rows @ beta <= limit and lower <= beta <= upper."""

    rows: Floats
    limit: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def box(cls, lower: Floats, upper: Floats) -> Polyhedron:
        return cls(np.empty((0, len(lower))), np.empty(0), lower, upper)

    @classmethod
    def of(cls, rows: Floats, limit: Floats, lower: Floats, upper: Floats) -> Polyhedron:
        """A row on one coefficient joins the box, which a point meets to the last digit."""
        lower, upper, entries = lower.copy(), upper.copy(), np.count_nonzero(rows, axis=1)
        for row, end in zip(rows[entries == 1], limit[entries == 1], strict=True):
            if row[j := np.abs(row).argmax()] > 0:
                upper[j] = min(upper[j], end / row[j] + 0.0)
            else:
                lower[j] = max(lower[j], end / row[j] + 0.0)
        lower = np.where(np.isclose(lower, upper, rtol=ROUNDING, atol=0), upper, lower)
        kept = (entries > 1) | ((entries == 0) & (limit < 0))
        return cls(rows[kept], limit[kept], lower, upper)

    @cached_property
    def sides(self) -> tuple[Floats, Floats]:
        """The rows and their limits, followed by the finite sides of the box."""
        unit, limit = np.eye(len(self.lower)), np.r_[self.limit, self.upper, -self.lower]
        return np.vstack([self.rows, unit, -unit])[limit < np.inf], limit[limit < np.inf]

    def holds(self, beta: Floats) -> bool:
        in_box = ((self.lower <= beta) & (beta <= self.upper)).all()
        return bool(in_box and (self._relative_slack(beta) >= -ROUNDING).all())

    def clip(self, beta: Floats, before: Floats | float = 0.0) -> Floats:
        """Into the box, and onto a side or 0 that a step from `before` missed only by rounding."""
        noise = NOISE * (np.abs(beta) + np.abs(before))
        beta = np.where(np.abs(beta) <= noise, 0.0, beta)
        beta = np.where(beta <= self.lower + noise, self.lower, beta)
        return np.where(beta >= self.upper - noise, self.upper, beta)

    def face_at(self, beta: Floats) -> tuple[Bools, Floats]:
        """The coefficients that a limit holds, and orthonormal columns for the moves left free."""
        fixed = np.isclose(beta, [self.lower, self.upper], rtol=ROUNDING, atol=0).any(axis=0)
        binding = self.rows[self._relative_slack(beta) <= ROW_TOLERANCE] * ~fixed
        tied, unit = binding.any(axis=0), np.eye(len(beta))
        moves = unit[:, tied] @ split_space(_unit_rows(binding[:, tied])[0])[1]
        held = np.asarray(fixed | tied)
        return held, np.hstack([unit[:, ~held], moves])

    def evened(self, values: Floats) -> Floats:
        """Coefficients in any units, with the same digits where a row has made them equal."""
        tied, values = self.rows.any(axis=0), values.copy()
        if tied.any():
            alike = np.isclose(values[tied, None], values[tied], rtol=0.1 * ROUNDING, atol=0)
            values[tied] = values[tied][alike.argmax(axis=1)]
        return values

    def point_near(self, beta: Floats) -> Floats | None:
        """A point within the limits, or None if there is none.

        The rows that `beta` breaks are widened to hold it, and narrowed again as far as they go.
        """
        if (self.lower > self.upper).any():
            return None
        if self.holds(beta := self.clip(beta)):
            return beta
        rows, limit = self.sides
        excess = rows @ beta - limit
        units = _balancing_units(self.rows)
        units *= (excess / _unit_rows(rows * units)[1]).max()
        widened = np.c_[rows * units, excess.clip(min=0)]
        last = np.eye(len(beta) + 1)[-1:]
        move = _least_quadratic(last, last[0], widened, (-excess).clip(min=0))[0]
        return self.clip(beta + units * move[:-1], beta) if move[-1] > 1 - ROW_TOLERANCE else None

    def best_step(self, beta: Floats, root: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """The allowed step d with the least |root d|^2 / 2 - pull.d, and the sides' multipliers."""
        (rows, limit), sizes = self.sides, np.linalg.norm(root, axis=0)
        units = 1 / np.where(sizes > 0, sizes, 1.0)
        slack = (limit - rows @ beta).clip(min=0)
        step, multipliers = _least_quadratic(root * units, pull * units, rows * units, slack)
        return step * units, multipliers

    def _relative_slack(self, beta: Floats) -> Floats:
        sizes = np.abs(self.rows) @ np.abs(beta) + np.abs(self.limit)
        return (self.limit - self.rows @ beta) / np.where(sizes > 0, sizes, 1.0)


def _balancing_units(rows: Floats) -> Floats:
    """For each column, a factor that brings the values within every row as close as they come."""
    row, column = rows.nonzero()
    design = np.c_[np.eye(rows.shape[1])[column], np.eye(len(rows))[row]]
    return np.exp(np.linalg.lstsq(design, -np.log(np.abs(rows[row, column])))[0][: rows.shape[1]])


def _unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(rows, axis=1)
    lengths[lengths == 0] = 1.0
    return rows / lengths[:, None], lengths


def _least_quadratic(
    root: Floats, pull: Floats, rows: Floats, slack: Floats
) -> tuple[Floats, Floats]:
    """Minimise |root d|^2 / 2 - pull.d with rows @ d <= slack, by the primal active-set method.

    It starts at 0 and never leaves the rows, however singular `root` is. Ties go to the first row,
    which is Bland's rule against cycling. A multiplier that is only rounding becomes 0, or in the
    rows' sum a coefficient with no curvature could make up for all the others.
    """
    rows, lengths = _unit_rows(rows)
    slack, step, multipliers = slack / lengths, np.zeros(len(pull)), np.zeros(len(rows))
    # The sides of a box are independent, so all that are pressed can be held from the start.
    active = (np.count_nonzero(rows, axis=1) == 1) & (slack == 0) & (rows @ pull > 0)
    for _ in range(TURNS_A_ROW * (1 + len(rows))):
        move = _newton_move(root, pull - root.T @ (root @ step), rows[active])
        rates = rows @ move
        blocks = ~active & (rates > NOISE * np.linalg.norm(move))
        room = np.full(len(rows), np.inf)
        room[blocks] = (slack - rows @ step)[blocks].clip(min=0) / rates[blocks]
        step += room.min(initial=1.0) * move
        if (room < 1).any():
            active[room.argmin()] = True
            continue
        multipliers = np.zeros(len(rows))
        multipliers[active] = np.linalg.lstsq(rows[active].T, pull - root.T @ (root @ step))[0]
        if not (wrong := multipliers < -ROUNDING * np.linalg.norm(pull)).any():
            break
        active[wrong.argmax()] = False
    step[np.abs(step) < NOISE * np.linalg.norm(step)] = 0.0
    multipliers[multipliers < ROUNDING * np.linalg.norm(pull)] = 0.0
    return step, multipliers / lengths


def _newton_move(root: Floats, pull: Floats, held: Floats) -> Floats:
    """The shortest minimiser among the moves that leave the `held` rows as they are."""
    free = np.linalg.qr(held.T, mode="complete")[0][:, len(held) :]
    _, sizes, turn = np.linalg.svd(root @ free, full_matrices=False)
    half = free @ turn[sizes > SINGULAR].T / sizes[sizes > SINGULAR]
    return half @ (pull @ half)
