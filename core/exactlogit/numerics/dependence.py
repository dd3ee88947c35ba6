"""Columns that are all but dependent: through rounding, or because wild values swamp them.

Nothing here changes a table. A relation is *harmless* if it holds in the ordinary rows as well as
in the wild ones, as that of shares which sum to 1 up to the digits in the file. A subset that holds
all of such a relation is fitted as if it were exact. Any other relation is *swamped*: the columns
do differ, in rows that their wild values leave no digits for.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.kernels.design import ORDINARY_SIZE, WILD_RATIO, Design, ordinary_size
from exactlogit.numerics.kernels.rounding import DEPENDENCE_TOLERANCE, EPSILON

RESOLVED = 1e-9  # the faintest combination that a fit can use while wild rows hold it in place
LEAST_FACTOR = 1e-7  # what a relation's noise happens to share with other columns
LARGEST_MISS = 1e-6  # of a relation, once the factors under that are left out
LEAST_ORDINARY_SIZE = 1e-100  # the squares of smaller values vanish in a fit
LAST_DIGITS = 1e3 * EPSILON  # of a value: what a few sums can leave there
MOST_CODES = 3  # a column with no more large values than this holds codes, and not measurements
MOST_COLUMNS = 1000


class LostDigits(Exception):
    """Wild values leave no digits for what the other rows say about these design columns."""

    def __init__(self, columns: Ints) -> None:
        self.columns = columns


class Dependence(NamedTuple):
    relations: Floats  # the harmless ones, a factor for each column
    pivots: list[int]  # for each of them, a column of factor 1 that is in no other
    swamped: Bools  # the wild columns of the other relations


def dependence_of(
    design: Design, columns: Ints, tolerance: float = DEPENDENCE_TOLERANCE
) -> Dependence:
    """The relations among these columns, of which the first is the intercept."""
    x, shares = design.columns[columns], design.weight / design.total_weight
    faint = faint_combinations(x, shares, tolerance)
    involved = np.abs(faint).max(axis=0, initial=0) > LEAST_FACTOR
    involved[0] = True
    ordinary = np.where(involved & x.any(axis=1), design.extent[ORDINARY_SIZE, columns], 1.0)
    wild = ordinary < 1
    if not wild.any():
        return Dependence(*in_echelon_form(faint), wild)
    # A harmless relation still holds in ordinary units, with each wild row shrunk to that size.
    level = x * (involved / ordinary)[:, None]
    level /= np.maximum(np.abs(level[wild]).max(axis=0), 1.0)
    norms = np.sqrt(level**2 @ shares).clip(1e-300)
    level /= norms[:, None]
    relations, pivots = in_echelon_form(
        faint_combinations(level[involved], shares) @ np.eye(len(x))[involved]
    )
    units = ordinary * norms
    relations *= units[pivots, None] / units
    # Shrinking also hides what the wild rows hold in other columns, such as a flag for them.
    holds = np.sqrt((relations @ x) ** 2 @ shares) < LARGEST_MISS * np.abs(relations).max(axis=1)
    is_swamped = holds.sum() < len(faint)
    if is_swamped and _is_noise(x[involved], x[wild], ordinary[wild].max()):
        return Dependence(*in_echelon_form(faint), wild & False)
    return Dependence(relations[holds], list(compress(pivots, holds)), wild & is_swamped)


def refuse_lost_digits(design: Design) -> None:
    """Raise if wild values plainly leave no fit able to tell. Subtler cases only weaken bounds."""
    ordinary, n = design.extent[ORDINARY_SIZE], design.n_rows
    for column in np.flatnonzero(ordinary < LEAST_ORDINARY_SIZE):
        if _pull_one_way(design.columns[column], LEAST_ORDINARY_SIZE):  # so the others decide
            raise LostDigits(np.array([column]))
    if (ordinary == 1).all():
        return
    most, columns = min(n // 2, MOST_COLUMNS), np.arange(len(ordinary))
    if len(columns) > min(n, MOST_COLUMNS):  # a wide table's relations are countless
        columns = np.append(0, np.flatnonzero(ordinary < 1))[:most]
    swamped = columns[dependence_of(design, columns, RESOLVED).swamped]
    for column in swamped:
        # A minority of wild rows that all pull one way can leave a fit, as separated ones do.
        values, least = design.columns[column], WILD_RATIO * ordinary[column]
        if not _pull_one_way(values, least) or np.count_nonzero(np.abs(values) > least) >= n / 2:
            raise LostDigits(swamped)


def ordinary_size_above_dust(sizes: Floats, centre: float) -> float:
    """A column's `ordinary_size`, without the dust that a sum such as 0.1 + 0.2 - 0.3 leaves.

    Dust lies in the last digits of the column's centre. Or it lies in those of its many other
    values, and then repeats itself, since a last digit has few values to take.
    """
    sizes = sizes[sizes > LAST_DIGITS * abs(centre)]
    ordinary = ordinary_size(sizes, 1.0)
    small, others = sizes[sizes <= ordinary], sizes[sizes > ordinary]
    is_dust = (
        len(others) >= len(small) / 4
        and len(np.unique(others)) > MOST_CODES
        and len(np.unique(small)) <= max(len(small) / 2, MOST_CODES)
        and EPSILON / WILD_RATIO < ordinary / np.median(others) < EPSILON * WILD_RATIO
    )
    return ordinary_size(others, 1.0) if is_dust else ordinary


def _pull_one_way(signed: Floats, least: float) -> bool:
    return not (signed.max() > least and signed.min() < -least)


def _is_noise(involved: Floats, wild: Floats, ordinary: float) -> bool:
    """Whether the large rows err by as much as the small values, which are then rounded zeros."""
    largest = np.abs(wild).max(axis=0)
    large = np.unique((involved * involved[0])[:, largest > largest.max() / WILD_RATIO], axis=1)
    codes = min(len(np.unique(sizes[sizes > sizes.max() / WILD_RATIO])) for sizes in np.abs(wild))
    if codes <= min(MOST_CODES, large.shape[1] - 1) and ordinary > 4 * EPSILON * largest.max():
        return False  # a code does not err, so the large rows differ by ordinary amounts
    large /= np.abs(large).max(axis=1, keepdims=True).clip(1e-300)
    sizes = np.linalg.svd(large, compute_uv=False)
    least = max(2 * EPSILON, ordinary / largest.max() / WILD_RATIO)
    return bool(((sizes > least * sizes[0]) & (sizes < LAST_DIGITS * sizes[0])).any())


def faint_combinations(
    columns: Floats, shares: Floats, tolerance: float = DEPENDENCE_TOLERANCE
) -> Floats:
    """Unit combinations, with any intercept, whose weighted root mean square is under tolerance."""
    weighted = columns * np.sqrt(shares)
    means = weighted[1:] @ weighted[0] / (weighted[0] @ weighted[0])
    centred = weighted[1:]
    for column, mean in zip(centred, means, strict=True):
        column -= mean * weighted[0]
    values, vectors = np.linalg.eigh(centred @ centred.T)
    small = values < 1e-10 * values.max(initial=1.0)
    faint, others = vectors[:, small].T, vectors[:, ~small]
    if len(faint):
        # The Gram matrix gave half the digits. Refinement on the columns gives the rest.
        for _ in range(2):
            faint -= (faint @ centred @ centred.T @ others / values[~small]) @ others.T
        _, sizes, mixes = np.linalg.svd(np.linalg.qr((faint @ centred).T, mode="r"))
        faint = mixes[np.count_nonzero(sizes >= tolerance) :] @ faint
    left = faint @ centred @ weighted[0] / (weighted[0] @ weighted[0])  # by rounding in the means
    return np.column_stack([-faint @ means - left, faint])


def in_echelon_form(relations: Floats) -> tuple[Floats, list[int]]:
    """The same relations, each with a late column of its own. The intercept is never one."""
    pivots = []
    for position, relation in enumerate(relations):
        sizes = np.abs(relation[1:])
        pivots.append(1 + int(np.flatnonzero(sizes >= 0.5 * sizes.max())[-1]))
        scaled = relation / relation[pivots[-1]]
        relations -= np.outer(relations[:, pivots[-1]], scaled)
        relations[position] = scaled
    return np.where(np.abs(relations) < LEAST_FACTOR, 0.0, relations), pivots
