"""Held-out rows for a risk score, by dates of any plain spelling, and with groups."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from exactlogit import InputError, MaxP, riskscore, select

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
