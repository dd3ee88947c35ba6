"""Linear algebra on tall matrices, a block of rows at a time. It needs only numpy."""

from collections.abc import Callable

import numpy as np

from exactlogit.arrays import Bools, Floats

BLOCK_ROWS = 2048  # these stay in the cache
WELL_CONDITIONED = 1e-7  # a Gram matrix with this least eigenvalue keeps nine digits
SINGULAR = 1e-10  # the search makes dependent columns exactly so, which leaves only rounding


def triangular_root(
    block: Callable[[slice], Floats], shape: tuple[int, ...], least: float = WELL_CONDITIONED
) -> Floats:
    """R with R'R = A'A, where `block` gives the rows of A.

    The Gram matrix is several times quicker than QR, but squares away half the digits. It is used
    if its eigenvalues are above `least`, once the columns are scaled to length 1.
    """
    rows, width = shape
    step = max(BLOCK_ROWS, 4 * width)
    blocks = [slice(start, start + step) for start in range(0, rows, step)]
    gram = sum((part.T @ part for part in map(block, blocks)), np.zeros((width, width)))
    norms = np.sqrt(gram.diagonal())
    if norms.all() and (np.linalg.eigvalsh(gram / np.outer(norms, norms)) > least).all():
        return np.asarray(np.linalg.cholesky(gram, upper=True), float)
    root = np.zeros((width, width))
    for part in map(block, blocks):
        root = np.asarray(np.linalg.qr(np.vstack([root, part]), mode="r"))
    return root


def weighted_root(rows: Floats, weights: Floats | Bools) -> Floats:
    """R with R'R = A' diag(weights) A."""
    factors = np.sqrt(weights, dtype=float)[:, None]
    return triangular_root(lambda block: rows[block] * factors[block], rows.shape)


def split_space(root: Floats) -> tuple[Floats, Floats]:
    """Orthonormal columns for the directions that the rows of `root` see, and for the rest."""
    _, sizes, turn = np.linalg.svd(root)
    rank = np.count_nonzero(sizes > SINGULAR * sizes.max(initial=0))
    return turn[:rank].T, turn[rank:].T
