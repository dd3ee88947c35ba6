"""The hardest cases: ordinary tables by AIC and BIC, noise columns, wide tables and ridges.

Times are `seconds`, on all cores. A target that is not met is an expected failure, with its cause.
"""

import os
from statistics import geometric_mean

import numpy as np
import pandas as pd
import pytest

from exactlogit import Options
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.numerics import single_threaded_blas
from exactlogit.plugin import Settings
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.dive import load_kernels
from harness import fit, measured, write_table
from test_peers import branchglm_ratios

GOALS = ("bic", "aic", 10)
# For each goal, the best objective known, and the seconds of commit 3c6f447 on two cores, if it
# proved the case within 30.
CASES = {
    "ada.csv.gz": [(2870.8988, 1.17), (2754.8421, 3.51), (1391.9536, 0.1)],
    "attrition.csv.gz": [(1097.7397, 1.72), (924.8604, 0.16), (464.3413, 0.16)],
    "callback.csv.gz": [(2662.68, 0.1), (2604.8557, 0.69), (1283.439, 0.32)],
    "caravan.csv.gz": [(2413.6481, None), (2336.0993, None), (1164.3539, None)],
    "cells.csv.gz": [(1717.5629, None), (1622.0829, None), (818.6499, 12.2)],
    "german.csv": [(1047.318, None), (957.973, None), (485.9597, 2.9)],
    "junkmail_train.csv": [(1268.1807, 9.95), (1111.5887, 21.71), (646.3547, 0.67)],
    "myocardial.csv": [(1099.2402, None), (940.3915, None), (529.3024, None)],
    "news_sample.csv.gz": [(12678.368, None), (12516.6147, 26.02), (6301.0418, 1.36)],
    "nhefs.csv.gz": [(1203.5302, 0.62), (1146.0731, 29.09), (566.27, 1.75)],
    "randhie.csv.gz": [(18726.2084, 0.2), (18576.3878, 0.05), (9325.338, 0.07)],
    "spambase.csv": [(2154.6984, None), (1912.8759, 3.23), (1167.4512, 2.96)],
}
TOLERANCE = 2e-3

LOOSE_FLIPS = "rare, heavy-tailed or dependent columns leave the flip bound too loose to help"
FITS_A_NODE = "no bound sees the size limit without a ridge, so most nodes need a fit"
NEAR_TIES = "the flip bound's gap exceeds one pick's price, so it fixes no variable"


def missed(reason, *case, long=True):
    marks = [pytest.mark.xfail(reason=reason, strict=False)] + [pytest.mark.long] * long
    return pytest.param(*case, marks=marks)


def run_cases(tables, seconds):
    """Each case's result, best known objective and earlier time, by name."""
    runs = {}
    for name, known in CASES.items():
        for goal, (best, before) in zip(GOALS, known, strict=True):
            result = fit(tables / name, goal, "--time-limit", seconds)
            assert result["bound"] <= best + TOLERANCE
            runs[f"{name}:{goal}"] = result, best, before
    return runs


def noisy_table(rows, columns, noise, kind):
    """Independent columns with equal effects, or common factors, a rare event and fading ones."""
    random, effects = np.random.default_rng(0), columns - noise
    x, beta = random.standard_normal((rows, columns)), np.ones(effects)
    if kind == "correlated":
        x += random.standard_normal((rows, 8)) @ (0.35 * random.standard_normal((8, columns)))
        beta = 0.5 * 0.85 ** np.arange(effects) * random.choice([-1, 1], effects)
    return x, x[:, :effects] @ beta + random.logistic(size=rows) > 3 * (kind == "correlated")


def assert_proven(benchmark, table, goal, seconds, *flags):
    result = measured(benchmark, table, goal, "--time-limit", seconds, *flags)
    assert result["status"] == "optimal"


@pytest.fixture(scope="module", autouse=True)
def _compiled(tmp_path_factory):
    """Some kernels are compiled only once a search wants them."""
    path = tmp_path_factory.mktemp("small") / "table.parquet"
    write_table(path, *noisy_table(200, 6, 3, "independent"))
    fit(path, "aic", "-k", 3, "--ridge", 1, "-B", "all_bounds=true")


@pytest.fixture(scope="module")
def half_minute_runs(tables):
    return run_cases(tables, 30)


