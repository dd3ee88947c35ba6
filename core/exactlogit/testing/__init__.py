"""The conformance kit: what a back end or a formulation must do, as checks to run in pytest.

    @pytest.mark.parametrize("check", backend_checks("mine"), ids=str)
    def test_conformance(check):
        check()

`run_checks(backend_checks("mine"))` does the same without pytest, and prints a line for each.
"""

from exactlogit.testing.backends import backend_checks
from exactlogit.testing.checks import Check, run_checks
from exactlogit.testing.formulations import formulation_checks

__all__ = ["Check", "backend_checks", "formulation_checks", "run_checks"]
