"""Risk scores of 5 variables and 5 points, on the tables of Ustun and Rudin (2019).

The peers' mean losses and seconds were measured with FasterRisk 0.1.10, and with RiskSLIM on CPLEX.
"""

import json
import subprocess
import sys

import pytest

ROWS = {"mammo": 961, "breastcancer": 683, "adult": 32561, "spambase": 4601, "mushroom": 8124}
FASTER_RISK = {
    "mammo": 0.46302,
    "breastcancer": 0.08263,
    "adult": 0.37721,
    "spambase": 0.35667,
    "mushroom": 0.06728,
}
RISKSLIM = {"mammo": 0.46855, "breastcancer": 0.11336, "adult": 0.38334, "spambase": 0.38381}
LAST_DIGIT = 5e-6


def measured(benchmark, tables, name, *flags):
    """The JSON of `exactlogit riskscore`, with the mean loss."""
    words = [tables / "riskslim" / f"{name}.csv.gz", "--target", "y", "-k", 5, "--max-points", 5]
    words += ["--threads", 2, "--json", "--no-progress", *flags]
    command = [sys.executable, "-m", "exactlogit", "riskscore", *map(str, words)]
    result = json.loads(benchmark.pedantic(subprocess.check_output, [command], rounds=1))
    result["loss"] = result["objective"] / ROWS[name]
    recorded = ("status", "loss", "gap", "seconds", "nodes")
    benchmark.extra_info.update({field: result[field] for field in recorded})
    return result


@pytest.mark.parametrize("name", FASTER_RISK)
def test_as_good_as_faster_risk_within_two_seconds(benchmark, tables, name):
    result = measured(benchmark, tables, name, "--time-limit", 2)
    assert result["loss"] <= FASTER_RISK[name]


@pytest.mark.parametrize(
    ("name", "seconds"), [("mammo", 5), ("breastcancer", 5), ("adult", 5), ("spambase", 120)]
)
def test_proof(benchmark, tables, name, seconds):
    assert measured(benchmark, tables, name, "--time-limit", seconds)["status"] == "optimal"


@pytest.mark.parametrize(
    ("name", "seconds"), [("mammo", 0.87), ("breastcancer", 0.06), ("adult", 60), ("spambase", 60)]
)
def test_proof_of_riskslims_problem(benchmark, tables, name, seconds):
    """The first two get a tenth of RiskSLIM's time. It leaves the others open."""
    result = measured(benchmark, tables, name, "--scale", 1, "--time-limit", 60)
    assert result["status"] == "optimal"
    assert result["loss"] <= RISKSLIM[name] + LAST_DIGIT
    assert result["seconds"] <= seconds


@pytest.mark.long
@pytest.mark.parametrize(("flags", "loss"), [((), 0.01107), (("--scale", 1), 0.08125)])
def test_mushroom(benchmark, tables, flags, loss):
    """Most unions of its columns separate the classes, so the bound stays near 0."""
    assert measured(benchmark, tables, "mushroom", "--time-limit", 120, *flags)["loss"] <= loss
