"""Held-out rows for a risk score, by dates of any plain spelling, and with groups."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from exactlogit import InputError, MaxP, evaluate, riskscore, scorecard, select

QUIET = {"progress": False, "threads": 1}
DAYS = pd.date_range("2023-01-01", periods=400)


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.integers(0, 3, (400, 3)), columns=["a", "b", "c"])
    return x.assign(y=1 * (rng.logistic(size=400) < x.a - x.b), day=DAYS.strftime("%Y-%m-%d"))


def test_a_risk_score_is_judged_on_rows_that_it_never_saw(visits, command, tmp_path):
    early, late = visits[:300], visits[300:]
    alone = riskscore(early, "y", k=2, drop="day", **QUIET)
    early.to_csv("early.csv", index=False)
    late.to_csv("late.csv", index=False)
    flags = "--target y -k 2 --drop day --test late.csv --threads 1"
    tested = json.loads(command(f"riskscore early.csv {flags} --json"))
    split = riskscore(visits, "y", k=2, split="day", holdout=0.25, **QUIET)
    assert tested["points"] == split.points == alone.points
    auc = roc_auc_score(late.y, alone.predict_proba(late))
    assert [tested["held_out"]["auc"], split.held_out.auc] == pytest.approx([auc, auc])
    split.report("r.html")
    for text in (split.summary(), (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert f"{auc:.4f}" in text


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%b-%Y"]
)
def test_dates_that_can_be_read_in_one_way_split_the_rows(visits, form):
    table = visits.assign(day=DAYS.strftime(form))
    assert select(table, "y", k=0, split="day>=2024-01-01", **QUIET).held_out.rows == 35
    assert select(table, "y", k=0, split="day", holdout=35 / 400, **QUIET).held_out.rows == 35


def test_dates_that_can_be_read_in_two_ways_are_refused(visits):
    with pytest.raises(InputError, match="only one way"):
        select(visits.assign(day=["03/04/2024", "04/03/2024"] * 200), "y", split="day", holdout=0.5)


@pytest.mark.parametrize("rule", [{"max_p": 0.05}, {"rules": [MaxP(0.05)]}])
def test_max_p_is_refused_where_the_table_would_show_other_p_values(visits, rule):
    with pytest.raises(InputError, match=r"max_p.*group"):
        select(visits, "y", group="day", **rule)


def test_a_separated_model_says_so_if_its_own_table_breaks_max_p():
    seen = set()
    for seed in (4, 25):
        rng = np.random.default_rng(seed)
        ward, x = rng.choice(list("abcd"), 150, p=[0.4, 0.3, 0.25, 0.05]), rng.normal(size=150)
        y = (rng.logistic(size=150) < 0.45 * x + 0.9 * (ward == "b")) & (ward != "d")
        with warnings.catch_warnings(action="ignore"):
            result = select({"ward": ward, "x": x}, y, k=2, max_p=0.05, **QUIET)
        tests = result.inference.coefficients | result.inference.wald_tests
        broken = any(tests[name].p_value > 0.05 for name in result.selected)
        assert any("max_p" in text for text in result.warnings) == broken
        seen.add(broken)
    assert seen == {True, False}


def test_a_cards_note_says_how_a_new_level_was_scored(visits):
    table = visits.assign(a=visits.a.map(dict(enumerate(["low", "mid", "top"]))))
    card = scorecard(table, "y", k=2, drop="day", **QUIET)
    notes = evaluate(card, table.assign(a=table.a.replace("top", "new"))).notes
    assert "'new' of 'a' did not occur in training, and counted as a neutral bin." in notes
