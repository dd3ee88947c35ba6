"""Columns that are all but dependent: through rounding, or because a sentinel swamps them."""

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints

DEPENDENCE_TOLERANCE = 1e-8
"""A unit combination of standardised columns with a smaller root mean square counts as zero."""

EXACT = 1e-13
RESOLVED = 1e-9  # the faintest combination that a fit can use while wild rows hold it in place
ORDINARY = 1e-2  # of the largest row
DUST = 1e-9  # values under this, in the user's units, are what rounding left of a zero
NEGLIGIBLE_FACTOR = 1e-7  # what the noise happens to share with other columns
MOST_COLUMNS = 1000
MOST_SENTINELS = 20


class Swamped(Exception):
    """These columns of x differ only in rows that their shared wild values leave no digits for."""

    def __init__(self, columns: Ints) -> None:
        self.columns = columns


def settle_dependence(
    columns: Floats, x: Floats, scale: Floats, weights: Floats, strict: bool
) -> None:
    """Make signed, standardised columns that are dependent within the tolerance exactly so.

    Shares that sum to 1 up to the digits in the file would otherwise offer their rounding error
    as a feature, and whether a fit saw it would depend on the other columns in that fit. Columns
    that only share wild values are left apart, and `strict` refuses them if no fit could tell.
    """
    weighted = columns * np.sqrt(weights / weights.mean()) if np.ptp(weights) else columns
    most = min(columns.shape[1], MOST_COLUMNS)
    is_wide = len(columns) > most
    if is_wide:  # its relations are countless, so only columns with wild values are examined
        examined = np.append(0, 1 + _wild_columns(x)[: (most - 1) // 2])
        pivots, found = _near_dependencies(weighted[examined])
        relations = found @ (examined[:, None] == np.arange(len(columns)))
    else:
        pivots, relations = _near_dependencies(weighted)
    if strict and len(relations):
        for relation in (*relations, *_by_size(relations, weighted)):
            if _size(relation, weighted) < RESOLVED:
                _refuse_if_swamped(x, relation[1:] / scale, columns[0])
    for column, relation in zip(pivots, relations, strict=True) if not is_wide else ():
        is_inexact = EXACT < _size(relation, weighted) < DEPENDENCE_TOLERANCE
        if is_inexact and not _rows_that_swamp(x, relation[1:] / scale).any():
            cleaned = columns[column] - relation @ columns
            columns[column] = np.where(np.abs(cleaned) > 1e-12, cleaned, 0.0)


def _size(relation: Floats, columns: Floats) -> float:
    """The root mean square of a combination, at unit length."""
    used = np.flatnonzero(relation)
    return float(np.sqrt(np.mean((relation[used] @ columns[used]) ** 2) / (relation @ relation)))


def _wild_columns(x: Floats) -> Ints:
    """Those with nothing between their largest values and a thousandth of them."""
    sizes = np.abs(x)
    shares = sizes / np.maximum(sizes.max(axis=0), 1e-300)
    small = shares < 1e-3
    return np.flatnonzero((small | (shares > 0.5)).all(axis=0) & (small & (sizes > 0)).any(axis=0))


def _by_size(relations: Floats, columns: Floats) -> Floats:
    """The same relations mixed so that none hides a fainter one."""
    basis = np.linalg.qr(relations.T)[0].T
    mixed = np.linalg.svd(np.linalg.qr((basis @ columns).T, mode="r"))[2] @ basis
    return np.where(np.abs(mixed) < NEGLIGIBLE_FACTOR, 0.0, mixed)


def _refuse_if_swamped(x: Floats, factors: Floats, signs: Floats) -> None:
    """A minority of wild rows that all pull one way can leave a fit, as separated ones do."""
    wild = _rows_that_swamp(x, factors)
    if wild.any():
        involved = np.flatnonzero(factors)
        pulls = np.sign(x[wild, involved[0]]) * signs[wild]
        if np.ptp(pulls) > 0 or wild.mean() >= 0.5:
            raise Swamped(involved)


def _rows_that_swamp(x: Floats, factors: Floats) -> Bools:
    """The wild rows, if the relation with these factors holds only because of them."""
    values = x[:, factors != 0]
    terms = values * factors[factors != 0]
    sizes = np.abs(terms).sum(axis=1)
    wild = sizes > ORDINARY * sizes.max()
    if np.abs(values[~wild]).max(initial=0) < DUST:
        return np.zeros_like(wild)
    is_broken = np.ptp(terms[~wild].sum(axis=1)) > 1e-6 * np.ptp(terms[~wild], axis=0).max()
    are_few = len(np.unique(sizes[wild])) <= max(len(np.unique(sizes[~wild])), MOST_SENTINELS)
    return wild & (is_broken and are_few)


def _near_dependencies(columns: Floats) -> tuple[list[int], Floats]:
    """Combinations that nearly vanish, each with a column of factor 1 that is in no other."""
    values, vectors = np.linalg.eigh(columns @ columns.T)
    small = values < 1e-12 * values[-1]
    if not small.any():
        return [], vectors[:0]
    relations, others = vectors[:, small].T, vectors[:, ~small]
    # The Gram matrix gave half the digits; one step of refinement on the columns gives the rest.
    relations -= (relations @ columns @ columns.T @ others / values[~small]) @ others.T
    # Dense columns absorb a correction best. The intercept takes none.
    preference = np.append(0, 1 + np.count_nonzero(columns[1:], axis=1))
    pivots = []
    for position, relation in enumerate(relations):
        pivots.append(int(np.argmax(np.abs(relation) * preference)))
        scaled = relation / relation[pivots[-1]]
        relations -= np.outer(relations[:, pivots[-1]], scaled)
        relations[position] = scaled
    relations[np.abs(relations) < NEGLIGIBLE_FACTOR] = 0
    return pivots, relations
