"""A scorecard that meets a limit, or whose report fails, loses nothing that `fit` would keep."""

import json

from typer.testing import CliRunner

from exactlogit import Scorecard
from exactlogit.cli import app

COMMAND = ["scorecard", "--example", "breast-cancer", "--event", "1", "--threads", "1"]


def test_a_stopped_search_says_what_is_proven():
    run = CliRunner().invoke(app, [*COMMAND, "-k", "8", "--node-limit", "20", "--json"])
    answer = json.loads(run.stdout)
    assert answer["status"] == "node_limit"
    assert answer["partial_proof"] is not None


def test_the_card_survives_a_report_that_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(Scorecard, "report", lambda *_, **__: 1 / 0)
    outputs = ["--card", str(tmp_path / "card.csv"), "--report", str(tmp_path / "card.html")]
    run = CliRunner().invoke(app, [*COMMAND, "-k", "1", *outputs])
    assert isinstance(run.exception, ZeroDivisionError)
    assert "(base points)" in (tmp_path / "card.csv").read_text()
