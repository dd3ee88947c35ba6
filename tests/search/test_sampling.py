"""Hessians from a sample of the rows: they may cost steps, and must never change an answer."""

import numpy as np
import pytest

import awkward
from exactlogit import select
from exactlogit.numerics import Fitter, standardise, with_sample
from oracle import least_loss


def design_of(x, y):
    return standardise(x, y, np.ones(len(y)), np.zeros(len(y)), 0.0)[0]


@pytest.mark.kernels
@pytest.mark.parametrize("kind", awkward.KINDS)
def test_any_sample_leaves_the_loss_and_the_bound_true(kind):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x, y = kind(rng)
        rows = np.flatnonzero(rng.random(len(y)) < rng.choice([0.1, 0.5, 0.9]))
        design = design_of(x, y).sampled(rows, 10 ** rng.uniform(0, 1, len(rows)))
        columns, expected = np.ones(len(design.columns), bool), least_loss(x, y)
        fit = Fitter(design).fit(columns)
        assert fit.loss == pytest.approx(expected, abs=1e-5)
        assert expected - 1e-5 <= fit.bound <= expected + 1e-6
        for cutoff in expected - np.array([3, 0.3]):
            assert Fitter(design).fit(columns, cutoff=cutoff).bound <= expected + 1e-6


def credit(n=16_000):
    """A rare event, long tails, and a reference level that is rare and has no event."""
    rng = np.random.default_rng(0)
    level = rng.choice(4, n, p=[0.002, 0.3, 0.3, 0.398])
    x = np.column_stack([np.eye(4)[level][:, 1:], rng.lognormal(size=(n, 11))])
    y = np.log(x[:, 3:7]) @ [0.5, 0.3, 0.2, 0.2] + 0.4 * x[:, 0] + rng.logistic(size=n) > 3.5
    return x, y & (level > 0), level == 0


def test_a_sample_holds_the_separated_rows_and_resembles_the_table():
    x, y, separated = credit()
    design = with_sample(design_of(x, y))
    rows, boost = design.sample[1:]
    assert len(rows) < len(y) / 3
    assert set(np.flatnonzero(separated)) <= set(rows)
    assert boost @ x[rows] == pytest.approx(x.sum(axis=0), rel=0.1)


def test_a_sampled_search_finds_what_an_unsampled_one_does(monkeypatch):
    x, y, _ = credit()
    sampled = select(x, y, k=5, top=3)
    monkeypatch.setattr("exactlogit.numerics.sampling.LEAST_SAVING", np.inf)
    plain = select(x, y, k=5, top=3)
    assert sampled.status == "optimal"
    assert [m.selected for m in sampled.top] == [m.selected for m in plain.top]
    columns = [int(name[1:]) for name in sampled.selected]
    assert sampled.objective == pytest.approx(least_loss(x[:, columns], y), abs=1e-6)
