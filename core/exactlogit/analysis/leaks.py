"""Reasons not to ship a model that its proof cannot see: leaks, codes, and too few events.

A column all but determines the target if a rule on it alone has a sensitivity and a specificity
that sum to at least 1 + LEAKING. That measure (Youden's) does not depend on how rare the event is.
"""

from collections.abc import Iterator

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, owners_of
from exactlogit.data.dataset import Dataset
from exactlogit.errors import listed
from exactlogit.problem.problem import Problem

LEAKING = 0.9
LEAST_OF_A_CLASS = 8  # chance alone would set fewer rows apart
FEW_GROUPS = 10
MOST_CODES = 20  # a number with more values is a measurement, and its equal values are no group
# Rows of each class, and the most neighbours of unlike class: noise has 0.5, and a leak 0.1.
SCREENS = ((20, 0.4), (100, 0.3))
EVENTS_PER_COEFFICIENT = 10  # Peduzzi et al. (1996), doi:10.1016/S0895-4356(96)00236-3

LEAK = (
    "Probable leak: the target is all but determined by {}. If that is known only after the "
    "outcome, the model will fail on new rows. Leave it out with the option `drop`."
)
CODES = (
    "Probable codes for 'unknown' count as numbers here, which can decide the variables and their "
    "coefficients: {}. List them in the option `missing_marks`."
)


def column_warnings(problem: Problem) -> list[str]:
    """They cover every candidate that the rules allow: one that is not chosen can be at fault."""
    return [*_leak_warnings(problem), *_code_warnings(problem)]


def _code_warnings(problem: Problem) -> list[str]:
    data, allowed = problem.dataset, _allowed(problem)
    marks = [
        f"{name}={','.join(codes)}"
        for name, codes in data.codes.items()
        if allowed[data.readers.get(name, [])].any()
    ]
    return [CODES.format(listed(marks))] if marks else []


def _leak_warnings(problem: Problem) -> list[str]:
    data = problem.dataset
    smaller = min(max(rows.sum(), data.weights @ rows) for rows in (data.y, ~data.y))
    if smaller < LEAST_OF_A_CLASS:
        return []
    allowed = _allowed(problem)
    by_gaps = [
        name
        for name, gaps in data.gaps.items()
        if allowed[list(data.readers.get(name, ()))].any()
        and _by_interval(*_class_shares(data, gaps.astype(int))) >= LEAKING
    ]
    suspects = allowed & _suspects(data, int(smaller))
    by_values = [
        name
        for v, name in enumerate(data.names)
        if suspects[v] and name not in by_gaps and max(_strengths(data, v), default=0) >= LEAKING
    ]
    found = {"where {} is missing": by_gaps, "the values of {}": by_values}
    return [LEAK.format(how.format(listed(names))) for how, names in found.items() if names]


def few_events_warnings(data: Dataset, coefficients: int) -> list[str]:
    """The rarer class counts as the events, and the intercept is no coefficient."""
    non_events, events = np.bincount(data.y, data.counts)
    if min(events, non_events) >= EVENTS_PER_COEFFICIENT * coefficients:
        return []
    kind = "events" if events <= non_events else "non-events"
    return [
        f"There are fewer than {EVENTS_PER_COEFFICIENT} {kind} for each coefficient "
        f"({min(events, non_events):,.6g} for {coefficients:,}), so the model is likely to be "
        "overfitted. Lower k, or validate it on other rows."
    ]


def _allowed(problem: Problem) -> Bools:
    """The variables that no rule keeps out by itself."""
    rows, upper = problem.restrictions.rows, problem.restrictions.row_upper
    bans = rows.take((np.diff(rows.indptr) == 1) & (upper == 0))
    return ~np.isin(np.arange(len(problem.dataset.variables)), bans.indices[bans.data > 0])


def _suspects(data: Dataset, size: int) -> Bools:
    """A quick screen: sorted by a leaking column, a sample's rows seldom change class."""
    totals = [np.cumsum(data.weights * rows) for rows in (data.y, ~data.y)]
    columns = np.arange(data.x.shape[1])
    for most_rows, most_changes in SCREENS:
        shares = (np.arange(min(size, most_rows)) + 0.5) / min(size, most_rows)
        # The classes take turns, so a stable sort leaves them mixed among equal values.
        sample = np.column_stack([np.searchsorted(total, shares * total[-1]) for total in totals])
        classes = np.argsort(data.x.T[np.ix_(columns, sample.ravel())], kind="stable") & 1
        columns = columns[(classes[:, 1:] != classes[:, :-1]).mean(axis=1) < most_changes]
    orderly = np.isin(np.arange(len(data.variables)), owners_of(data.starts)[columns])
    return orderly | (np.diff(data.starts) > 1)


def _strengths(data: Dataset, variable: int) -> Iterator[float]:
    x = data.x[:, data.starts[variable] : data.starts[variable + 1]]
    if data.variables[variable].reference is not None:
        yield _by_group(data, (x @ np.arange(1.0, x.shape[1] + 1)).astype(int))
    elif len(data.variables[variable].sources) < 2:
        for column in x.T:
            ranks = np.unique(column, return_inverse=True)[1]
            yield _by_interval(*_class_shares(data, ranks))
            if ranks.max() < MOST_CODES:
                yield _by_group(data, ranks)


def _class_shares(data: Dataset, groups: Ints) -> tuple[Floats, Floats]:
    """Each group's share of the events, and of the non-events."""
    events, others = (np.bincount(groups, data.weights * rows) for rows in (data.y, ~data.y))
    return events / events.sum(), others / others.sum()


def _by_interval(events: Floats, others: Floats) -> float:
    """The best rule that sets apart one run of groups: a threshold, or a single code."""
    return float(np.ptp(np.cumsum(events - others)))


def _by_group(data: Dataset, groups: Ints) -> float:
    """The rule that a row has the class of the rest of its group, which an ID cannot pass."""
    events, others = _class_shares(data, groups)
    lead = np.where(data.y, 1, -1) * (events - others)[groups]
    totals = np.bincount(data.y, data.weights)[data.y.astype(int)]

    def without(own: Floats) -> float:
        return float((data.weights / totals) @ (lead > own / totals * (1 + 1e-9))) - 1

    if len(events) <= FEW_GROUPS:  # a row may stand for many, as in a table of counts
        return without(np.minimum(data.weights, 1))
    strength = without(data.weights)
    return without(_with_repeats(data)) if strength >= LEAKING else strength


def _with_repeats(data: Dataset) -> Floats:
    """Each row's weight with that of its copies, which are no evidence for it."""
    copies = np.unique(np.c_[data.x, data.y], axis=0, return_inverse=True)[1].ravel()
    return np.bincount(copies, data.weights)[copies].astype(float)
