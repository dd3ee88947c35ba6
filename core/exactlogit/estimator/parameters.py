"""Gives an estimator the options of `select` as its parameters, so that they are defined once."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from exactlogit.api.options import Options

Constructor = TypeVar("Constructor", bound=Callable[..., None])

# An estimator is given its rows in memory, its weights by `fit`, and its event by `classes_`.
NOT_PARAMETERS = {"weights", "event", "separator", "header", "sheet", "encoding"}

# scikit-learn wants immutable defaults, so None stands for an empty collection.
DEFAULTS = {
    name: None if field.default in ((), {}) else field.default
    for name, field in Options.model_fields.items()
    if name not in NOT_PARAMETERS
}


def with_options(init: Constructor) -> Constructor:
    """Spell out a constructor's `**options`: scikit-learn reads parameters from the signature."""
    own = inspect.signature(init).parameters
    named = [parameter for name, parameter in own.items() if name != "options"]
    named += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
        if name not in own
    ]
    init.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return init


def store_options(estimator: object, options: dict[str, Any]) -> None:
    """Keep the values as they are. `fit` validates them."""
    for name in options.keys() - DEFAULTS.keys():
        raise TypeError(f"{type(estimator).__name__} has no parameter {name!r}.")
    vars(estimator).update(DEFAULTS | options)


def stated_options(estimator: object) -> dict[str, Any]:
    return {name: value for name in DEFAULTS if (value := getattr(estimator, name)) is not None}
