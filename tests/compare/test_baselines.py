"""Each baseline against a plain rewrite of its method on the oracle's fit."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2

from exactlogit import Options
from exactlogit.api.select import state_problem
from exactlogit.compare.baselines import BASELINES
from exactlogit.compare.baselines.base import Task
from exactlogit.data.prepare import prepare
from exactlogit.simulate import simulate
from oracle import enumerate_subsets, least_loss

GREEDY = [name + test for name in ("forward", "backward", "stepwise") for test in ("", "-p")]


def problem_of(x, y, **given):
    options = Options.parse(given)
    return state_problem(prepare(x, y, options), options)


def chosen(name, x, y, **given):
    problem = problem_of(x, y, **given)
    assert BASELINES[name].refusal(problem) is None
    return set(np.flatnonzero(BASELINES[name].choose(Task(problem))).tolist())


@pytest.fixture(scope="module")
def decoy():
    """x0 and x1 drive y, and x2 is nearly their sum, so that it enters first."""
    random = np.random.default_rng(4)
    x = random.standard_normal((400, 6))
    x[:, 2] = x[:, 0] + x[:, 1] + 0.7 * x[:, 2]
    return x, random.logistic(size=400) < 2 * (x[:, 0] + x[:, 1])


def greedy(x, y, start, moves, accepts):
    def loss(subset):
        return least_loss(x[:, sorted(subset)], y)

    current = set(start)
    while options := [current ^ {j} for j in moves(current)]:
        best = min(options, key=loss)
        if not accepts(current, 2 * abs(loss(current) - loss(best))):
            break
        current = best
    return current


@pytest.mark.parametrize(
    ("suffix", "goal", "price"),
    [
        ("", {"k": 3}, 0),
        ("", {"criterion": "aic"}, 2),
        ("", {"criterion": "bic", "k": 2}, np.log(150)),
        ("-p", {"k": 5}, chi2.isf(0.05, 1)),
    ],
)
def test_forward_and_backward_take_the_textbook_steps(suffix, goal, price):
    drawn, every, k = simulate(150, 7, [0, 1, 4], rho=0.7, seed=5), set(range(7)), goal.get("k", 7)
    x, y = drawn.x, drawn.y
    forward = greedy(x, y, (), every.difference, lambda now, gain: len(now) < k and gain > price)
    backward = greedy(x, y, every, list, lambda now, cost: len(now) > k or cost < price)
    assert chosen("forward" + suffix, x, y, **goal) == forward
    assert chosen("backward" + suffix, x, y, **goal) == backward


@pytest.mark.parametrize("suffix", ["", "-p"])
def test_stepwise_drops_the_decoy_that_forward_keeps(decoy, suffix):
    best = set(enumerate_subsets(*decoy, criterion="bic")[0][1])
    assert 2 not in best
    assert 2 in chosen("forward" + suffix, *decoy, criterion="bic")
    assert chosen("stepwise" + suffix, *decoy, criterion="bic") == best


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("k", [1, 3, 5])
def test_score_maximises_the_chi_square(seed, k):
    drawn = simulate(60, 10, 4, rho=0.85, seed=seed)
    x, y = np.column_stack([drawn.x, drawn.x[:, 0] - drawn.x[:, 1], np.ones(60)]), drawn.y

    def unexplained(subset):  # at the null model, the statistic is n times a regression's R^2
        columns = np.column_stack([np.ones(60), x[:, list(subset)]])
        return np.sum((y - columns @ np.linalg.lstsq(columns, y)[0]) ** 2)

    least = min(map(unexplained, combinations(range(12), k)))
    assert unexplained(chosen("score", x, y, k=k)) == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("name", ["lasso", "elastic-net", "mcp", "scad", "abess"])
def test_a_library_recovers_a_clear_support(name):
    pytest.importorskip(BASELINES[name].requires)
    drawn = simulate(400, 8, [1, 4, 6], seed=1)
    x = drawn.x * np.geomspace(1e-3, 1e3, 8)
    x[:, 2] = 7.0
    assert chosen(name, x, drawn.y, k=3) == {1, 4, 6}
    assert chosen(name, x, drawn.y, criterion="bic") == {1, 4, 6}
    assert chosen(name, x, drawn.y, k=2, exclude="x1") == {4, 6}
    assert chosen(name, x, drawn.y, k=0) == set()


@pytest.mark.parametrize("name", [*GREEDY, "score"])
def test_forced_variables_are_honoured(decoy, name):
    assert chosen(name, *decoy, k=2, include="x5", exclude=["x2", "x1"]) == {0, 5}


@pytest.mark.parametrize("name", BASELINES)
def test_a_rule_is_refused_by_name(decoy, name):
    pytest.importorskip(BASELINES[name].requires or "numpy")
    refusal = BASELINES[name].refusal(problem_of(*decoy, k=2, together=["x3", "x4"]))
    assert "cannot honour" in refusal
    assert "x3" in refusal


def test_what_a_library_lacks_is_refused(decoy):
    assert "offset" in BASELINES["lasso"].refusal(problem_of(*decoy, offset=np.ones(400)))
    assert "forced in" in BASELINES["lasso"].refusal(problem_of(*decoy, include="x0"))


def test_backward_gives_no_model_that_is_too_large(decoy):
    task = Task(problem_of(*decoy, k=2), time_limit=0)
    assert BASELINES["backward"].choose(task) is None
    assert task.stopped
