import pytest

from exactlogit.testing import backend_checks


@pytest.mark.parametrize("check", backend_checks("scipy"), ids=str)
def test_conformance(check):
    check()
