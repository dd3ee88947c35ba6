import gc
import os
from pathlib import Path

import pytest

TABLES = Path(__file__).resolve().parents[2] / "shared" / "data"

# The conformance checks need no kernel for a long while, so one worker runs them as another
# compiles. The other long files follow, so that no worker is left alone with one at the end.
FIRST_FILES = ["test_conformance.py", "test_all_bounds.py", "test_examples.py"]

# The tables are small, so BLAS's threads would only spin against the other worker.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Dozens of processes are started, and each would parse the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# As in the command: the collector would rescan the libraries' objects again and again.
gc.set_threshold(100_000)


def pytest_configure(config):
    config.addinivalue_line("markers", "kernels: small tests that together reach every kernel")


def pytest_collection_modifyitems(items):
    place = {name: number for number, name in enumerate(FIRST_FILES)}
    items.sort(key=lambda item: place.get(item.path.name, len(place)))
    gc.freeze()


@pytest.fixture(scope="session")
def tables():
    """The folder of public tables beside the checkout."""
    if not TABLES.is_dir():
        pytest.skip("the public tables are not in ../shared/data")
    return TABLES
