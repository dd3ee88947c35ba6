"""The native search against its targets. Times are `seconds`, on all cores unless said."""

import os

import pandas as pd
import pytest

from exactlogit.data.examples import load_example
from exactlogit.simulate import simulate
from harness import application_table, credit_table, fit, measured, write_table


def long(*case):
    return pytest.param(*case, marks=pytest.mark.long)


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    """Also makes sure that the kernels are compiled."""
    path = tmp_path_factory.mktemp("small") / "breast-cancer.csv"
    pd.DataFrame(load_example("breast-cancer")).to_csv(path, index=False)
    fit(path, 1)
    return path


@pytest.fixture(scope="module")
def credit_file(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("tall") / "credit.parquet", *credit_table())


@pytest.mark.parametrize(
    ("name", "goal", "target"),
    [
        ("myocardial.csv", 6, 5),
        *(("junkmail_train.csv", k, 1) for k in range(6, 11)),
        ("spectf.csv", "aic", 2),
        ("biodeg.csv", "aic", 4),
        ("german_raw.csv", "aic", 1),
        long("myocardial.csv", 10, 120),
        long("news_sample.csv.gz", 22, 300),
        long("german.csv", "aic", 600),
        long("myocardial.csv", 14, 3600),
    ],
)
def test_public_table(benchmark, tables, name, goal, target):
    result = measured(benchmark, tables / name, goal, rounds=3 if target < 10 else 1)
    assert result["status"] == "optimal"
    assert result["seconds"] < target


@pytest.mark.parametrize(("k", "target"), [(12, 5), (22, 30)])
def test_tall_table(benchmark, credit_file, k, target):
    result = measured(benchmark, credit_file, k)
    assert result["status"] == "optimal"
    assert result["seconds"] < target
    assert result["peak_mb"] < 1500


@pytest.mark.parametrize("goal", [12, "bic"])
def test_scorecard(benchmark, tmp_path, goal):
    """A rare event, rare levels and long tails leave the minorant too loose to use at the root."""
    table = application_table(200_000, bureau=40).rename(columns={"default": "y"})
    table.to_parquet(tmp_path / "applications.parquet")
    policy = "--weights count --include age --sign income:- --sign debt:+ --max-correlation 0.8"
    flags = [*policy.split(), "--time-limit", 120]
    assert (
        measured(benchmark, tmp_path / "applications.parquet", goal, *flags)["status"] == "optimal"
    )


def test_two_threads_against_one(benchmark, tables):
    table = tables / "myocardial.csv"
    one, two = fit(table, 7, "--threads", 1), measured(benchmark, table, 7, "--threads", 2)
    benchmark.extra_info["speed_up"] = one["seconds"] / two["seconds"]
    assert benchmark.extra_info["speed_up"] > 1.8


def test_first_run_ever(benchmark, small_file, tmp_path):
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert measured(benchmark, small_file, 3, env=empty_cache)["process_seconds"] < 12


def test_later_run(benchmark, small_file):
    assert measured(benchmark, small_file, 3, rounds=5)["process_seconds"] < 1.5


def test_true_features_of_the_thesis_wide_simulation(benchmark, tmp_path):
    data = simulate(1000, 500, 15)
    table = write_table(tmp_path / "wide.parquet", data.x, data.y)
    result = measured(benchmark, table, 15, "--time-limit", 2)
    assert result["selected"] == [f"x{j + 1}" for j in data.support]


@pytest.mark.parametrize("ridge", [1, 10, 100])
@pytest.mark.parametrize("k", [5, 10])
@pytest.mark.parametrize("name", ["libras.csv", "musk1.csv", "simulation"])
def test_ridge(benchmark, request, tmp_path, name, k, ridge):
    """Which strengths let a proof finish in 20 s. The simulation has 1,000 rows, 3,000 columns."""
    if name == "simulation":
        data = simulate(1000, 3000, k)
        table = write_table(tmp_path / "wide.parquet", data.x, data.y)
    else:
        table = request.getfixturevalue("tables") / name
    result = measured(benchmark, table, k, "--ridge", ridge, "--time-limit", 20)
    assert result["status"] == "optimal" or ridge < 100
