"""The memory of pruned unions spares fits, and changes no answer."""

import numpy as np
import pytest

from exactlogit import select
from exactlogit_backends.native.proof.bounds import unions
from oracle import enumerate_subsets

ALONE = {"threads": 1, "firth": False, "backend_options": {"heuristic": False}}


def correlated(seed, n, p):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) + rng.standard_normal((n, 3)) @ rng.standard_normal((3, p))
    return x, x[:, -8:] @ rng.normal(0, 0.4, 8) + rng.logistic(size=n) > 0


def without_memory(monkeypatch, *data, **options):
    with monkeypatch.context() as patch:
        patch.setattr(unions, "WORD", 0)  # no table is then narrow enough
        return select(*data, **options, **ALONE)


def test_the_best_few_match_enumeration_in_fewer_fits(monkeypatch):
    spared = 0
    for seed in range(3):
        x, y = correlated(seed, 150, 8)
        truth = [value for value, _ in enumerate_subsets(x, y, criterion="bic")[:3]]
        result = select(x, y, top=3, **ALONE)
        assert [model.objective for model in result.top] == pytest.approx(truth, abs=1e-5)
        spared += without_memory(monkeypatch, x, y, top=3).run.fits - result.run.fits
    assert spared > 0


def test_columns_on_both_sides_of_the_sixty_fourth(monkeypatch):
    x, y = correlated(0, 300, 80)
    options = {"k": 4, "criterion": "bic", "top": 5}
    result, plain = select(x, y, **options, **ALONE), without_memory(monkeypatch, x, y, **options)
    assert [model.selected for model in result.top] == [model.selected for model in plain.top]
    assert result.run.fits < plain.run.fits
