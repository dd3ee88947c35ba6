"""The path of sizes, held against enumeration, separate fits and scikit-learn's metrics."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from awkward import KINDS, plain, separated
from exactlogit import InputError, RuleConflict, path, select
from exactlogit.analysis import sizes
from exactlogit.cli import app
from exactlogit.solve.pipeline import solve
from oracle import enumerate_subsets

QUIET = {"threads": 1, "progress": False}


def best_of_size(truth, k):
    return min(objective for objective, subset in truth if len(subset) <= k)


@pytest.mark.parametrize("kind", KINDS)
def test_each_size_equals_enumeration_and_a_separate_fit(kind):
    x, y = kind(np.random.default_rng(7))
    truth = enumerate_subsets(x, y, k=4)
    found = path(x, y, k=4, **QUIET)
    assert [step.k for step in found] == [0, 1, 2, 3, 4]
    for step in found:
        assert step.result.status == "optimal"
        assert step.result.objective == pytest.approx(best_of_size(truth, step.k), abs=1e-4)
        assert step.result.selected == select(x, y, k=step.k, **QUIET).selected


@pytest.mark.parametrize("backend", ["native", "highs"])
def test_the_path_starts_where_the_rules_allow(backend):
    x, y = plain(np.random.default_rng(1), n=40, p=5)
    rules = {"include": ["x0", "x1"], "together": "x2,x3", "backend": backend, **QUIET}
    truth = enumerate_subsets(x, y, allowed=lambda s: {0, 1} <= s and (2 in s) == (3 in s))
    found = {step.k: step.result.objective for step in path(x, y, k=99, **rules)}
    assert found == pytest.approx({k: best_of_size(truth, k) for k in range(2, 6)}, abs=1e-4)
    with pytest.raises(RuleConflict, match="k=1"):
        path(x, y, k=1, **rules)


@pytest.mark.parametrize("stop", [{"node_limit": 3}, {"time_limit": 0}])
def test_a_stopped_path_keeps_valid_bounds_and_never_gets_worse(stop):
    x, y = plain(np.random.default_rng(2), p=9)
    truth = enumerate_subsets(x, y, k=3)
    results = [step.result for step in path(x, y, k=3, **stop, **QUIET)]
    assert any(result.status != "optimal" for result in results)
    assert (np.diff([result.objective for result in results]) <= 1e-6).all()
    for k, result in enumerate(results):
        assert result.bound <= best_of_size(truth, k) + 1e-6


@pytest.fixture
def split():
    """Two real variables, and a name that a terminal must not obey."""
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.standard_normal((900, 4)), columns=["[red]a\x1b", "b", "c", "d"])
    frame["y"] = (2 * frame.iloc[:, 0] - 1.5 * frame.b + rng.logistic(size=900) > 0).astype(int)
    frame["w"] = rng.integers(0, 3, 900)
    return frame[:500], frame[500:]


def test_the_scores_match_statsmodels_and_scikit_learn(split):
    train, test = split
    found = path(train, "y", test=test, weights="w", **QUIET)
    repeated = train.loc[train.index.repeat(train.w)]
    for step in found.steps[1:]:
        names = step.result.selected
        fit = sm.Logit(repeated.y, sm.add_constant(repeated[names])).fit(disp=0)
        assert (step.aic, step.bic) == pytest.approx((fit.aic, fit.bic), abs=1e-6)
        assert step.train.auc == pytest.approx(roc_auc_score(repeated.y, fit.predict()))
        scores = fit.predict(sm.add_constant(test[names]))
        assert step.test.auc == pytest.approx(roc_auc_score(test.y, scores, sample_weight=test.w))
    assert found.levels_off == found.best_size("bic") == 2
    assert found.to_frame().test_gini[2] == found.steps[2].test.gini
    short = path(train, "y", k=2, drop="w", **QUIET)
    assert "AUC is still rising; AIC is still falling; BIC is still falling" in str(short)


def test_the_test_table_chooses_nothing(split):
    train, test = split
    found = path(train, "y", test=test.assign(y=1 - test.y), drop="w", **QUIET)
    assert found.levels_off == 2


def test_the_sizes_share_one_design_and_a_hard_one_may_take_half_the_time(monkeypatch):
    limits = []

    def watched(problem, options, start):
        limits.append(options.time_limit)
        return solve(problem, options, start)

    monkeypatch.setattr(sizes, "solve", watched)
    found = path(*plain(np.random.default_rng(0)), k=3, time_limit=8000, **QUIET)
    assert limits == pytest.approx([5000, 6000, 7000, 8000], rel=0.05)
    assert found[0].problem.design is found[3].problem.design


def test_a_perfect_fit_settles_the_larger_sizes_without_a_search():
    x, y = separated(np.random.default_rng(0))
    found = path(x, y, k=6, **QUIET)
    assert [step.result.run.fits for step in found][4:] == [0, 0, 0]
    alone = select(x, y, k=6, **QUIET)
    assert (found[6].selected, found[6].status) == (alone.selected, "optimal")


def test_a_level_that_only_the_test_table_has_is_named(split):
    train, test = split
    train = train.assign(c=np.where(train.b > 0, "high", "low"))
    options = {"columns": "c", **QUIET}
    found = path(train, "y", test=test.assign(c=np.where(test.b > 0, "odd", "low")), **options)
    assert found.steps[1].test.auc == pytest.approx(roc_auc_score(test.y, test.b <= 0))
    assert any("'odd' of 'c'" in note for note in found.notes)


def test_categoricals_can_hide_the_lowest_bic_from_the_path(split):
    train = split[0].drop(columns="w").assign(c=np.arange(500) % 9)
    found = path(train, "y", k=3, categorical="c", **QUIET)
    assert "off the path" in found.notes[-1]
    assert not path(train, "y", k=3, **QUIET).notes


def test_the_plot_draws_both_curves(split):
    found = path(split[0], "y", test=split[1], drop="w", **QUIET)
    _, tested, mark = found.plot(ax=Figure().subplots()).lines
    assert list(tested.get_ydata()) == [step.test.auc for step in found]
    assert mark.get_xdata()[0] == 2


def test_an_unusable_test_table_is_refused(split):
    train, test = split
    arrays = train[["b", "c"]].to_numpy(), train.y.to_numpy()
    for given, table, cause in [
        ((train, "y"), test.drop(columns="b"), "test table.*'b'"),
        ((train, "y"), test[test.y == 1], "only one class"),
        (arrays, arrays[0], r"pair \(X, y\)"),
    ]:
        with pytest.raises(InputError, match=cause):
            path(*given, test=table)
    last = path(*arrays, test=arrays, **QUIET).steps[-1]
    assert last.test.auc == last.train.auc


def test_the_command(split, tmp_path):
    train, test = (str(tmp_path / name) for name in ("train.csv", "test.csv"))
    for frame, file in zip(split, (train, test), strict=True):
        frame.to_csv(file, index=False)
    command = ["path", train, "--target", "y", "--drop", "w", "-k", "3", "--test", test]
    printed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    expected = path(split[0], "y", k=3, drop="w", test=split[1], **QUIET)
    assert [row["test_auc"] for row in printed["path"]] == [step.test.auc for step in expected]
    text = CliRunner().invoke(app, command).stdout
    assert "AUC levels off at k = 2; AIC is" in text
    assert r"[red]a\x1b, b" in text


@pytest.mark.parametrize("stop", [{"node_limit": 1}, {"time_limit": 0}])
def test_unfinished_sizes_decide_nothing(stop):
    found = path(*plain(np.random.default_rng(2), p=12), k=4, **stop, **QUIET)
    assert found.unfinished == [step.k for step in found if step.result.status != "optimal"] != []
    assert (found.levels_off, found.best_size("aic"), found.to_dict()["lowest_bic"]) == (None,) * 3
    assert "did not finish" in str(found)
