"""Columns that are all but dependent: through rounding, or because a sentinel swamps them."""

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints

DEPENDENCE_TOLERANCE = 1e-8
"""A unit combination of standardised columns with a smaller root mean square counts as zero."""

EXACT = 1e-13
RESOLVED = 1e-9  # the faintest combination that a fit can use while wild rows hold it in place
ORDINARY = 1e-5  # of the largest row
MOST_COLUMNS = 1000
MOST_SENTINELS = 20


class Swamped(Exception):
    """These columns of x differ only in rows that their shared wild values leave no digits for."""

    def __init__(self, columns: Ints) -> None:
        self.columns = columns


def settle_dependence(columns: Floats, x: Floats, scale: Floats, strict: bool) -> None:
    """Make signed, standardised columns that are dependent within the tolerance exactly so.

    Shares that sum to 1 up to the digits in the file would otherwise offer their rounding error
    as a feature, and whether a fit saw it would depend on the other columns in that fit. Columns
    that only share wild values are left apart, and `strict` refuses them if no fit could tell.
    """
    most = min(columns.shape[1], MOST_COLUMNS)
    if len(columns) > most:
        if strict:
            _refuse_swamped(columns, x, scale, most)
        return
    for column, relation in _near_dependencies(columns):
        residual = relation @ columns
        size = np.sqrt(np.mean(residual**2) / (relation @ relation))
        involved = np.flatnonzero(relation[1:])
        if size >= DEPENDENCE_TOLERANCE or len(involved) < 2:
            continue
        wild = _rows_that_swamp(x[:, involved] * (relation[1:] / scale)[involved])
        if not wild.any():
            if size > EXACT:
                cleaned = columns[column] - residual
                columns[column] = np.where(np.abs(cleaned) > 1e-12, cleaned, 0.0)
        elif strict and size < RESOLVED and _pull_both_ways(x[wild, involved[0]], columns[0, wild]):
            raise Swamped(involved)


def _refuse_swamped(columns: Floats, x: Floats, scale: Floats, most: int) -> None:
    """A wide table has countless relations, so only columns with wild values are examined."""
    sizes = np.abs(x)
    has_tiny = ((sizes > 0) & (sizes < DEPENDENCE_TOLERANCE * sizes.max(axis=0))).any(axis=0)
    examined = np.flatnonzero(has_tiny)[: (most - 1) // 2]
    try:
        settle_dependence(
            columns[np.append(0, examined + 1)], x[:, examined], scale[examined], True
        )
    except Swamped as swamped:
        raise Swamped(examined[swamped.columns]) from None


def _rows_that_swamp(terms: Floats) -> Bools:
    """The wild rows, if the relation among these terms holds only because of them.

    Tiny values that break a relation among many large ones are not data but rounding's dust.
    """
    sizes = np.abs(terms).sum(axis=1)
    wild = sizes > ORDINARY * sizes.max()
    ordinary = terms[~wild]
    if not len(ordinary) or np.ptp(ordinary.sum(axis=1)) <= 0.01 * np.ptp(ordinary, axis=0).max():
        return np.zeros_like(wild)
    is_dust = len(np.unique(sizes[wild])) > max(len(np.unique(sizes[~wild])), MOST_SENTINELS)
    return wild & (not is_dust)


def _pull_both_ways(values: Floats, signs: Floats) -> bool:
    """Wild rows that all pull one way can leave a fit, as separated ones do."""
    return bool(np.ptp(np.sign(values) * signs) > 0)


def _near_dependencies(columns: Floats) -> list[tuple[int, Floats]]:
    """Combinations that nearly vanish, each with a column of factor 1 that is in no other."""
    values, vectors = np.linalg.eigh(columns @ columns.T)
    small = values < 1e-12 * values[-1]
    if not small.any():
        return []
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
    relations[np.abs(relations) < 1e-7] = 0  # what the noise happens to share with other columns
    return list(zip(pivots, relations, strict=True))
