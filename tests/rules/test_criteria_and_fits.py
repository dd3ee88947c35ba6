"""AICc, HQIC, EBIC, a penalty of one's own, max_vif and max_p, against enumeration."""

import json
import math
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import chi2
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tools import eval_measures
from typer.testing import CliRunner

from exactlogit import (
    BestSubsetLogit,
    InputError,
    MaxP,
    RuleConflict,
    build_model,
    path,
    select,
    worth,
)
from exactlogit.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ModelWarning")

QUIET = {"threads": 1, "progress": False}
NAMES = [*"abcdef", "group"]


@cache
def table(seed):
    """Small enough for the criteria to differ. No pair shows that `c` is nearly `a` + `b`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(70, 6)), columns=NAMES[:6])
    frame["c"] = frame.a + frame.b + 0.5 * frame.c
    frame["group"] = random.choice(list("pqr"), 70)
    signal = frame[NAMES[:6]] @ [1.6, 1.3, -0.9, 0.7, 0.45, 0.3] + 0.9 * (frame.group == "q")
    return frame.assign(y=random.random(70) < expit(signal), w=random.uniform(1, 4, 70))


class Fitted(NamedTuple):
    loglik: float
    coefficients: int
    p_values: dict[str, float]
    vif: float


@cache
def every_fit(seed, sampled=False):
    frame, fits = table(seed), {}
    every = pd.get_dummies(frame[NAMES], drop_first=True, dtype=float)
    weights = {"var_weights": frame.w.to_numpy()} if sampled else {}
    for subset in (s for size in range(8) for s in combinations(NAMES, size)):
        owner = np.array(["", *(c.split("_")[0] for c in every)])
        kept = np.isin(owner, ["", *subset])
        x, owner = sm.add_constant(every.to_numpy())[:, kept], owner[kept]
        model = sm.GLM(frame.y.to_numpy(float), x, sm.families.Binomial(), **weights)
        fit = model.fit(cov_type="HC0" if sampled else "nonrobust")
        p_values = {name: joint_p(fit, owner == name) for name in subset}
        vifs = [vif(x, owner == name) for name in subset if len(subset) > 1]
        fits[subset] = Fitted(fit.llf, len(owner), p_values, max(vifs, default=1))
    return fits


def joint_p(fit, own):
    beta = fit.params[own]
    return chi2.sf(beta @ np.linalg.solve(fit.cov_params()[np.ix_(own, own)], beta), own.sum())


def vif(x, own):
    if own.sum() == 1:
        return variance_inflation_factor(x, own.argmax())
    r, own, det = np.corrcoef(x[:, 1:].T), own[1:], np.linalg.det
    return (det(r[np.ix_(own, own)]) * det(r[np.ix_(~own, ~own)]) / det(r)) ** (1 / own.sum())


def objective(subset, fit, criterion=None, penalty=None, ebic_gamma=1, **_):
    if penalty:
        return -2 * fit.loglik + penalty * fit.coefficients
    if criterion == "ebic":
        choices = 2 * ebic_gamma * math.log(math.comb(len(NAMES), len(subset)))
        return eval_measures.bic(fit.loglik, 70, fit.coefficients) + choices
    if criterion:
        return getattr(eval_measures, criterion)(fit.loglik, 70, fit.coefficients)
    return -fit.loglik


def ranked(seed, options):
    return sorted(
        (objective(subset, fit, **options), list(subset))
        for subset, fit in every_fit(seed, "sampling_weights" in options).items()
        if options.get("min_size", 0) <= len(subset) <= options.get("k", 7)
        and fit.vif <= options.get("max_vif", np.inf)
        and max(fit.p_values.values(), default=0) <= options.get("max_p", 1)
    )


def solved(seed, options, **more):
    return select(table(seed), "y", columns=NAMES, **options, **more, **QUIET)


QUESTIONS = [
    {"criterion": "aicc"},
    {"criterion": "hqic"},
    {"criterion": "ebic"},
    {"criterion": "ebic", "ebic_gamma": 0.5, "min_size": 2, "k": 5},
    {"penalty": 0.7},
    {"k": 5, "max_vif": 2.5},
    {"k": 6, "max_vif": 1.08},
    {"k": 6, "max_p": 0.1},
    {"criterion": "aicc", "max_p": 0.15, "max_vif": 3},
]
each_question = pytest.mark.parametrize("options", QUESTIONS, ids=str)


def assert_best(result, expected):
    (least, subset), *_ = expected
    assert (result.status, result.selected) == ("optimal", subset)
    assert result.objective == pytest.approx(least, abs=1e-5)
    assert result.bound <= least + 1e-6


def assert_listed(result, expected, count):
    assert_best(result, expected)
    assert [model.selected for model in result.top] == [subset for _, subset in expected[:count]]
    assert result.ranking.complete
    assert all(result.ranking.bound <= value + 1e-6 for value, _ in expected[count:])


@each_question
@pytest.mark.parametrize("seed", range(2))
def test_the_search_agrees_with_enumeration(seed, options):
    expected = ranked(seed, options)
    assert_best(solved(seed, options), expected)
    assert_best(solved(seed, options, backend_options={"heuristic": False}), expected)
    assert_listed(solved(seed, options, top=6), expected, 6)
    close = sum(value <= expected[0][0] + 3 for value, _ in expected)
    assert_listed(solved(seed, options, margin=3), expected, close)


def test_the_questions_have_other_answers_than_their_relaxations():
    def differ(options, relaxed):
        return any(ranked(s, options)[0][1] != ranked(s, relaxed)[0][1] for s in range(3))

    assert differ({"criterion": "aicc"}, {"criterion": "aic"})
    assert differ({"criterion": "ebic"}, {"criterion": "bic"})
    assert all(differ(options, {"k": options["k"]}) for options in QUESTIONS[5:8])


@pytest.mark.parametrize("options", [QUESTIONS[j] for j in (0, 2, 5, 8)], ids=str)
def test_a_milp_agrees_with_enumeration(options):
    assert_listed(solved(0, options, backend="highs", top=2), ranked(0, options), 2)


def test_a_surrogate_keeps_the_rules_and_a_true_bound():
    options = {"k": 3, "max_vif": 1.5}
    result, expected = solved(0, options, formulation="sato", lookahead=0), ranked(0, options)
    assert result.selected in [subset for _, subset in expected]
    assert result.bound <= expected[0][0] + 1e-6


@each_question
@pytest.mark.parametrize("limit", [{"node_limit": 3}, {"time_limit": 0}, {"gap": 0.2}], ids=str)
def test_a_stopped_search_keeps_the_rules_and_a_true_bound(options, limit):
    result, expected = solved(1, options, **limit), ranked(1, options)
    [own] = (value for value, subset in expected if subset == result.selected)
    assert result.objective == pytest.approx(own, abs=1e-4)
    assert result.bound <= expected[0][0] + 1e-6
    assert result.status in ("optimal", "gap_reached", *limit)


def test_max_p_is_robust_under_sampling_weights():
    options = {"k": 6, "max_p": 0.1, "sampling_weights": "w"}
    listed = [model.selected for model in solved(0, options, top=200).top]
    assert listed == [subset for _, subset in ranked(0, options)]


def test_a_path_skips_the_sizes_at_which_no_fit_passes():
    options = {"max_p": 0.1, "criterion": "aicc"}
    sizes = path(table(0), "y", columns=NAMES, k=5, **options, **QUIET)
    for step in sizes:
        assert_best(step.result, ranked(0, options | {"k": step.k}))
    random = np.random.default_rng(0)
    shared, own = random.normal(size=(2, 200))
    masked = {"a": shared + 0.1 * own, "b": shared, "y": random.random(200) < expit(2 * own)}
    sizes = path(masked, "y", include="a", max_p=0.001, **QUIET)
    assert [step.k for step in sizes] == [2]
    lost = worth(sizes[2], **QUIET).variables
    assert [entry.selected for entry in lost] == [None, None]


@pytest.mark.parametrize("backend", ["native", "highs"])
def test_rules_that_no_fit_meets_are_a_conflict(backend):
    with pytest.raises(RuleConflict, match=r"max_vif=2"):
        solved(0, {"include": ["a", "b", "c"], "max_vif": 2}, backend=backend)
    with pytest.raises(RuleConflict, match=r"max_p=1e-06"):
        solved(0, {"include": "f", "k": 2, "max_p": 1e-6}, backend=backend)


def test_max_p_can_spare_a_variable_and_fails_without_a_p_value():
    assert solved(0, {"include": "f", "k": 2, "rules": MaxP(1e-6, but="f")}).selected == ["f"]
    frame = table(0).assign(leak=lambda t: t.y & (t.d > 0), twin=lambda t: t.a, one=1)
    for forced in (["leak"], ["a", "twin"], ["one"]):
        with pytest.raises(RuleConflict):
            select(frame, "y", include=forced, k=2, max_p=0.99, **QUIET)


def test_aicc_keeps_to_the_sizes_at_which_it_is_defined():
    x = np.random.default_rng(0).normal(size=(6, 8))
    assert len(select(x, [0, 1] * 3, criterion="aicc", top=200, **QUIET).top) == 1 + 8 + 28 + 56
    with pytest.raises(RuleConflict, match="AICc"):
        select(x, [0, 1] * 3, criterion="aicc", min_size=4, **QUIET)


def test_what_cannot_be_done_is_refused(tmp_path):
    refused = {
        "either": {"criterion": "aic", "penalty": 3},
        "no p-values": {"max_p": 0.1, "ridge": 1},
        "checkpoint": {"criterion": "ebic", "checkpoint": tmp_path / "other"},
    }
    for message, options in refused.items():
        with pytest.raises(InputError, match=message):
            solved(0, options)
    with pytest.raises(InputError, match="No single model"):
        build_model(table(0), "y", k=2, max_vif=5)


@pytest.mark.parametrize(("name", "other"), [("max_p", 0.2), ("penalty", 0.2)])
def test_a_checkpoint_resumes_only_the_same_question(name, other, tmp_path):
    options, file = {"k": 6, name: 0.1}, tmp_path / "search"
    solved(0, options, checkpoint=file, node_limit=3)
    assert_best(solved(0, options, checkpoint=file), ranked(0, options))
    with pytest.raises(InputError, match="another"):
        solved(0, options | {name: other}, checkpoint=file)


def test_the_command_a_config_and_the_estimator_take_the_options(tmp_path):
    frame, options = table(0)[[*NAMES, "y"]], QUESTIONS[-1]
    frame.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "policy.toml").write_text("max_vif = 3\nevent_rate = 0.1\n")
    words = ["fit", tmp_path / "table.csv", "--config", tmp_path / "policy.toml", "--json"]
    words += ["--target", "y", "--criterion", "AICc", "--max-p", "0.15"]
    printed = json.loads(CliRunner().invoke(app, list(map(str, words))).stdout)
    estimator = BestSubsetLogit(**options, **QUIET).fit(frame[NAMES], frame.y)
    assert printed["selected"] == estimator.selected_ == ranked(0, options)[0][1]


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_level_with_one_outcome_adds_nothing_to_a_joint_test(weights):
    frame = table(0).assign(side=np.where(table(0).a > 0, "up", "down"))
    rare = frame.y & (frame.index < 6)
    x, own = sm.add_constant(1.0 * (frame.side == "up")[~rare].to_numpy()), np.array([False, True])
    model = sm.GLM(1.0 * frame.y[~rare].to_numpy(), x, sm.families.Binomial())
    if weights:
        model = sm.GLM(model.endog, x, model.family, var_weights=frame.w[~rare].to_numpy())
    p = chi2.sf(chi2.isf(joint_p(model.fit(cov_type="HC0" if weights else "nonrobust"), own), 1), 2)
    frame.loc[rare, "side"] = "rare"
    options = {"columns": "side", "k": 1, "sampling_weights": weights, **QUIET}
    assert select(frame, "y", max_p=1.001 * p, **options).selected == ["side"]
    assert select(frame, "y", max_p=0.999 * p, **options).selected == []


@pytest.mark.parametrize("weights", [None, "w"])
def test_the_rules_limit_the_numbers_that_the_table_shows(weights):
    forced = {"include": ["a", "d", "group"], "k": 3, "sampling_weights": weights}
    shown = solved(0, forced).inference
    a, d = (shown.coefficients[name].p_value for name in "ad")
    largest = {
        "max_p": max(a, d, shown.wald_tests["group"].p_value),
        "max_vif": max(entry.vif or 0 for entry in shown.coefficients.values()),
    }
    for name, value in largest.items():
        assert solved(0, forced | {name: value * 1.0001}).status == "optimal"
        with pytest.raises(RuleConflict):
            solved(0, forced | {name: value * 0.9999})
