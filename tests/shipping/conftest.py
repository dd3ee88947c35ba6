import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from exactlogit.cli import app


@pytest.fixture
def loans():
    """Columns on very different scales, a categorical, noise, weights and an offset."""
    rng, n = np.random.default_rng(6), 400
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": rng.normal(5e4, 1e4, n).round(2),
            "region": rng.choice(["East", "North", "West"], n),
            "noise": rng.normal(size=n),
            "count": rng.integers(1, 5, n),
            "shift": rng.normal(0.5, 0.7, n),
        }
    )
    log_odds = 0.04 * frame.age - 6e-5 * frame.income + 1.3 * (frame.region == "West") + 0.5
    return frame.assign(y=(rng.random(n) < 1 / (1 + np.exp(-log_odds))).astype(int))


@pytest.fixture
def awkward(loans):
    """The same loans, under names and labels that are markup or code somewhere."""
    regions = {"East": "l'Est", "North": "<script>alert(1)</script>", "West": "Süd $x^{$"}
    frame = loans[["age", "income", "region", "noise", "y"]].assign(
        region=loans.region.map(regions), y=loans.y.map({0: "no", 1: "oui\n<i>payé</i>"})
    )
    names = ['âge "exact"', "<b>income</b> {0}", "[red]région'); --", "_\x1b[31m$\\frac$", "y"]
    return frame.set_axis(names, axis=1)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `exactlogit` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
