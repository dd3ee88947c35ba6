import pytest

from exactlogit.testing import formulation_checks


@pytest.mark.parametrize("check", formulation_checks("hinge"), ids=str)
def test_conformance(check):
    check()
