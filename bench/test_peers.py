"""Beside other tools, where they are installed: BranchGLM (exact, in R) and abess (a heuristic)."""

import os
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
import pytest

from exactlogit import select
from harness import fit, measured

# The cases that BranchGLM finishes in 0.3 to 60 seconds.
FINISHED = {
    "spect.csv": [6, 10, "aic", "bic"],
    "ionosphere.csv": [6, 10, 14, 18, "aic", "bic"],
    "myocardial.csv": [2],
    "parkinsons.csv": ["aic", "bic"],
}
FIXED_SIZES = {
    "spect.csv": [2, 6, 10, 15, 19],
    "ionosphere.csv": [2, 6, 10, 14, 18],
    "heart.csv": [5],
    "myocardial.csv": [2, 4, 6, 10],
    "junkmail_train.csv": [6, 7, 8, 9, 10],
    "superconductivity_sample.csv.gz": [4],
    "news_sample.csv.gz": [8],
}


def cases(goals):
    return [(name, goal) for name in goals for goal in goals[name]]


def branchglm(table, goal):
    """Its CPU seconds and objective, on one thread."""
    script = Path(__file__).with_name("branchglm.R")
    alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(["Rscript", script, table, str(goal)], env=alone)
    return tuple(map(float, output.split()[-2:]))


def branchglm_ratios(benchmark, tables):
    """Its time over ours, for each case."""
    probe = ["Rscript", "-e", "library(BranchGLM)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs R with BranchGLM")
    ratios = []

    def race():
        for name, goal in cases(FINISHED):
            theirs, objective = branchglm(tables / name, goal)
            runs = [fit(tables / name, goal, "--threads", 1) for _ in range(3)]
            ours = np.median([run["seconds"] for run in runs])
            assert runs[0]["status"] == "optimal"
            assert runs[0]["objective"] == pytest.approx(objective, abs=2e-2)
            ratios.append(theirs / ours)
            benchmark.extra_info[f"{name}:{goal}"] = f"{theirs:.2f}/{ours:.4f}"

    benchmark.pedantic(race, rounds=1)
    benchmark.extra_info.update(geometric_mean=geometric_mean(ratios), least=min(ratios))
    return ratios


def test_against_branchglm(benchmark, tables):
    ratios = branchglm_ratios(benchmark, tables)
    assert geometric_mean(ratios) >= 50
    assert min(ratios) >= 10


@pytest.mark.parametrize(("name", "k"), cases(FIXED_SIZES))
def test_half_a_second_against_abess(benchmark, tables, name, k):
    abess = pytest.importorskip("abess")
    x = pd.read_csv(tables / name)
    y, x = x.pop("y"), x.loc[:, x.std() > 0]
    chosen = abess.LogisticRegression(support_size=k).fit(x.to_numpy(float), y).coef_ != 0
    theirs = select(x.loc[:, chosen], y, k=k).objective
    ours = measured(benchmark, tables / name, k, "--time-limit", 0.5)["objective"]
    benchmark.extra_info["abess"] = theirs
    assert ours <= theirs + 1e-6
