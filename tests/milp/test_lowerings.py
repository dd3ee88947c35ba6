"""Each lowering keeps the optimum and the start, and no solver's word is taken on trust."""

from dataclasses import replace

import numpy as np
import pytest

from exactlogit.ir.check import violation
from exactlogit.ir.links import links_to_sos1
from exactlogit.lowering.chain import lower, solve_model
from exactlogit.lowering.checked import with_known_point
from exactlogit.plugin import Construct, Settings, Solution, Termination
from exactlogit.testing import linear_cases as cases
from exactlogit_backends.highs import Highs


def solved(model, **settings):
    return solve_model(model, Highs(), Settings(**settings))


@pytest.mark.parametrize(
    ("bounds", "steps"),
    [
        ((-10, 10), ("link to big-M",)),
        ((1.5, 3), ("link to big-M",)),
        ((-3, -0.5), ("link to big-M",)),
        ((-1e4, 1e4), ("link to big-M",)),
        ((-1e7, 1e7), ("link to branching",)),
        ((0, np.inf), ("link to branching",)),
    ],
)
def test_links_keep_the_optimum(bounds, steps):
    model, optimum = cases.sparse_regression(*bounds)
    assert solved(model).lowerings == steps
    for written in (model, links_to_sos1(model)):
        solution = solved(written)
        assert violation(model, solution.x[: model.n_columns]) is None
        assert written.objective(solution.x) == pytest.approx(optimum, abs=1e-5)
        assert solution.bound == pytest.approx(optimum, abs=1e-5)


@pytest.mark.parametrize("takes", [frozenset(), frozenset({Construct.SOS1})])
@pytest.mark.parametrize(
    "model",
    [cases.ordered_sets(1).model, cases.ordered_sets(2).model]
    + [cases.sparse_regression(*bounds).model for bounds in [(-5, 5), (1.5, np.inf)]],
)
def test_a_start_stays_feasible(model, takes):
    lowered = lower(replace(model, start=solved(model).x), takes).model
    assert violation(lowered, lowered.start) is None


@pytest.mark.parametrize("limit", [0, 1, 3, 8])
def test_stopped_branching_leaves_a_valid_bound(limit):
    model, optimum = cases.sparse_regression(-np.inf, np.inf)
    solution = solved(model, node_limit=limit)
    assert solution.termination is Termination.NODE_LIMIT
    assert solution.bound <= optimum + 1e-6
    assert solution.x is None or violation(model, solution.x) is None


def test_with_no_time_the_start_comes_back():
    model = cases.market_split(slack=False, started=True).model
    solution = solved(model, time_limit=0)
    assert (solution.termination, solution.bound) == (Termination.TIME_LIMIT, -np.inf)
    assert np.array_equal(solution.x, model.start)


def test_unbounded_and_infeasible_are_told_apart():
    model = cases.unbounded()
    assert solved(model).termination is Termination.UNBOUNDED
    no_integer_fits = replace(model, lower=np.r_[0.2, 0, -np.inf], upper=np.r_[0.8, 1, np.inf])
    assert solved(no_integer_fits).termination is Termination.INFEASIBLE


@pytest.mark.parametrize(
    "claim",
    [Solution(Termination.SOLVED, bound=99), Solution(Termination.INFEASIBLE, bound=np.inf)],
)
def test_a_claim_that_a_known_point_refutes_is_dropped(claim):
    model = cases.market_split(slack=False, started=True).model
    solution = with_known_point(claim, model, model.start)
    assert (solution.termination, solution.bound) == (Termination.SOLVED, -np.inf)
    assert "discarded" in solution.notes[0]


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [(3, 0.1, "row fit"), (8, 0.5, "integrality of z[3]"), (10, -99, "bounds of error[0]")],
)
def test_a_violation_is_named(column, change, words):
    model = cases.sparse_regression(-10, 10).model
    x = solved(model).x
    x[column] += change
    assert words in violation(model, x)


def test_broken_links_and_sets_are_found():
    model = cases.sparse_regression(-10, 10).model
    x = solved(model).x
    model.values("z", x)[:] = 0
    assert "link of beta" in violation(model, x)
    model = cases.ordered_sets(2).model
    ranked = np.argsort(model.sos[0].sets.data[:6])
    assert violation(model, 1.0 * np.isin(np.arange(18), ranked[[2, 3]])) is None
    assert "SOS2" in violation(model, 1.0 * np.isin(np.arange(18), ranked[[2, 4]]))
