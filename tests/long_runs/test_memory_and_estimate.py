import tracemalloc

import numpy as np
import pytest

from exactlogit import InputError, select
from exactlogit.plugin import Progress, Settings, exact_model, subset_problem
from exactlogit.runtime.progress import describe, roughly
from exactlogit_backends.native import solver
from exactlogit_backends.native.forecast import allowance
from exactlogit_backends.native.parallel.worker import Worker
from exactlogit_backends.native.proof import pool
from exactlogit_backends.native.proof.state import SearchState, Snapshot
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree import dive
from exactlogit_backends.native.tree.size import TreeSize
from oracle import enumerate_subsets


def stated(table, **goal):
    problem = select(*table, node_limit=0, progress=False, **goal).problem
    return subset_problem(exact_model(problem))


def test_a_crowded_pool_stops_growing_and_loses_nothing(medium, monkeypatch):
    monkeypatch.setattr(pool, "MOST_NODES", 20)
    problem, sizes = stated(medium, k=4), []
    state = SearchState(problem, Settings(), Snapshot.at_root(problem, 1))
    while not state.pool.exhausted:
        until = state.counts.nodes + 5
        worker = Worker(state, Strategy(order="best-bound", heuristic=False))
        worker.work(lambda until=until: state.counts.nodes >= until)
        sizes.append(len(state.pool))
    assert 20 < max(sizes) <= 20 + problem.n_variables
    best = select(*medium, k=4, progress=False).objective
    assert (state.incumbents.objective, state.bound()) == pytest.approx((best, best), abs=1e-4)


def test_too_many_columns_are_refused(monkeypatch):
    assert solver.MOST_COLUMNS == 10_000
    monkeypatch.setattr(solver, "MOST_COLUMNS", 1000)
    x = np.random.default_rng(0).standard_normal((6, 1001))
    with pytest.raises(InputError, match="up to 1,000 columns"):
        select(x, [0, 1] * 3, k=1)


def test_a_wide_table_needs_no_square_of_its_columns():
    x = np.random.default_rng(0).standard_normal((40, 10_000))
    problem = stated((x, x[:, 7] > 0), k=1)
    tracemalloc.start()
    search = Search(problem, Settings(), Strategy(), None).run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.flatnonzero(search.state.incumbents.ranked[0].selected).tolist() == [7]
    assert peak < 250e6


@pytest.mark.parametrize("copies", [1, 70])  # the taller table takes minorants
def test_arrays_that_start_too_narrow_are_widened(small, copies, monkeypatch):
    x, y = np.tile(small[0], (copies, 1)), np.tile(small[1], copies)
    truth = [copies * loss for loss, _ in enumerate_subsets(*small, k=2)[:4]]
    monkeypatch.setattr(dive, "FIRST_WIDTH", 2)
    result = select(x, y, k=2, top=4, backend_options={"heuristic": False})
    assert [model.objective for model in result.top] == pytest.approx(truth, abs=1e-4)


def test_a_fit_too_wide_for_the_memory_is_refused(monkeypatch):
    x = np.random.default_rng(0).standard_normal((2400, 1100))
    problem = stated((x, x[:, 0] + x[:, 1] > x[::-1, 2]), k=5)
    monkeypatch.setattr("exactlogit.runtime.memory.free_memory", lambda: 100e6)
    with pytest.raises(InputError, match="fits 1,101 columns at once would need"):
        Search(problem, Settings(), Strategy(heuristic=False), None).run()


@pytest.mark.parametrize("goal", [{"k": 6}, {"criterion": "aic"}])
def test_the_estimated_tree_is_near_the_real_one(medium, goal):
    problem = stated(medium, **goal)
    search = Search(problem, Settings(), Strategy(), None).run()
    (root,) = Snapshot.at_root(problem, 1).open_nodes
    size = TreeSize(problem, Strategy(), root, search.state.incumbents.cutoffs, np.zeros(1, bool))
    for _ in range(200):
        size.sample(picks=search.state.incumbents.ranked[0].selected.sum())
    assert 1 / 5 < size.nodes() / search.state.counts.nodes < 5


def test_a_hopeless_search_says_so(endless):
    seen = []

    def stop_at_an_estimate(progress):
        if progress.seconds_left and not seen:
            seen.append(progress)
            raise KeyboardInterrupt

    settings = Settings(forecast=True, report=stop_at_an_estimate, time_limit=300)
    Search(stated(endless, k=25), settings, Strategy(), None).run()
    assert seen[0].seconds_left > 3600


def test_the_estimate_is_free_on_short_runs_and_cheap_on_long_ones():
    assert allowance(1.9) == 0
    assert all(allowance(seconds) < 0.02 * seconds for seconds in (30, 600, 1e6))


def test_time_left_is_given_to_one_digit():
    assert [roughly(seconds) for seconds in (0.2, 47, 1300, 3e5, 1e9, 1e30)] == [
        *("about 1 s", "about 50 s", "about 20 minutes"),
        *("about 3 days", "about 30 years", "over 1,000 years"),
    ]
    assert describe(Progress(2.0, 1.0, 9, 47.0, 2), 3).endswith("2 workers | about 50 s left")
