"""A copy of a design on which a search's bounds come quickly, with a charge for the difference.

Shares that sum to 1 up to their tenth digit leave a direction so faint that each fit on all of them
would need rotations. In the copy one column is *snapped* to the others, so that the relation is
exact. That moves a subset's loss by at most the column's coefficient times the weighted sum of its
changes. The coefficient is proven to be limited, and every fit with the column is charged for it.
"""

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.dependence import dependence_of, faint_combinations, in_echelon_form
from exactlogit.numerics.fitter import Fitter
from exactlogit.numerics.kernels.design import ORDINARY_SIZE, SNAP_CHARGE, Design
from exactlogit.numerics.sampling import with_sample

EXACT = 1e-13
LEAST_FACTOR = 1e-3  # a column with a smaller part in a relation is left out of it
LARGEST_COEFFICIENT = 30.0
LARGEST_CHARGE = 0.05
MOST_COLUMNS = 1000
SCREENED_ROWS = 20_000


def snapped(design: Design, halt: Bools | None = None) -> Design:
    """The copy, or the design itself if it needs none. It serves boxes that hold zero."""
    if design.ridge.any() or len(design.columns) > min(design.n_rows, MOST_COLUMNS):
        return design
    relations = _inexact_relations(design)
    if not relations:
        return design
    errors = {pivot: relation @ design.columns for pivot, relation in relations.items()}
    sampled, others = with_sample(design, halt), np.ones(len(design.columns), bool)
    others[list(relations)] = False
    columns, charges = design.columns.copy(), np.zeros(len(others))
    for pivot, relation in relations.items():
        # A subset that needs the pivot lacks another member, whose coefficient it then supplies.
        members = np.flatnonzero(others & (relation != 0))
        members = members[members > 0]
        largest = LARGEST_COEFFICIENT / np.abs(relation[members]).min(initial=1.0)
        charges[pivot] = largest * (design.weight @ np.abs(errors[pivot]))
        columns[pivot] -= errors[pivot]
        if charges.sum() > LARGEST_CHARGE or not len(members):
            return design
        if not all(_is_limited(Fitter(sampled, halt), others, m) for m in members.tolist()):
            return design
    copy = Design.of(columns, design.weight, design.offset, design.ridge)
    copy.extent[SNAP_CHARGE] = charges
    copy.extent[ORDINARY_SIZE] = design.extent[ORDINARY_SIZE]  # snapping turns zeros into dust
    return copy


def _inexact_relations(design: Design) -> dict[int, Floats]:
    """Each by its pivot. There are none if two of them share a column."""
    shares, found = design.weight / design.total_weight, {}
    some = slice(None, None, len(shares) // SCREENED_ROWS + 1)  # a relation holds in those too
    if some.step > 1 and not len(faint_combinations(design.columns[:, some], shares[some])):
        return {}
    for relation in in_echelon_form(faint_combinations(design.columns, shares))[0]:
        if shares @ (relation @ design.columns) ** 2 < EXACT**2:
            continue
        members = np.union1d(0, np.flatnonzero(np.abs(relation) > LEAST_FACTOR))
        own, pivots, swamped = dependence_of(design, members)
        if len(own) == 1 and not swamped.any():  # or what is snapped away could be a feature
            factors = np.zeros(len(relation))
            factors[members] = own[0]
            found[int(members[pivots[0]])] = factors
    uses = sum((relation[1:] != 0 for relation in found.values()), np.zeros(1))
    return found if uses.max() <= 1 else {}


def _is_limited(fitter: Fitter, columns: Bools, member: int) -> bool:
    """Whether a model is worse than the intercept alone once this coefficient is large.

    The loss is convex, so from there on it rises faster than the snapped column can lower it.
    """
    cutoff = fitter.design.null_loss + 1
    edge = np.where(np.arange(len(columns)) == member, LARGEST_COEFFICIENT, -np.inf)
    return (
        fitter.fit(columns, lower=edge, cutoff=cutoff).bound > cutoff
        and fitter.fit(columns, upper=-edge, cutoff=cutoff).bound > cutoff
    )
