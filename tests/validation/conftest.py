import numpy as np
import pytest
from typer.testing import CliRunner

from exactlogit.cli import app
from exactlogit.data.loans import simulate_loans


@pytest.fixture
def credit():
    """A few of the simulated loans' columns, with gaps in one."""
    frame = simulate_loans(900, 3)[["age", "income", "bureau_score", "term", "housing", "default"]]
    gaps = np.random.default_rng(0).random(900) < 0.1
    return frame.assign(income=frame.income.mask(gaps))


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `exactlogit` in this process, in an empty folder, and gives what it prints."""
    monkeypatch.chdir(tmp_path)
    return lambda words: CliRunner().invoke(app, words.split(), catch_exceptions=False).stdout
