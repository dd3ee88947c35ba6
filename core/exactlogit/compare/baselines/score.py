"""Best subset by score chi-square, as SAS's SELECTION=SCORE does (Venter 2020, appendix C).

At the null model, a subset S has the statistic g_S' H_SS^-1 g_S. Branch and bound finds the subset
with the largest. That is exact for the statistic, which only approximates the likelihood.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.compare.baselines.base import Task

if TYPE_CHECKING:
    from exactlogit.numerics import QuadraticModel

DAMPING = 1e-8  # lets dependent columns be inverted together
TIE = 1e-7


class _Node(NamedTuple):
    """The regression on all the variables still allowed. The first `taken` of them must stay."""

    variables: Ints
    taken: int
    model: QuadraticModel
    statistic: float


def best_by_score(task: Task) -> Bools:
    """With a criterion, the winners of all sizes compete on their refits."""
    least = int(task.forced.sum()) + 1
    sizes = range(least if task.problem.criterion else max(least, task.most), task.most + 1)
    hessian, gradient = _null_model(task)
    return task.best_of(_best_of_size(task, hessian, gradient, size) for size in sizes)


def _null_model(task: Task) -> tuple[Floats, Floats]:
    """The information and the score with the intercept swept out, scaled to a unit diagonal."""
    from exactlogit.numerics import loss, weighted_gram_of

    design = task.problem.design
    margin = task.refit(np.zeros_like(task.forced)).fit.margin
    gram = weighted_gram_of(design.columns, design.weight * loss.curvature(margin))
    hessian = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    scale = np.sqrt(np.maximum(hessian.diagonal(), DAMPING * gram[0, 0]))
    gradient = design.columns[1:] @ (design.weight * loss.miss(margin)) / scale
    return hessian / np.outer(scale, scale) + DAMPING * np.eye(len(scale)), gradient


def _best_of_size(task: Task, hessian: Floats, gradient: Floats, size: int) -> Bools:
    root = _root(task, hessian, gradient)
    best, record = root.variables[:0], -np.inf
    stack: list[Iterator[_Node]] = [iter([root])]
    while stack and not (len(best) and task.out_of_time()):
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif node.statistic > record + TIE:
            node, costs = _costliest_first(node)
            statistic, chosen = _completed(hessian, gradient, node.variables, size)
            if statistic > record + TIE:
                best, record = chosen, statistic
            stack.append(_children(node, costs, size, node.statistic - record))
    return np.isin(np.arange(len(gradient)), best)


def _root(task: Task, hessian: Floats, gradient: Floats) -> _Node:
    from exactlogit.numerics import QuadraticModel

    variables = np.r_[np.flatnonzero(task.forced), np.flatnonzero(task.allowed & ~task.forced)]
    beta = np.zeros(len(gradient))
    beta[variables] = np.linalg.solve(hessian[np.ix_(variables, variables)], gradient[variables])
    model = QuadraticModel(hessian, beta, task.allowed)
    return _Node(variables, int(task.forced.sum()), model, float(beta @ gradient))


def _costliest_first(node: _Node) -> tuple[_Node, Floats]:
    """Order the free variables by what the statistic loses without each."""
    costs = 2 * node.model.changes()[node.variables]
    costs[: node.taken] = np.inf
    order = np.argsort(-costs, kind="stable")
    return node._replace(variables=node.variables[order]), costs[order]


def _completed(hessian: Floats, gradient: Floats, variables: Ints, size: int) -> tuple[float, Ints]:
    """The best subset that holds the first size - 1 variables, and its statistic."""
    first, rest = variables[: size - 1], variables[size - 1 :]
    rows = hessian[first]
    solved = np.linalg.solve(rows[:, first], np.column_stack([gradient[first], rows[:, rest]]))
    score = gradient[rest] - solved[:, 0] @ rows[:, rest]
    information = hessian[rest, rest] - (solved[:, 1:] * rows[:, rest]).sum(axis=0)
    gains = score**2 / np.maximum(information, DAMPING)
    return gradient[first] @ solved[:, 0] + gains.max(), np.append(first, rest[gains.argmax()])


def _children(node: _Node, costs: Floats, size: int, slack: float) -> Iterator[_Node]:
    """Each other subset lacks one of the first size - 1 variables, and holds those before it."""
    if len(node.variables) <= size:
        return
    for place in reversed(range(node.taken, size - 1)):
        if costs[place] < slack:
            (model := copy(node.model)).switch(node.variables[place])
            yield _Node(
                np.delete(node.variables, place), place, model, node.statistic - costs[place]
            )
