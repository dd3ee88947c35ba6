import numpy as np
import pytest


def _table(rows, columns, seed):
    """Many weak effects make a search long. Whole numbers give every machine the same table."""
    rng = np.random.RandomState(seed)  # its stream is frozen, which the committed checkpoint needs
    x = rng.randint(-3, 4, (rows, columns)) + rng.randint(-1, 2, (rows, 1))
    return x, x @ rng.choice([-1, 1], columns) + rng.randint(-25, 26, rows) > 0


@pytest.fixture(scope="session")
def small():
    """Few enough columns to enumerate."""
    return _table(120, 11, seed=1)


@pytest.fixture(scope="session")
def medium():
    """A search of about a second at k=9."""
    return _table(300, 40, seed=2)


@pytest.fixture(scope="session")
def endless():
    """A search that no test can finish at k=25."""
    return _table(400, 100, seed=3)
