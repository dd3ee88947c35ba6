"""Other libraries' sparse fits. Each gives a path of supports, and the best refit wins."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.compare.baselines.base import Task

PATH_STEPS, PATH_DEPTH, BISECTIONS = 60, 1e-3, 12
# The usual 3 and 3.7 assume a loss of curvature 1. The logistic loss has at most a quarter of it.
MCP_GAMMA, SCAD_GAMMA = 3.0 * 4, 1 + 2.7 * 4

FitAt = Callable[[float], Floats]  # from a penalty's strength to the coefficients


def elastic_net(l1_share: float, task: Task) -> Bools:
    from sklearn.linear_model import LogisticRegression

    x, data = _columns(task), task.problem.dataset
    model = LogisticRegression(
        solver="saga", l1_ratio=l1_share, warm_start=True, max_iter=500, random_state=task.seed
    )
    defaults = model.get_params()
    if defaults.get("penalty") == "l2":  # before version 1.8, the ratio alone is not enough
        model.set_params(penalty="elasticnet")

    def fit_at(strength: float) -> Floats:
        alpha = strength * data.weights.sum() / l1_share  # version 1.10 retires C for it
        model.set_params(**{"alpha": alpha} if "alpha" in defaults else {"C": 1 / alpha})
        return model.fit(x, data.y, sample_weight=data.weights).coef_[0]

    return _best_on_path(task, x, fit_at)


def mcp(task: Task) -> Bools:
    from skglm.penalties import MCPenalty

    return _concave(task, lambda strength: MCPenalty(strength, MCP_GAMMA))


def scad(task: Task) -> Bools:
    from skglm.penalties import SCAD

    return _concave(task, lambda strength: SCAD(strength, SCAD_GAMMA))


def abess(task: Task) -> Bools:
    from abess.linear import LogisticRegression

    x, data = _columns(task), task.problem.dataset
    groups = np.unique(task.problem.owner[_usable(task)], return_inverse=True)[1]

    def support(size: int) -> Bools:
        model = LogisticRegression(support_size=[size], group=groups)
        return _support(task, model.fit(x, data.y.astype(int), sample_weight=data.weights).coef_)

    most = min(task.most, len(set(groups)))
    sizes = range(1 if task.problem.criterion else max(most, 1), most + 1)
    return task.best_of(map(support, sizes))


def _concave(task: Task, penalty: Callable[[float], Any]) -> Bools:
    from skglm.datafits import Logistic
    from skglm.solvers import AndersonCD

    x, sign = np.asfortranarray(_columns(task)), np.where(task.problem.dataset.y, 1.0, -1.0)
    solver = AndersonCD(max_iter=20, max_epochs=500, fit_intercept=True)
    fits = {np.inf: np.zeros(x.shape[1] + 1)}  # by strength; the intercept is last

    def fit_at(strength: float) -> Floats:
        # A concave penalty keeps what it starts with, so start from the sparser side.
        beta = fits[min(known for known in fits if known >= strength)].copy()
        start = beta, x @ beta[:-1] + beta[-1]
        fits[strength] = solver.solve(x, sign, Logistic(), penalty(strength), *start)[0]
        return fits[strength][:-1]

    return _best_on_path(task, x, fit_at)


def _best_on_path(task: Task, x: Floats, fit_at: FitAt) -> Bools:
    from sklearn.exceptions import ConvergenceWarning

    data = task.problem.dataset
    shares = data.weights / data.weights.sum()
    strongest = float(np.abs((shares * (data.y - shares @ data.y)) @ x).max(initial=0))
    with warnings.catch_warnings():
        # Under separation the end of a path converges slowly, but only its supports are used.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return task.best_of(_supports(task, fit_at, strongest) if strongest else ())


def _supports(task: Task, fit_at: FitAt, strongest: float) -> Iterator[Bools]:
    """Weaken the penalty until more than k variables enter, then bisect for exactly k."""
    strong = strongest
    for weak in strongest * np.geomspace(1, PATH_DEPTH, PATH_STEPS)[1:]:
        yield (support := _support(task, fit_at(weak)))
        if support.sum() > task.most:
            break
        strong = weak
    for _ in range(BISECTIONS if support.sum() > task.most else 0):
        middle = np.sqrt(strong * weak)
        yield (support := _support(task, fit_at(middle)))
        strong, weak = (strong, middle) if support.sum() > task.most else (middle, weak)


def _usable(task: Task) -> Bools:
    """The allowed columns that are not constant."""
    problem = task.problem
    return task.allowed[problem.owner] & (np.ptp(problem.dataset.x, axis=0) > 0)


def _columns(task: Task) -> Floats:
    """The usable columns, with weighted mean 0 and variance 1."""
    problem, data = task.problem, task.problem.dataset
    usable = _usable(task)
    x = (data.x[:, usable] - problem.scaling.centre[usable]) / problem.scaling.scale[usable]
    return x - np.average(x, axis=0, weights=data.weights)


def _support(task: Task, beta: Floats) -> Bools:
    """A variable is selected if any of its columns is."""
    return np.isin(np.arange(len(task.allowed)), task.problem.owner[_usable(task)][beta != 0])
