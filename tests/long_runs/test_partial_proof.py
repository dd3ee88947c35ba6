"""What a stopped search says is proven, held against enumeration."""

import json
import math
import os
import signal
import time
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from exactlogit import path, select, stability
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.partial import challenge, solving
from exactlogit.solve.partial.proof import PartialProof
from exactlogit_backends.native import forecast
from oracle import enumerate_subsets

pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ModelWarning")

NAMES = [*"abcdefg", "kind"]
GROUPS = [*([j] for j in range(7)), [7, 8, 9]]
UNSEARCHED = {"node_limit": 0, "backend_options": {"heuristic": False}, "progress": False}
GOALS = [{"criterion": "bic"}, {"criterion": "aic"}, {"k": 4}, {"criterion": "aic", "k": 5}]
GOALS += [{"criterion": "aicc"}, {"criterion": "ebic"}]
RULES = [
    ({}, lambda subset: True),
    ({"include": "g", "at_most_one": [["a", "b"]]}, lambda s: 6 in s and not {0, 1} <= s),
    (
        {"requires": [("c", "f")], "together": [["d", "e"]]},
        lambda s: (2 not in s or 5 in s) and (3 in s) == (4 in s),
    ),
]


@cache
def table(seed):
    """A frame, its labels and weights, and the least loss of every subset."""
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(size=(150, 7)) + 0.5 * rng.normal(size=(150, 1)), rng.integers(0, 4, 150)
    y = rng.random(150) < expit(x @ rng.permutation([1.5, -1, 0.6, 0.4, -0.3, 0, 0]) + 0.2 * kind)
    weights = rng.integers(1, 4, 150) if seed % 2 else np.ones(150)
    frame = pd.DataFrame(x, columns=NAMES[:-1]).assign(kind=np.array([*"pqrs"])[kind])
    columns = np.column_stack([x, np.eye(4)[kind][:, 1:]])
    return frame, y, weights, enumerate_subsets(columns, y, groups=GROUPS, weights=weights)


def objectives(seed, allowed, k=8, criterion=None):
    *_, weights, losses = table(seed)
    n, found = weights.sum(), {}
    for loss, subset in losses:
        size, width = len(subset), 1 + sum(len(GROUPS[v]) for v in subset)
        penalty = {
            "aic": 2 * width,
            "aicc": 2 * width * n / (n - width - 1),
            "bic": width * math.log(n),
            "ebic": width * math.log(n) + 2 * math.log(math.comb(8, size)),
        }
        if size <= k and allowed(set(subset)):
            names = frozenset(NAMES[v] for v in subset)
            found[names] = 2 * loss + penalty[criterion] if criterion else loss
    return found


def assert_true(outcome, proof, truth):
    chosen = frozenset(outcome.selected)
    assert outcome.objective == pytest.approx(truth[chosen], abs=1e-6)
    assert outcome.bound <= min(truth.values()) + 1e-6
    better = [subset for subset, value in truth.items() if value < outcome.objective - 1e-4]
    assert (proof is None) == (outcome.status == "optimal")
    for subset in better:
        assert proof.none_up_to_size is None or len(subset) > proof.none_up_to_size
        assert len(subset ^ chosen) > proof.none_within_changes
        assert subset.issuperset(proof.must_have)
        assert subset.isdisjoint(proof.cannot_have)


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_every_statement_holds_and_a_better_model_is_adopted(goal):
    proofs = []
    for seed, (rules, allowed) in enumerate(RULES):
        frame, y, weights, _ = table(seed)
        truth = objectives(seed, allowed, **goal)
        for heuristic, nodes in ((True, 70), (False, 30), (False, None)):
            options = UNSEARCHED | {"backend_options": {"heuristic": heuristic}}
            first = select(frame, y, weights=weights, **goal, **rules, **options)
            outcome, proof = solving.prove_part(first, SolveOptions.parse({}), 60, nodes)
            assert_true(outcome, proof, truth)
            proofs += filter(None, [proof])
        assert outcome.status == "optimal"
    assert any(p.none_up_to_size for p in proofs)
    assert any(p.must_have for p in proofs)


