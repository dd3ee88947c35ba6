"""The hooks that a module in the `exactlogit` entry-point group may implement."""

from collections.abc import Iterable

import pluggy

from exactlogit.plugins.backend import Backend
from exactlogit.plugins.formulation import Formulation

GROUP = "exactlogit"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def register_formulations() -> Iterable[type[Formulation]]:
    """Return formulation classes."""
    return ()


@hookspec
def register_backends() -> Iterable[type[Backend]]:
    """Return back-end classes. Import a solver's library in their methods, not in the module."""
    return ()
