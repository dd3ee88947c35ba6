"""The provably best subset of features for a logistic regression."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

IMPORTED_AT = time.perf_counter()

if TYPE_CHECKING:
    from exactlogit.api import select as select
    from exactlogit.errors import ExactLogitError as ExactLogitError
    from exactlogit.errors import InputError as InputError
    from exactlogit.errors import PluginError as PluginError
    from exactlogit.errors import RuleConflict as RuleConflict
    from exactlogit.options import Options as Options
    from exactlogit.result import Result as Result

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "select": "api",
    "ExactLogitError": "errors",
    "InputError": "errors",
    "PluginError": "errors",
    "RuleConflict": "errors",
    "Options": "options",
    "Result": "result",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'exactlogit' has no attribute {name!r}")
    return getattr(import_module(f"exactlogit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