def test_the_statements_hold_of_a_model_that_stays_second_rate(monkeypatch):
    """With nothing adopted, better models remain for a false statement to miss."""
    refused = SimpleNamespace(objective=math.inf)
    monkeypatch.setattr(challenge, "refitted", lambda *_: refused)
    proofs = []
    for seed, (goal, (rules, allowed)) in enumerate(zip(GOALS[2::-1], RULES, strict=True)):
        frame, y, weights, _ = table(seed)
        truth = objectives(seed, allowed, **goal)
        first = select(frame, y, weights=weights, **goal, **rules, **UNSEARCHED)
        for subset in sorted(truth, key=truth.get)[1:4]:
            subsets, fitter = first.problem.subsets, challenge.Fitter(first.problem.design)
            best = subsets.evaluate(fitter, np.isin(NAMES, list(subset)))
            poor = replace(first, best=best, objective=best.objective, selected=list(subset))
            outcome, proof = solving.prove_part(poor, SolveOptions.parse({}), 60, 300)
            assert_true(outcome, proof, truth)
            proofs.append(proof)
    assert any(p.must_have for p in proofs)
    assert any(p.none_within_changes for p in proofs)
    assert any(p.cannot_have for p in proofs)


def test_an_adopted_model_passes_the_rules_on_the_fit_and_heads_the_runners_up():
    frame, y, *_ = table(0)
    options = {"criterion": "aic", "max_p": 0.01, "sign": {"a": "+"}, "top": 3}
    first = select(frame, y, **options, **UNSEARCHED)
    outcome, _ = solving.prove_part(first, SolveOptions.parse({"top": 3}), 60)
    assert outcome.objective < first.objective
    assert outcome.selected == select(frame, y, **options).selected
    assert outcome.ranking.models[0].selected == outcome.selected


def test_a_hopeless_search_leaves_time_for_the_statements(endless, monkeypatch):
    monkeypatch.setattr(forecast.Forecast, "seconds_left", lambda _: 1e6)
    monkeypatch.setattr(solving, "SHARE", 0.999)
    prove_part, given = solving.prove_part, []

    def within_a_few_nodes(outcome, options, seconds, _):
        given.append(seconds)
        return prove_part(outcome, options, seconds, 2000)

    monkeypatch.setattr(solving, "prove_part", within_a_few_nodes)
    result = select(*endless, k=25, time_limit=200, progress=False)
    assert result.status == "time_limit"
    assert result.run.solve_seconds < 100 < given[0]
    assert result.partial_proof.none_up_to_size >= 1


def test_a_proof_within_reach_keeps_the_whole_limit(medium, monkeypatch):
    monkeypatch.setattr(solving, "SHARE", 1.0)
    result = select(*medium, k=5, time_limit=100, progress=False)
    assert (result.status, result.partial_proof) == ("optimal", None)
    assert "What is proven" not in result.summary()


def test_the_summary_the_report_and_the_json_say_it(endless, tmp_path):
    result = select(*endless, k=25, node_limit=0, progress=False)
    result = replace(result, partial_proof=PartialProof(6, 1, ["x1", "<b>", "x3"], ["x4"]))
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for text in (result.summary(), page, result._repr_html_()):
        assert "No model of up to 6 variables is better." in text
        assert "No model within 1 change of this one is better." in text
        assert "No better model can have x4." in text
    assert "Any better model must have x1, &lt;b&gt; and x3." in page
    assert json.loads(json.dumps(result.to_dict()))["partial_proof"] == {
        "none_up_to_size": 6,
        "none_within_changes": 1,
        "must_have": ["x1", "<b>", "x3"],
        "cannot_have": ["x4"],
    }


def test_ctrl_c_ends_the_statements_and_keeps_the_model(endless, monkeypatch):
    ask, asked = challenge.Challenger.rules_out, []

    def interrupted(*question):
        asked.append(os.kill(os.getpid(), signal.SIGINT))
        time.sleep(0.01)
        return ask(*question)

    monkeypatch.setattr(challenge.Challenger, "rules_out", interrupted)
    result = select(*endless, k=25, node_limit=50, progress=False)
    assert len(asked) == 1
    assert len(result.selected) == 25


def test_repeated_solves_spend_nothing(small, monkeypatch):
    monkeypatch.setattr(solving, "prove_part", None)
    path(*small, k=3, **UNSEARCHED)
    stability(*small, k=3, resamples=2, threads=1, **UNSEARCHED)
    with pytest.raises(TypeError):
        select(*small, k=3, **UNSEARCHED)
