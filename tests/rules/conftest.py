import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from exactlogit.cli import app


@pytest.fixture
def loans():
    """`income`, `debt`, `age` and `region` matter. `salary` follows `income`. The rest is noise."""
    rng = np.random.default_rng(7)
    names = ["income", "debt", "age", "MDVP:RAP", "height, cm", "noise1", "noise2"]
    frame = pd.DataFrame(rng.standard_normal((400, 7)), columns=names)
    frame["salary"] = frame["income"] + 0.35 * rng.standard_normal(400)
    frame["region"] = rng.choice(["east", "north", "west"], 400)
    predictor = 1.5 * frame["debt"] - 2 * frame["income"] + 0.8 * frame["age"]
    predictor += frame["region"].map({"east": 0, "north": 1.2, "west": -1.2}).astype(float)
    return frame.round(6).assign(y=(predictor + rng.logistic(size=400) > 0).astype(int))


@pytest.fixture
def fit():
    """Runs `exactlogit fit` in this process, and returns its JSON."""

    def run(*arguments):
        words = ["fit", *map(str, arguments), "--threads", "1", "--no-progress", "--json"]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)

    return run
