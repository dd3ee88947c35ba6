"""From a raw file to the card's table, report, scores and validation."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from exactlogit import InputError, load_model, scorecard, validate
from exactlogit.cli import app

FIT = "scorecard loans.csv --target default -k 3 --special bureau_score=-1 --threads 1"


@pytest.fixture
def run(loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans.to_csv("loans.csv", index=False)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def test_the_card_is_the_same_wherever_it_is_written(run):
    result = json.loads(run(f"{FIT} --pdo 40 --firth --json --save card.json --card card.csv"))
    saved = json.loads(Path("card.json").read_text())
    assert result["card"] == saved["card"]
    assert saved["scale"] == {"base_score": 600, "base_odds": 50, "pdo": 40}
    assert pd.read_csv("card.csv").points.tolist() == [row["points"] for row in saved["card"]]


def test_predict_and_evaluate_take_a_card(run, loans):
    assert "given the bins" in run(f"{FIT} --save card.json")
    scored = pd.read_csv(io.StringIO(run("predict card.json loans.csv --reasons 2")))
    scores = load_model("card.json").score(loans)
    assert list(scored) == ["probability", "points", "reason_1", "reason_2"]
    assert scored.points.tolist() == scores.points.tolist()
    assert scored.reason_1.fillna("").tolist() == ["".join(r) for r in scores.reasons(1)]
    measured = json.loads(run("evaluate card.json loans.csv --json"))
    assert measured["auc"] == pytest.approx(roc_auc_score(loans.default, scored.probability))


def test_the_cards_table_cannot_replace_the_data(run):
    with pytest.raises(InputError, match=r"loans\.csv"):
        run(f"{FIT} --card loans.csv")


@pytest.mark.parametrize("binning", ["woe", "bins"])
def test_the_report_shows_the_card_and_keeps_labels_as_text(loans, tmp_path, binning):
    loans["housing"] = loans.housing.replace("rent", "<script>$x^{$")
    result = scorecard(loans, "default", k=2, include="housing", binning=binning, threads=1)
    result.report(tmp_path / "card.html")
    for page in ((tmp_path / "card.html").read_text("utf-8"), result._repr_html_()):
        assert "<script>" not in page
        assert "&lt;script&gt;" in page
        assert all(f"<td>{row['points']}</td>" in page for row in result.card.table()[1:])


def test_validation_sees_through_bins_that_fit_noise():
    random = np.random.default_rng(1)
    x, y = random.normal(size=(600, 8)), random.random(600) < 0.5
    found = validate(x, y, method="scorecard", k=4, trend="any", resamples=10, threads=1).to_dict()
    assert found["apparent"]["auc"] > 0.63
    assert found["corrected"]["auc"] < found["apparent"]["auc"] - 0.08
