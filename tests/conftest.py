from pathlib import Path

import pytest

TABLES = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def tables():
    """The folder of public tables beside the checkout."""
    if not TABLES.is_dir():
        pytest.skip("the public tables are not in ../shared/data")
    return TABLES
