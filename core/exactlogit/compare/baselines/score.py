"""Best subset by score chi-square, as SAS's SELECTION=SCORE does (Venter 2020, appendix C).

At the null model, a subset S has the statistic g_S' H_SS^-1 g_S. Branch and bound finds the subset
with the largest. That is exact for the statistic, which only approximates the likelihood.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.compare.baselines.base import Task

DAMPING = 1e-8  # lets dependent columns be inverted together
TIE = 1e-7


class _Node(NamedTuple):
    """The regression on all the variables still allowed. The first `taken` of them must stay."""

    variables: Ints
    taken: int
    inverse: Floats
    beta: Floats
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
    miss = loss.miss(task.refit(np.zeros_like(task.forced)).fit.margin)
    gram = weighted_gram_of(design.columns, design.weight * miss * (1 - miss))
    hessian = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    scale = np.sqrt(np.maximum(hessian.diagonal(), DAMPING * gram[0, 0]))
    gradient = design.columns[1:] @ (design.weight * miss) / scale
    return hessian / np.outer(scale, scale) + DAMPING * np.eye(len(scale)), gradient


def _best_of_size(task: Task, hessian: Floats, gradient: Floats, size: int) -> Bools:
    variables = np.r_[np.flatnonzero(task.forced), np.flatnonzero(task.allowed & ~task.forced)]
    inverse = np.linalg.inv(hessian[np.ix_(variables, variables)])
    beta = inverse @ gradient[variables]
    statistic = float(beta @ gradient[variables])
    root = _Node(variables, int(task.forced.sum()), inverse, beta, statistic)
    best, record = variables[:0], -np.inf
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


def _costliest_first(node: _Node) -> tuple[_Node, Floats]:
    """Order the free variables by what the statistic loses without each."""
    costs = node.beta**2 / np.maximum(node.inverse.diagonal(), 0.5)
    costs[: node.taken] = np.inf
    order = np.argsort(-costs, kind="stable")
    inverse = node.inverse[order][:, order]
    ordered = _Node(node.variables[order], node.taken, inverse, node.beta[order], node.statistic)
    return ordered, costs[order]


def _completed(hessian: Floats, gradient: Floats, variables: Ints, size: int) -> tuple[float, Ints]:
    """The best subset that holds the first size - 1 variables, and its statistic."""
    first, rest = variables[: size - 1], variables[size - 1 :]
    rows = hessian[first]
    solved = np.linalg.solve(rows[:, first], np.column_stack([gradient[first], rows[:, rest]]))
    pull = gradient[rest] - solved[:, 0] @ rows[:, rest]
    room = hessian[rest, rest] - (solved[:, 1:] * rows[:, rest]).sum(axis=0)
    gains = pull**2 / np.maximum(room, DAMPING)
    return gradient[first] @ solved[:, 0] + gains.max(), np.append(first, rest[gains.argmax()])


def _children(node: _Node, costs: Floats, size: int, slack: float) -> Iterator[_Node]:
    """Each other subset lacks one of the first size - 1 variables, and holds those before it."""
    if len(node.variables) <= size:
        return
    for place in reversed(range(node.taken, size - 1)):
        if costs[place] < slack:
            line, kept = node.inverse[place], np.arange(len(costs)) != place
            ratio = line[kept] / max(line[place], 0.5)
            yield _Node(
                node.variables[kept],
                place,
                node.inverse[kept][:, kept] - np.outer(ratio, line[kept]),
                node.beta[kept] - ratio * node.beta[place],
                node.statistic - costs[place],
            )
