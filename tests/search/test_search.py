"""The native search against brute force."""

import csv
from functools import cache
from itertools import product

import numpy as np
import pytest

import awkward
from exactlogit import select
from oracle import enumerate_subsets, least_loss

GOALS = [
    (0, None),
    (1, None),
    (3, None),
    (5, None),
    (9, None),
    (None, "aic"),
    (None, "bic"),
    (2, "aic"),
]


@cache
def case(kind, seed):
    x, y = kind(np.random.default_rng(seed))
    return x, y, enumerate_subsets(x, y)


def best_of(losses, rows, k, criterion):
    """The optimum, and the subset that the tie rule picks."""
    times, penalty = {None: (1, 0), "aic": (2, 2), "bic": (2, np.log(rows))}[criterion]
    scored = [
        (times * loss + penalty * (1 + len(s)), s) for loss, s in losses if k is None or len(s) <= k
    ]
    optimum = min(scored)[0]
    return optimum, min((len(s), s) for value, s in scored if value < optimum + 1e-6)[1]


def positions(result):
    return tuple(int(name[1:]) for name in result.selected)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", awkward.KINDS)
def test_the_optimum_and_its_tie_match_enumeration_on_one_thread_and_two(kind, seed):
    x, y, losses = case(kind, seed)
    for (k, criterion), threads in product(GOALS, (1, 2)):
        heuristic = (seed + threads) % 2 == 0  # the seeds take turns at the two pairings
        optimum, subset = best_of(losses, len(y), k, criterion)
        options = {"threads": threads, "backend_options": {"heuristic": heuristic}}
        result = select(x, y, k=k, criterion=criterion, **options)
        assert (result.status, positions(result)) == ("optimal", subset)
        assert result.objective == pytest.approx(optimum, abs=1e-5)
        assert optimum - 1e-4 <= result.bound <= optimum + 1e-6


@pytest.mark.parametrize("kind", awkward.KINDS)
def test_no_stop_overstates_the_bound_or_the_status(kind):
    x, y, losses = case(kind, 0)
    stops = [{"node_limit": nodes} for nodes in (0, 1, 2, 3, 5, 8, 13, 21, 34)]
    stops += [{"time_limit": 0}, {"gap": 0.01}, {"gap": 0.2}]
    flip = awkward.KINDS.index(kind) % 2 == 0  # the kinds take turns at the two pairings
    for (k, criterion, heuristic), stop in product(
        [(3, None, flip), (None, "aic", not flip)], stops
    ):
        optimum, _ = best_of(losses, len(y), k, criterion)
        result = select(
            x, y, k=k, criterion=criterion, backend_options={"heuristic": heuristic}, **stop
        )
        assert result.bound <= optimum + 1e-6 <= result.objective + 2e-5
        assert (result.status == "optimal") == (result.objective - result.bound <= 1e-4)
        assert result.status in ("optimal", "gap_reached" if "gap" in stop else next(iter(stop)))
        assert result.gap <= stop.get("gap", np.inf) or result.status == "optimal"
        assert result.run.nodes <= stop.get("node_limit", np.inf)


@pytest.mark.parametrize("selector", ["blend", "wald", "fractional"])
@pytest.mark.parametrize("order", ["depth", "best-bound"])
@pytest.mark.parametrize("branching", ["blocks", "single"])
def test_every_strategy_finds_the_same_subset(branching, order, selector):
    strategy = {"branching": branching, "order": order, "selector": selector, "heuristic": False}
    for kind, (k, criterion) in product(awkward.KINDS, [(3, None), (None, "bic")]):
        x, y, losses = case(kind, 1)
        result = select(x, y, k=k, criterion=criterion, backend_options=strategy)
        assert (result.status, positions(result)) == (
            "optimal",
            best_of(losses, len(y), k, criterion)[1],
        )


def test_blocks_need_fewer_fits_than_single_variables():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((300, 40)), rng.random(300) < 0.5
    single = select(x, y, k=4, threads=1, backend_options={"branching": "single"})
    blocks = select(x, y, k=4, threads=1)
    assert blocks.selected == single.selected
    assert 0 < blocks.run.fits < single.run.fits / 2


def test_units_order_and_labels_do_not_matter():
    rng = np.random.default_rng(5)
    x, y = awkward.plain(rng, n=200, p=12)
    order, scales = rng.permutation(12), 10.0 ** rng.integers(-9, 10, 12)
    plain, changed = select(x, y, k=4), select(((x + 3) * scales)[:, order], ~y, k=4)
    assert changed.objective == pytest.approx(plain.objective, abs=1e-7)
    assert sorted(order[list(positions(changed))]) == list(positions(plain))


def test_the_reported_coefficients_give_the_reported_likelihood():
    for kind in awkward.KINDS:
        x, y, _ = case(kind, 2)
        result = select(x, y, k=3, firth=False)
        predictor = result.intercept + x[:, list(positions(result))] @ list(result.coef.values())
        loglik = -np.logaddexp(0, np.where(y, -predictor, predictor)).sum()
        assert loglik == pytest.approx(result.loglik, abs=1e-5)


def test_separation_is_named_and_its_coefficients_are_repeatable():
    rng = np.random.default_rng(1)
    x, y = awkward.plain(rng, n=200)
    x[:, 4] = y & (rng.random(200) < 0.4)
    first, second = select(x, y, k=3, threads=1), select(x, y, k=3, threads=2)
    assert first.separating == ["x4"]
    assert any("separated in part" in note for note in first.notes)
    assert first.coef == second.coef


def test_a_row_far_from_the_boundary_is_not_separation():
    x, y = awkward.plain(np.random.default_rng(2), n=200, p=1)
    x[0], y = 500.0, np.append(True, x[1:, 0] + np.random.default_rng(3).logistic(size=199) > 0)
    assert select(x, y, k=1).separating == []


def test_countless_ties_end_quickly_in_one_answer():
    x, y = awkward.plain(np.random.default_rng(0), n=40, p=150)
    first, second = select(x, y, k=20, threads=1), select(x, y, k=20, threads=2)
    assert (first.status, first.selected) == ("optimal", second.selected)
    assert first.objective < 1e-6
    assert any("subsets tie" in note for note in first.notes)


def test_a_wide_table_hides_no_pair_outside_the_shortlist():
    rng = np.random.default_rng(4)
    x, signal = rng.standard_normal((150, 400)), rng.standard_normal(150)
    x[:, 311] = x[:, 17] + 0.01 * signal
    y = 2 * signal + rng.logistic(size=150) > 0
    result = select(x, y, k=2)
    assert (result.status, positions(result)) == ("optimal", (17, 311))
    assert result.objective == pytest.approx(least_loss(x[:, [17, 311]], y), abs=1e-6)


def test_known_optima_of_public_tables(tables):
    with open(tables.parent / "reference.csv", newline="") as file:
        cases = [row for row in csv.DictReader(file) if row["tier"] == "quick"]
    assert cases
    for row in cases:
        goal = {"k": row["goal"]} if row["goal"].isdigit() else {"criterion": row["goal"]}
        result = select(tables / row["data"], "y", **goal)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(float(row["objective"]), abs=2e-4)


def test_signs_prune_the_search_instead_of_filtering_its_leaves():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((300, 40)), rng.random(300) < 0.5
    free, signed = (select(x, y, k=5, threads=1, **rule) for rule in ({}, {"sign": "-"}))
    assert signed.run.nodes < free.run.nodes
