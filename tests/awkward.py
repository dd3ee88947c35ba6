"""Small seeded tables, each built around one thing that trips a subset search."""

import numpy as np


def _labels(rng, predictor):
    y = predictor + rng.logistic(size=len(predictor)) > 0
    y[:2] = True, False
    return y


def plain(rng, n=60, p=7):
    x = rng.standard_normal((n, p)) + 0.8 * rng.standard_normal((n, 1))
    return x, _labels(rng, x @ (rng.standard_normal(p) * (rng.random(p) < 0.5)))


def separated(rng):
    x = rng.standard_normal((40, 7))
    predictor = x[:, :3] @ [1.0, -1.0, 0.5]
    return x, predictor > np.median(predictor)


def quasi_separated(rng):
    x, y = plain(rng)
    x[:, 0] = y & (rng.random(len(y)) < 0.3)
    x[:, 1] = x[:, 2] + (~y & (rng.random(len(y)) < 0.3))  # separates only beside column 2
    return x, y


def rare_binary(rng):
    x = (rng.random((150, 7)) < [0.01, 0.02, 0.03, 0.04, 0.1, 0.5, 0.98]).astype(float)
    return x, _labels(rng, x @ rng.normal(0, 2, 7))


def redundant(rng):
    x, y = plain(rng)
    x[:, 1], x[:, 3], x[:, 6] = 4.2, x[:, 0], x[:, 2] - 2 * x[:, 4] + 1
    return x, y


def all_levels(rng):
    x = np.hstack([np.eye(4)[rng.integers(4, size=50)], np.eye(3)[rng.integers(3, size=50)]])
    return x, _labels(rng, x @ rng.normal(0, 2, 7))


def wide(rng):
    return plain(rng, n=7, p=8)


def hidden_pair(rng):
    """Two columns that are useless singly. Their tiny difference is the signal."""
    x, signal = rng.standard_normal((80, 7)), rng.standard_normal(80)
    x[:, 5] = x[:, 2] + 10.0 ** -rng.integers(1, 8) * signal
    return x, _labels(rng, 3 * signal + 0.7 * x[:, 0])


def wild_scales(rng):
    x, y = plain(rng)
    return (x + rng.integers(0, 100, 7)) * 10.0 ** rng.integers(-9, 10, 7), y


def outliers(rng):
    x, y = plain(rng)
    x[rng.integers(len(y), size=4), rng.integers(7, size=4)] *= 10.0 ** rng.integers(2, 7, 4)
    return x, y


def rounded_totals(rng, n=200):
    """Two totals stored in single precision, whose rounding errors carry signal."""
    parts = rng.standard_normal((n, 3))
    totals = parts @ (rng.standard_normal((3, 2)) * (rng.random((3, 2)) < 0.6) + np.eye(3, 2))
    errors = totals.astype(np.float32) - totals
    predictor = np.hstack([parts, errors / errors.std(axis=0)]) @ rng.normal(0, 0.5, 5)
    return np.hstack([parts, totals + errors])[:, rng.permutation(5)], _labels(rng, predictor)


KINDS = [
    plain,
    separated,
    quasi_separated,
    rare_binary,
    redundant,
    all_levels,
    wide,
    hidden_pair,
    wild_scales,
    outliers,
]
