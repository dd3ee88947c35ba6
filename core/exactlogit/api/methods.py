"""The ways of making a model that `validate` can repeat."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from exactlogit.errors import unknown_name


class Method(NamedTuple):
    """Names in the package, as "module:name". They are imported when they are needed."""

    options: str  # a subclass of DataOptions and SolveOptions
    function: str  # (problem, options, deadline) -> a result

    @property
    def kind(self) -> Any:
        return resolve_name(f"exactlogit.{self.options}")

    @property
    def search(self) -> Callable[[Any, Any, Any], Any]:
        return resolve_name(f"exactlogit.{self.function}")


METHODS = {
    "fit": Method("api.options:ValidateOptions", "api.select:best_model"),
    "scorecard": Method("api.scorecard_options:ScorecardOptions", "api.scorecard:best_card"),
    "riskscore": Method("api.riskscore_options:RiskScoreOptions", "api.riskscore:best_score"),
}


def method_named(name: object) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise unknown_name("method", name, METHODS)
    return METHODS[name]
