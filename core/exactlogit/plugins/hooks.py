"""The hooks that a module in the `exactlogit` entry-point group may implement."""

from collections.abc import Iterable

import pluggy

from exactlogit.errors import PluginError
from exactlogit.plugins.backend import Backend
from exactlogit.plugins.formulation import Formulation
from exactlogit.plugins.lowering import Lowering

GROUP = "exactlogit"
API_VERSION = 1
"""The version of the plugin interface that this exactlogit offers."""
OLDEST_API_VERSION = 1  # a plugin that was written for one since then still works

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)
"""Marks `register_formulations`, `register_backends` or `register_lowerings` in a plugin."""


def require_api(version: int) -> None:
    """State the version of this interface that a plugin was written for, at its module's top."""
    if not OLDEST_API_VERSION <= version <= API_VERSION:
        raise PluginError(
            f"It was written for version {version} of the plugin API, and this exactlogit has "
            f"version {API_VERSION}. Upgrade {'exactlogit' if version > API_VERSION else 'it'}."
        )


@hookspec
def register_formulations() -> Iterable[type[Formulation]]:
    """Return formulation classes."""
    return ()


@hookspec
def register_backends() -> Iterable[type[Backend]]:
    """Return back-end classes. Import a solver's library in their methods, not in the module."""
    return ()


@hookspec
def register_lowerings() -> Iterable[type[Lowering]]:
    """Return subclasses of `Rewrite` or `Loop`."""
    return ()
