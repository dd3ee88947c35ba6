"""Scorecards: the time for a large raw table, and held-out Gini beside optbinning's."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from exactlogit import load_model, scorecard
from harness import application_table

VARIABLES = 8
PUBLIC = [
    "credit_raw.csv",
    "german_raw.csv",
    "ada.csv.gz",
    "attrition.csv.gz",
    "spambase.csv",
    "caravan.csv.gz",
]


@pytest.fixture(scope="module")
def applications(tmp_path_factory):
    """200,000 rows of 50 raw columns, with gaps and a special code."""
    table, random = application_table(200_000, bureau=34), np.random.default_rng(0)
    for name in ("income", "housing", "bureau0", "bureau3"):
        table[name] = table[name].mask(random.random(len(table)) < 0.05 + 0.05 * table.default)
    table["bureau_score"] = table.bureau_score.mask(random.random(len(table)) < 0.03, -1)
    assert table.shape[1] == 1 + 50
    table.to_csv(file := tmp_path_factory.mktemp("cards") / "applications.csv", index=False)
    scorecard(table[:500], "default", k=2)  # so that no kernel is compiled on the clock
    return file


@pytest.mark.parametrize("flags", ["-k 12", "--criterion bic", "-k 12 --binning bins"])
def test_a_card_from_200_000_rows_in_15_seconds(benchmark, applications, tmp_path, flags):
    words = [applications, "--target", "default", "--special", "bureau_score=-1", *flags.split()]
    command = [sys.executable, "-m", "exactlogit", "scorecard", *words, "--json", "--no-progress"]
    began = time.perf_counter()
    output = benchmark.pedantic(
        subprocess.check_output, ([*command, "--save", tmp_path / "card.json"],), rounds=1
    )
    seconds, result = time.perf_counter() - began, json.loads(output)
    benchmark.extra_info.update(process_seconds=seconds, seconds=result["seconds"])
    assert result["status"] == "optimal"
    assert seconds < 15

    model, rows = load_model(tmp_path / "card.json"), pd.read_csv(applications, nrows=2000)
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database)
        queried = pd.read_sql(model.to_sql(), database)
    assert (queried.points == model.score(rows).points).all()


def optbinning_risks(x, y, test):
    """Its default bins, gaps with their own evidence, and the highest information values."""
    optbinning = pytest.importorskip("optbinning")
    texts = {name: object for name in x if not pd.api.types.is_numeric_dtype(x[name])}
    process = optbinning.BinningProcess(
        list(x),
        categorical_variables=list(texts),
        selection_criteria={"iv": {"strategy": "highest", "top": VARIABLES}},
    )
    card = optbinning.Scorecard(process, LogisticRegression())
    card.fit(x.astype(texts), y, metric_missing="empirical")
    return card.predict_proba(test.astype(texts))[:, 1]


def our_risks(x, y, test):
    return -scorecard(x, y, k=VARIABLES).score(test, unseen="reference").points


def held_out_gini(risks, x, y):
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=2).split(x, y)
    aucs = [roc_auc_score(y[b], risks(x.iloc[a], y[a], x.iloc[b])) for a, b in folds]
    return 2 * np.mean(aucs) - 1


@pytest.mark.filterwarnings("ignore")
def test_held_out_gini_against_optbinning(benchmark, tables):
    leads = []

    def compare():
        for name in PUBLIC:
            x = pd.read_csv(tables / name)
            y = np.array(x.pop("Status") == "bad" if "Status" in x else x.pop("y"), int)
            theirs, ours = (held_out_gini(risks, x, y) for risks in (optbinning_risks, our_risks))
            benchmark.extra_info[name] = f"{ours:.4f}/{theirs:.4f}"
            leads.append(ours - theirs)

    benchmark.pedantic(compare, rounds=1)
    assert sum(lead >= 0 for lead in leads) >= 3
    assert np.mean(leads) >= 0
