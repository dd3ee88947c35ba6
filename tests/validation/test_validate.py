"""The bootstrap, against a plain loop over copied rows with statsmodels and scikit-learn."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from exactlogit import InputError, ModelWarning, load_model, select, stability, validate
from exactlogit.api.resamples import resampled_weights

QUIET = {"threads": 1, "progress": False}
NUMBERS = ["age", "income", "bureau_score", "term"]


def by_hand(rows, k):
    """A function from rows to log-odds, with the medians and the subset learned on these."""
    medians = rows[NUMBERS].median()

    def design(frame, names):
        return sm.add_constant(frame[list(names)].fillna(medians)).to_numpy()

    fits = {
        s: sm.Logit(rows.default, design(rows, s)).fit(disp=0) for s in combinations(NUMBERS, k)
    }
    best = max(fits, key=lambda names: fits[names].llf)
    return lambda frame: design(frame, best) @ fits[best].params.to_numpy()


def figures(model, rows):
    y, log_odds = rows.default, model(rows)
    slope = sm.Logit(y, sm.add_constant(log_odds)).fit(disp=0).params.iloc[1]
    return np.array([roc_auc_score(y, log_odds), brier_score_loss(y, expit(log_odds)), slope])


@pytest.mark.parametrize("grouped", [False, True])
def test_the_correction_is_harrells_with_everything_learned_again(credit, grouped):
    frame, groups = credit[:240], np.arange(240) // 4 if grouped else None
    options = {"k": 2, "columns": NUMBERS, "missing": "impute", "resamples": 6, **QUIET}
    found = validate(frame, "default", group=groups, seed=5, **options)
    optimism, unseen = [], []
    for number in range(6):
        counts = resampled_weights(np.ones(240), groups, 5, number).astype(int)
        assert counts.sum() == 240
        assert grouped != np.ptp(counts.reshape(-1, 4), axis=1).any()
        rows = frame.loc[frame.index.repeat(counts)]
        model = by_hand(rows, 2)
        optimism.append(figures(model, rows) - figures(model, frame))
        unseen.append(figures(model, frame[counts == 0])[0])
    apparent = figures(by_hand(frame, 2), frame)
    corrected = apparent - np.mean(optimism, axis=0)
    for own, expected in ((found.apparent, apparent), (found.corrected, corrected)):
        assert (own.auc, own.brier, own.calibration_slope) == pytest.approx(expected, rel=1e-5)
    assert found.correction.out_of_bag.auc == pytest.approx(np.mean(unseen))
    assert found.shrinkage == pytest.approx(min(corrected[2], 1), rel=1e-5)
    assert found.frequency == stability(frame, "default", group=groups, seed=5, **options).frequency


@pytest.mark.filterwarnings("ignore::exactlogit.ModelWarning")
def test_on_pure_noise_the_corrected_auc_is_near_a_half():
    rng = np.random.default_rng(0)
    runs = [
        validate(rng.normal(size=(200, 15)), rng.random(200) < 0.5, k=3, resamples=20, **QUIET)
        for _ in range(4)
    ]
    assert np.mean([found.apparent.auc for found in runs]) > 0.6
    assert np.mean([found.corrected.auc for found in runs]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([found.shrinkage for found in runs]) < 0.6
    assert np.mean([found.out_of_bag.auc for found in runs]) == pytest.approx(0.5, abs=0.03)
    assert any("corrects too little" in warning for found in runs for warning in found.warnings)


@pytest.mark.parametrize("stop", [{"node_limit": 0}, {"time_limit": 0}])
def test_an_unfinished_search_corrects_nothing(stop):
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(150, 12)), rng.random(150) < 0.5
    with pytest.warns(ModelWarning, match="No resample was finished"):
        found = validate(x, y, k=3, resamples=4, **stop, **QUIET)
    assert set(found.corrected) == {None}
    assert (found.shrinkage, found.to_dict()["resamples"]) == (None, 0)
    assert "Left out 4 of 4 resamples" in str(found)
    with pytest.raises(InputError, match="cannot be shrunk"):
        found.shrunk()


def test_dropped_rows_weights_offsets_and_rare_levels_go_through(credit):
    rng = np.random.default_rng(0)
    frame = credit[:300].assign(housing=["boat", *credit.housing[1:300]])
    options = {"k": 3, "missing": "drop", "include": "housing", "event_rate": 0.05, **QUIET}
    arrays = {"weights": rng.integers(0, 3, 300), "offset": rng.normal(0, 0.3, 300)}
    found = validate(frame, frame.pop("default"), resamples=8, **arrays, **options)
    assert found.proven == 8
    assert found.to_dict()["rows"] == (frame.income.notna() & (arrays["weights"] > 0)).sum()
    assert 0.5 < found.corrected.auc < found.apparent.auc
    assert abs(found.apparent.calibration_intercept) < 0.1


def test_the_command_saves_the_shrunk_model(credit, command):
    credit[:250].to_csv("t.csv", index=False)
    words = "validate t.csv --target default -k 2 --missing impute --resamples 10 --threads 1"
    printed = json.loads(command(f"{words} --shrink --save shrunk.json --json"))
    model, plain = load_model("shrunk.json"), select("t.csv", "default", k=2, missing="impute")
    factor = printed["shrinkage"]
    assert 0 < factor == printed["corrected"]["calibration_slope"] < 1
    assert printed["apparent"]["calibration_slope"] == pytest.approx(1)
    assert model.coef == pytest.approx({name: factor * c for name, c in plain.coef.items()})
    assert model.score("t.csv").probability.mean() == pytest.approx(credit.default[:250].mean())
    assert model.origin["shrinkage"] == factor
    assert f"{printed['corrected']['auc']:.4f}" in command(words)


def test_one_config_file_serves_every_command(credit, command):
    credit.to_csv("t.csv", index=False)
    Path("fit.toml").write_text(
        'target = "default"\nk = 2\nmissing = "impute"\nholdout = 0.3\nthreads = 1\ntop = 3\n'
        'worth = true\nsave = "m.json"\nreport = "r.html"\ncheckpoint = "c"\nresamples = 3\n'
    )
    path, votes, found = (
        json.loads(command(f"{name} t.csv --config fit.toml --json"))
        for name in ("path", "stability", "validate")
    )
    assert {file.name for file in Path().iterdir()} == {"t.csv", "fit.toml"}
    Path("fit.toml").write_text(Path("fit.toml").read_text().replace("report", "#"))
    fit = json.loads(command("fit t.csv --config fit.toml --json"))
    assert fit["selected"] == votes["selected"] == found["selected"]
    assert found["coef"] == pytest.approx(fit["coef"])
    assert votes["resamples"] == found["resamples"] == 3
    aucs = path["path"][-1]["test_auc"], found["held_out"]["auc"]
    assert aucs == pytest.approx([fit["held_out"]["auc"]] * 2)
    Path("fit.toml").write_text("resampels = 3")
    with pytest.raises(InputError, match="resampels"):
        command("path t.csv --target default --config fit.toml")


def test_one_group_cannot_be_resampled():
    frame = pd.DataFrame({"x": np.arange(40) % 7, "y": np.arange(40) % 2, "site": "a"})
    with pytest.raises(InputError, match="one group"):
        validate(frame, "y", k=1, group="site", **QUIET)


@pytest.mark.parametrize(
    ("method", "own"), [("scorecard", "--pdo 40"), ("riskscore", "--max-points 3")]
)
def test_other_methods_are_repeated_whole(credit, command, method, own):
    frame = credit[["term", "housing", "default"]].assign(
        young=credit.age < 35, old=credit.age > 50
    )
    frame.to_csv("t.csv", index=False)
    words = (
        f"validate t.csv --target default -k 2 --method {method} {own} --resamples 4 --threads 1"
    )
    printed = json.loads(command(f"{words} --shrink --save m.json --json"))
    assert printed["proven"] == 4
    assert printed["corrected"]["auc"] != printed["apparent"]["auc"]
    assert load_model("m.json").score(frame).points is not None
    measured = json.loads(command("evaluate m.json t.csv --json"))
    assert measured["auc"] == pytest.approx(printed["apparent"]["auc"])
    assert measured["calibration_slope"] == pytest.approx(1 / printed["shrinkage"], rel=0.02)
    with pytest.raises(InputError, match="option"):
        command(f"validate t.csv --target default {own}")


@pytest.mark.filterwarnings("ignore::exactlogit.ModelWarning")
def test_bins_are_learned_again_in_each_resample():
    """With one variable there is nothing to select, so only its bins can fit the noise."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(600, 1)), rng.random(600) < 0.5
    found = validate(x, y, k=1, binning="woe", trend={"x0": "any"}, resamples=10, **QUIET)
    assert found.correction.optimism.auc > 0.025
