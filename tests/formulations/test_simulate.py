import numpy as np
import pytest
from scipy.special import expit

from exactlogit import InputError
from exactlogit.simulate import simulate


def test_columns_and_labels_follow_the_stated_model():
    data = simulate(40_000, 5, [1, 4], rho=0.6, seed=1)
    lags = abs(np.subtract.outer(np.arange(5), np.arange(5)))
    assert np.cov(data.x.T) == pytest.approx(0.6**lags, abs=0.03)
    residual = data.y - expit(data.x[:, 1] + data.x[:, 4])
    assert residual @ data.x / 40_000 == pytest.approx(np.zeros(5), abs=0.01)


def test_the_supports_are_those_of_the_thesis():
    assert simulate(10).support == list(range(0, 100, 10))
    assert simulate(10, 500, 15).support == list(range(0, 150, 10))


def test_a_seed_repeats():
    assert (simulate(20, seed=3).x == simulate(20, seed=3).x).all()
    assert (simulate(20, seed=3).x != simulate(20, seed=4).x).all()


@pytest.mark.parametrize("bad", [{"n": 0}, {"rho": 1}, {"support": 101}, {"support": [3, 3]}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(InputError):
        simulate(**bad)
