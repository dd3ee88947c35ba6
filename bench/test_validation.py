"""The speed of `validate`, and whether its figures and the held-out intervals are honest."""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from exactlogit import select, validate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUIET = {"threads": 1, "progress": False}


@pytest.mark.parametrize("missing", ["impute", "indicator"])
def test_200_resamples_of_the_credit_table(benchmark, tables, missing):
    """The whole command, on two cores, in under 10 s."""
    table = [str(tables / "credit_raw.csv"), "--target", "Status", "--event", "bad"]
    command = [sys.executable, "-m", "exactlogit", "validate", *table, "--missing", missing]
    command += ["--criterion", "bic", "--threads", "2", "--json", "--resamples"]
    subprocess.run([*command, "1"], capture_output=True, check=True)  # compiles the kernels

    def run():
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([*command, "200"], capture_output=True, check=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return done, time.perf_counter() - began, sum(after[:2]) - sum(before[:2])

    done, seconds, cpu_seconds = benchmark.pedantic(run, rounds=1)
    found = json.loads(done.stdout)
    benchmark.extra_info.update(seconds=seconds, cpu_seconds=cpu_seconds)
    assert found["proven"] == 200
    assert "of 200 done" in done.stderr
    assert seconds < 10


@pytest.mark.parametrize(("rows", "columns", "k"), [(1000, 20, 5), (300, 20, 4), (100, 30, 4)])
def test_pure_noise(benchmark, rows, columns, k):
    """The true AUC is 0.5. The bootstrap corrects too little on a small, wide table."""
    rng = np.random.default_rng(0)

    def aucs():
        x, y = rng.normal(size=(rows, columns)), rng.random(rows) < 0.5
        found = validate(x, y, k=k, resamples=30, **QUIET)
        return found.apparent.auc, found.corrected.auc, found.correction.out_of_bag.auc

    runs = benchmark.pedantic(lambda: [aucs() for _ in range(10)], rounds=1)
    apparent, corrected, out_of_bag = np.mean(runs, axis=0).tolist()
    benchmark.extra_info.update(apparent=apparent, corrected=corrected, out_of_bag=out_of_bag)
    assert corrected - 0.5 < (apparent - 0.5) / 2
    assert out_of_bag == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("visits", [1, 4])
def test_held_out_intervals_cover(benchmark, visits):
    """400 tables of 800 rows. With several visits, a patient's rows are alike."""
    rng = np.random.default_rng(0)

    def table(rows):
        patient = np.arange(rows) // visits
        x = 0.8 * rng.normal(size=(rows, 8))[patient] + 0.6 * rng.normal(size=(rows, 8))
        luck = rng.logistic(size=rows)[patient]
        return x, x[:, 0] + 0.5 * x[:, 1] - 1 + luck > 0, patient

    fresh, labels, _ = table(40_000)
    truth, chances = {"x0": 1.0, "x1": 0.5}, expit(fresh[:, 0] + 0.5 * fresh[:, 1] - 1)

    def covered():
        x, y, patient = table(800)
        options = {"holdout": 0.5, "group": patient if visits > 1 else None, **QUIET}
        result = select(x, y, k=3, include=list(truth), **options)
        found, log_odds = result.held_out, result.model.score(fresh).log_odds
        line = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(log_odds[:, None], labels)
        noise, refit = result.selected[2], result.held_out_refit.inference.coefficients
        shifts = np.array(found.calibration_intercept_interval)
        pairs = {
            "auc": (found.auc_interval, roc_auc_score(labels, log_odds)),
            "slope": (found.calibration_slope_interval, line.coef_.item()),
            "intercept": (expit(log_odds + shifts[:, None]).mean(axis=1), chances.mean()),
            "refit_signal": (refit["x0"].interval, 1.0),
            "refit_noise": (refit[noise].interval, 0.0),
            "training_noise": (result.inference.coefficients[noise].interval, 0.0),
        }
        return {name: low < value < high for name, ((low, high), value) in pairs.items()}

    runs = benchmark.pedantic(lambda: [covered() for _ in range(400)], rounds=1)
    shares = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    benchmark.extra_info.update(shares)
    assert shares.pop("training_noise") < 0.85
    assert shares.pop("intercept") > 0.915  # it errs high, as both parts have the same event rate
    assert list(shares.values()) == pytest.approx([0.95] * 4, abs=0.035)
