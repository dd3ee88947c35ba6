"""Lists of the best subsets, held against enumeration."""

import json

import numpy as np
import pytest

from awkward import KINDS, plain, redundant, separated
from exactlogit import InputError, select
from oracle import enumerate_subsets

QUIET = {"threads": 1, "progress": False}


def positions(model):
    return tuple(int(name[1:]) for name in model.selected)


def assert_honest(result, truth):
    """What a list claims holds, whether or not the run finished."""
    objective_of = {subset: objective for objective, subset in truth}
    listed = [positions(model) for model in result.top]
    assert len(set(listed)) == len(listed)
    assert result.top[0].selected == result.selected
    for place, model in enumerate(result.top):
        assert model.objective == pytest.approx(objective_of[positions(model)], abs=1e-4)
        assert not model.proven or model.objective == pytest.approx(truth[place][0], abs=2e-4)
    others = [objective for objective, subset in truth if subset not in listed]
    assert result.ranking.bound <= min(others, default=np.inf) + 1e-5


def assert_exact(result, truth, length):
    assert_honest(result, truth)
    assert len(result.top) == length
    assert result.ranking.complete
    assert all(model.proven for model in result.top)


@pytest.mark.parametrize("goal", [{"k": 3}, {"criterion": "aic"}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_the_list_equals_enumeration(kind, goal):
    x, y = kind(np.random.default_rng(3))
    truth = enumerate_subsets(x, y, **goal)
    assert_exact(select(x, y, top=12, **goal, **QUIET), truth, 12)
    assert_exact(select(x, y, top=5, threads=2, **goal), truth, 5)
    within = sum(objective <= truth[0][0] + 2.5 for objective, _ in truth)
    assert_exact(select(x, y, margin=2.5, **goal, **QUIET), truth, within)


@pytest.mark.parametrize("backend", ["native", "highs"])
def test_the_list_obeys_the_rules(backend):
    x, y = plain(np.random.default_rng(1), n=40, p=6)
    truth = enumerate_subsets(
        x,
        y,
        k=4,
        allowed=lambda s: 0 in s and (1 in s) == (2 in s) and not {3, 4} <= s,
        bounds=[(-np.inf, np.inf)] * 5 + [(0, np.inf)],
    )
    rules = {"include": "x0", "together": "x1,x2", "at_most_one": "x3,x4", "sign": {"x5": "+"}}
    run = {"k": 4, "backend": backend, **rules, **QUIET}
    assert_exact(select(x, y, top=3, **run), truth, 3)
    within = sum(objective <= truth[0][0] + 0.5 for objective, _ in truth)
    assert_exact(select(x, y, margin=0.5, **run), truth, within)


@pytest.mark.parametrize("backend", ["native", "highs"])
def test_a_list_longer_than_the_choice_holds_every_subset(backend):
    x, y = plain(np.random.default_rng(0), n=30, p=2)
    result = select(x, y, top=50, backend=backend, **QUIET)
    assert_exact(result, enumerate_subsets(x, y, criterion="bic"), 4)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["top_bound"] is None


def test_ties_are_listed_by_the_tie_rule():
    x, y = redundant(np.random.default_rng(2))
    truth = enumerate_subsets(x, y, k=3)
    expected = sorted(truth, key=lambda pair: (round(pair[0], 5), len(pair[1]), pair[1]))
    top = select(x, y, k=3, top=20, **QUIET).top
    assert [positions(model) for model in top] == [subset for _, subset in expected[:20]]


def test_a_stopped_run_claims_only_what_it_proved():
    x, y = plain(np.random.default_rng(5), n=80, p=9)
    truth, unfinished = enumerate_subsets(x, y, k=3), 0
    for stop in [{"node_limit": n} for n in (0, 5, 20, 40, 80)] + [{"gap": 0.3}, {"time_limit": 0}]:
        result = select(x, y, k=3, top=10, **stop, **QUIET)
        assert_honest(result, truth)
        assert result.ranking.complete != any("is not proven" in note for note in result.notes)
        unfinished += not result.ranking.complete
    assert unfinished >= 4


def test_a_surrogate_gives_a_list_without_a_false_proof():
    x, y = plain(np.random.default_rng(4), n=30, p=4)
    result = select(x, y, k=2, top=3, formulation="sato", **QUIET)
    assert len(result.top) == 3
    assert_honest(result, enumerate_subsets(x, y, k=2))


def test_countless_ties_within_a_margin_are_cut_off_with_a_note():
    x, y = separated(np.random.default_rng(0))
    x = np.column_stack([y, x, np.random.default_rng(1).standard_normal((40, 4))])
    result = select(x, y, k=12, margin=0.1, **QUIET)
    assert len(result.top) == 1000
    assert not result.ranking.complete
    assert any("more may lie within the margin" in note for note in result.notes)


@pytest.mark.parametrize(("goal", "by"), [({"k": 2}, "aic"), ({"criterion": "bic"}, "bic")])
def test_weights_and_shares(goal, by):
    x, y = plain(np.random.default_rng(6), p=4)
    result = select(x, y, top=6, **goal, **QUIET)
    criterion = {subset: value for value, subset in enumerate_subsets(x, y, criterion=by)}
    evidence = np.array([np.exp(-criterion[positions(model)] / 2) for model in result.top])
    weights = evidence / evidence.sum()
    assert [model.weight for model in result.top] == pytest.approx(weights, abs=1e-6)
    for name, share in result.ranking.shares.items():
        assert share == pytest.approx(weights @ [name in m.selected for m in result.top], abs=1e-6)


@pytest.mark.parametrize("bad", [{"top": 0}, {"margin": -1}, {"margin": float("nan")}])
def test_bad_requests_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        select([[0], [1], [2]], [0, 1, 0], **bad)
