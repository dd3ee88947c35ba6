"""A bound that sees the penalty, on the true loss: one dual point for every subset of a node.

A subset is a reference subset with some variables flipped, and each flip adds a fixed vector to
the dual point. For a limited number of flips, every row stays in a known range inside [0, 1]. The
entropy is then at least a quadratic, which gives each flip a cost of its own. A few levels cover
every number of flips. Bounds on coefficients and the ridge are ignored, which only lowers a loss.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from exactlogit.numerics import Design, SubsetProblem, weighted_gram_of
from exactlogit.numerics.kernels import FREE, MOST_STRAIN, SAFETY, Labels
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.proof.bounds.anchor import Anchor, trusted_inverse
from exactlogit_backends.native.proof.bounds.strain import weigh_shifts

AIMED_STRAIN = 0.7  # of its room in [0, 1], for a row that took too much
MOST_ATTEMPTS = 5
LEVEL_GROWTH = 1.6  # from a level's fewest flips to its most
ROW_BLOCK = 512
OWN_SAFETY = 1e-4  # of a flip's own divergence, for the rounding of cross terms that cancel it


class Flips(NamedTuple):
    """A node's subsets, as flips of its undecided variables from a reference subset."""

    columns: Ints  # the union's
    variables: Ints  # the undecided ones
    member: Floats  # 1 where such a variable owns one of the columns
    on: Bools  # whether the reference has it
    charge: Floats  # what flipping it adds to the costs
    owed: Ints  # its slot, if the reference has no member of that slot, and else 0
    paid: float  # the reference's costs

    @classmethod
    def of(cls, problem: SubsetProblem, labels: Labels, reference: Bools) -> Self:
        columns = np.flatnonzero(problem.columns_of(labels >= FREE))
        cost, slot = problem.cost / problem.multiplier, np.maximum(labels, FREE)
        forced = (labels > FREE) & (np.bincount(slot)[slot] == 1)
        variables = np.flatnonzero((labels >= FREE) & ~forced)
        member = (problem.owner[columns] == variables[:, None]).astype(float)
        on, slot = reference[variables], slot[variables]
        owed = np.where(np.bincount(slot, on)[slot] > 0, 0, slot)
        charge, paid = np.where(on, -1, 1) * cost[variables], cost @ forced + cost[variables] @ on
        return cls(columns, variables, member, on, charge, owed, float(paid))


class Level(NamedTuple):
    """Loss + costs is at least `centre`, plus each flip's own cost, less half its cross terms."""

    centre: float
    own: Floats
    cross: Floats  # as from `top_sums`


AnchorRule = Callable[[int, int], tuple[Floats, Floats]]
"""For a level's fewest and most flips: coefficients by design column, which are zero outside the
union, and the pull to leave on each of the union's columns once it is switched off. Any will do."""


def bound_flips(
    design: Design, flips: Flips, union_bound: float, rule: AnchorRule, cutoff: float, halt: Bools
) -> tuple[float, Floats]:
    """Bounds on loss + costs: for the node, and for its subsets that flip each variable.

    The latter hold for free variables only. It gives up once none of them can pass the cutoff.
    """
    plain = union_bound + flips.paid + np.cumsum(np.append(0, np.sort(flips.charge)))
    bound, flipped = np.inf, np.full(len(flips.variables), np.inf)
    trust, fewest = np.ones(len(design.weight)), len(set(flips.owed.tolist()) - {0})
    while (plain[fewest:] <= cutoff).any() and (flipped > cutoff).any():
        most = min(max(int(LEVEL_GROWTH * fewest), 2), int(np.flatnonzero(plain <= cutoff)[-1]))
        level = _level(design, flips, *rule(fewest, most), most, trust, halt)
        if level is None:
            break
        for count in range(fewest, most + 1):
            costs = level.own - level.cross[max(count - 1, 0)] / 2
            total, with_each = _cheapest(costs, flips.owed, count)
            bound = min(bound, max(plain[count], level.centre + total))
            flipped = np.minimum(flipped, np.maximum(plain[count], level.centre + with_each))
        fewest = most + 1
    beyond = plain[fewest:].min(initial=np.inf)
    return min(bound, beyond), np.minimum(flipped, beyond)


def top_sums(matrix: Floats) -> Floats:
    """Row m holds, for each row of the matrix, its m largest positive entries off the diagonal."""
    ordered = -np.sort(-np.maximum(matrix - np.diag(matrix.diagonal()), 0), axis=1)
    return np.vstack([np.zeros(len(matrix)), np.cumsum(ordered, axis=1).T])


def _level(
    design: Design, flips: Flips, beta: Floats, down: Floats, most: int, trust: Floats, halt: Bools
) -> Level | None:
    """The bound within `most` flips, if every row can be kept in [0, 1]."""
    anchor, off = Anchor.at(design, beta, flips.columns), ~flips.on @ flips.member > 0
    pull, beta = anchor.pull[flips.columns], beta[flips.columns]
    # What each flip adds to the pulls, and last what cancels them on the reference.
    steps = np.vstack([flips.member * np.where(off, -pull, down), -pull * ~off])
    gram = _divergence(design, flips.columns, anchor, steps, most, trust, halt)
    if gram is None:
        return None
    squares = (1 + OWN_SAFETY) * gram.diagonal()
    centre = anchor.loss + pull[off] @ beta[off] - squares[-1] / 2 + flips.paid
    own = steps[:-1] @ beta - gram[-1, :-1] - squares[:-1] / 2 + flips.charge
    is_finite = np.isfinite(centre + own.sum() + gram.sum())
    return Level(centre, own, top_sums(gram[:-1, :-1])) if is_finite else None


def _divergence(
    design: Design,
    columns: Ints,
    anchor: Anchor,
    steps: Floats,
    most: int,
    trust: Floats,
    halt: Bools,
) -> Floats | None:
    """G, such that the steps flagged by z take the dual point at most z'Gz / 2 from the anchor's.

    A row's `trust` is its share in the moves. Rows that would leave [0, 1] lose some of it.
    """
    miss, hit, strain = anchor.miss, anchor.hit, np.empty(len(trust))
    for _ in range(MOST_ATTEMPTS):
        metric = design.weight * miss * hit * trust
        gram = weighted_gram_of(design.columns, metric, columns)
        if halt[0] or (inverse := trusted_inverse(design, columns, gram)) is None:
            break
        moves, gram = steps @ inverse, np.zeros((len(steps), len(steps)))
        for first in range(0, len(trust), ROW_BLOCK):
            rows = slice(first, first + ROW_BLOCK)
            shifts = moves @ design.columns[columns, rows]
            terms = miss[rows], hit[rows], trust[rows], metric[rows]
            weigh_shifts(shifts, most, terms, np.empty((3, shifts.shape[1])), strain[rows])
            gram += shifts @ shifts.T
        if strain.max() <= MOST_STRAIN:
            return SAFETY * gram
        trust *= (AIMED_STRAIN / np.maximum(strain, AIMED_STRAIN)) ** 1.3
    return None


def _cheapest(costs: Floats, owed: Ints, count: int) -> tuple[float, Floats]:
    """The least total of `count` flips with one in each owed slot; the same with each free one."""
    order = np.argsort(costs)
    slots, firsts = np.unique(owed[order], return_index=True)
    leaders = firsts[slots > 0]
    extras = costs[np.delete(order, leaders)[: count - len(leaders)]]
    total = costs[order[leaders]].sum() + extras.sum()
    return total, total + (np.maximum(costs - extras[-1], 0) if len(extras) else costs + np.inf)