@pytest.mark.long
@pytest.mark.xfail(reason=LOOSE_FLIPS, strict=False)
def test_cases_proven_in_half_a_minute(benchmark, half_minute_runs):
    runs = benchmark.pedantic(half_minute_runs.copy, rounds=1)
    times = {
        case: run["seconds"] for case, (run, _, _) in runs.items() if run["status"] == "optimal"
    }
    benchmark.extra_info.update(proven=len(times), **times)
    assert len(times) >= 33


@pytest.mark.long
@pytest.mark.xfail(
    reason="cheaper nodes gain under 3 times, and the trees are as large", strict=False
)
def test_cases_that_took_a_second_or_more(benchmark, half_minute_runs):
    runs = benchmark.pedantic(half_minute_runs.values, rounds=1)
    gains = [before / run["seconds"] for run, _, before in runs if before and before >= 1]
    benchmark.extra_info.update(geometric_mean=geometric_mean(gains), least=min(gains))
    assert geometric_mean(gains) >= 5


def test_a_second_finds_the_best_known(benchmark, tables):
    runs = benchmark.pedantic(run_cases, (tables, 1), rounds=1)
    assert not [
        case for case, (run, best, _) in runs.items() if run["objective"] > best + TOLERANCE
    ]


@pytest.mark.parametrize(
    ("goal", "seconds"),
    [
        missed(LOOSE_FLIPS, "bic", 900),
        missed(FITS_A_NODE, 10, 8, long=False),
        missed(FITS_A_NODE, 14, 60),
        missed(FITS_A_NODE, 18, 3600),
    ],
)
def test_myocardial(benchmark, tables, goal, seconds):
    assert_proven(benchmark, tables / "myocardial.csv", goal, seconds)


@pytest.mark.long
@pytest.mark.parametrize("name", ["myocardial.csv", "caravan.csv.gz"])
def test_time_left_by_aic(benchmark, tables, name):
    """There is no target. This records the search's own estimate after a minute."""
    x, reports = pd.read_csv(tables / name), []
    y, options = x.pop("y"), Options.parse({"criterion": "aic"})
    problem = state_problem(prepare(x, y, options), options).subsets
    settings = Settings(time_limit=60, threads=os.cpu_count(), forecast=True, report=reports.append)
    load_kernels()
    with single_threaded_blas():
        benchmark.pedantic(Search(problem, settings, Strategy(), None).run, rounds=1)
    assert reports[-1].seconds_left > 0
    benchmark.extra_info["hours_left"] = reports[-1].seconds_left / 3600


@pytest.mark.parametrize(
    ("shape", "goal", "kind", "seconds"),
    [
        ((2000, 60, 40), "aic", "independent", 5),
        ((2000, 60, 40), "aic", "correlated", 5),
        ((200_000, 150, 120), "bic", "independent", 30),
        ((200_000, 150, 120), "bic", "correlated", 30),
        ((200_000, 150, 120), "aic", "independent", 30),
        missed(NEAR_TIES, (200_000, 150, 120), "aic", "correlated", 30),
    ],
)
def test_noise_columns(benchmark, tmp_path, shape, goal, kind, seconds):
    table = write_table(tmp_path / "noisy.parquet", *noisy_table(*shape, kind))
    assert_proven(benchmark, table, goal, seconds)


def test_three_picks_of_madelon(benchmark, tables):
    assert_proven(benchmark, tables / "madelon.csv.gz", 3, 30)


@pytest.mark.parametrize("effects", [0, 2, 10])
def test_two_picks_of_three_thousand(benchmark, tmp_path, effects):
    x, y = noisy_table(1000, 3000, 3000 - effects, "independent")
    assert_proven(benchmark, write_table(tmp_path / "wide.parquet", x, y), 2, 10)


@pytest.mark.parametrize(("name", "ridge", "seconds"), [("libras", 1, 3), ("musk1", 10, 30)])
def test_ten_picks_with_a_ridge(benchmark, tables, name, ridge, seconds):
    assert_proven(benchmark, tables / f"{name}.csv", 10, seconds, "--ridge", ridge)


@pytest.mark.long
@pytest.mark.xfail(reason="the first incumbent and the nodes both exceed that share", strict=False)
def test_three_hundred_times_branchglm(benchmark, tables):
    assert geometric_mean(branchglm_ratios(benchmark, tables)) >= 300
