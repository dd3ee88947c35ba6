"""Merges variables that the rows tie together, so that the search pays for a group at once."""

from dataclasses import replace

import numpy as np

from exactlogit.numerics import SubsetProblem
from exactlogit.plugin import Ints, SparseRows


def merge_groups(problem: SubsetProblem) -> tuple[SubsetProblem, Ints]:
    """The merged problem, in the order of each group's first member, and each variable's group."""
    needs, needed = _implications(problem)
    if not len(needs):
        return problem, np.arange(problem.n_variables)

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = problem.n_variables
    graph = coo_array((np.ones(len(needs)), (needs, needed)), shape=(size, size))
    count, component = connected_components(graph, connection="strong")
    firsts = np.unique(component, return_index=True)[1]
    group = np.argsort(np.argsort(firsts))[component]
    membership = coo_array((np.ones(size), (np.arange(size), group)), shape=(size, count))
    merged = replace(
        problem,
        owner=np.append(group, -1)[problem.owner],
        cost=np.bincount(group, problem.cost).astype(float),
        rows=SparseRows.from_scipy(problem.rows.to_scipy(size) @ membership),
    )
    return merged, group


def _implications(problem: SubsetProblem) -> tuple[Ints, Ints]:
    """The pairs (a, b) of the two-entry rows that a cannot satisfy without b."""
    rows = problem.rows
    is_pair = np.diff(rows.indptr) == 2
    entries = rows.indptr[:-1][is_pair, None] + np.arange(2)
    entries = np.take_along_axis(entries, np.argsort(-rows.data[entries], axis=1), axis=1)
    values, variables = rows.data[entries], rows.indices[entries]
    implies = (values[:, 0] > problem.limit[is_pair]) & (values[:, 1] < 0)
    return variables[implies, 0], variables[implies, 1]
