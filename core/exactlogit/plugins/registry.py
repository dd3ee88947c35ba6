"""Finds plugins on first use. One that is broken is set aside with its reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

import pluggy

from exactlogit.errors import InputError, PluginError, unknown_name
from exactlogit.plugins import hooks
from exactlogit.plugins.backend import Backend
from exactlogit.plugins.formulation import Formulation

Plugin = TypeVar("Plugin", Backend, Formulation)


@dataclass
class Catalogue(Generic[Plugin]):
    """The classes of one kind, by name and then by the package that offers them."""

    kind: str
    broken: Mapping[str, str]
    offers: dict[str, dict[str, type[Plugin]]] = field(default_factory=dict)

    def add(self, plugin: type[Plugin], package: str) -> None:
        self.offers.setdefault(plugin.name, {})[package] = plugin

    def create(self, choice: str | Plugin, options: Mapping[str, Any]) -> Plugin:
        """The plugin of that name with these options, or the object that was given instead."""
        if not isinstance(choice, str):
            if options:
                raise InputError(f"Give the {self.kind}'s options to the object that you pass.")
            return choice
        return self[choice].parse(options, kind=f"{choice} option")

    def __getitem__(self, name: str) -> type[Plugin]:
        if name not in self.offers and name in self.broken:
            raise PluginError(f"The plugin {name!r} failed to load: {self.broken[name]}")
        if name not in self.offers:
            raise unknown_name(self.kind, name, sorted(self.offers))
        if clash := self.clash(name):
            raise PluginError(clash)
        return next(iter(self.offers[name].values()))

    def clash(self, name: str) -> str | None:
        if len(self.offers[name]) == 1:
            return None
        packages = " and ".join(self.offers[name])
        return f"{packages} both offer a {self.kind} named {name!r}. Uninstall one."


class Registry:
    """All that the installed entry points offer."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self.formulations = Catalogue[Formulation]("formulation", self.broken)
        self.backends = Catalogue[Backend]("back end", self.broken)
        for entry in entry_points(group=hooks.GROUP):
            try:
                self._load(entry)
            except (Exception, SystemExit) as error:
                self.broken[entry.name] = f"{type(error).__name__}: {error}"

    def _load(self, entry: EntryPoint) -> None:
        # A manager for each entry point, so that a hook that raises takes no other down.
        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        manager.register(entry.load())
        manager.check_pending()
        package = entry.dist.name if entry.dist else entry.module
        for formulations in manager.hook.register_formulations():
            for formulation in formulations:
                self.formulations.add(_checked(formulation, Formulation), package)
        for backends in manager.hook.register_backends():
            for backend in backends:
                self.backends.add(_checked(backend, Backend), package)


def _checked(plugin: Any, base: type) -> Any:
    if not (isinstance(plugin, type) and issubclass(plugin, base)):
        raise PluginError(f"its hook returned {plugin!r}, not a subclass of {base.__name__}")
    if not isinstance(getattr(plugin, "name", None), str):
        raise PluginError(f"{plugin.__name__} has no `name`")
    if missing := getattr(plugin, "__abstractmethods__", None):
        raise PluginError(f"{plugin.__name__} does not define {', '.join(sorted(missing))}")
    return plugin


@cache
def registry() -> Registry:
    return Registry()


def why_unavailable(backend: type[Backend], solver: str | None = None) -> str | None:
    """What is missing for a back end to run with a solver, found without importing either."""
    chosen = backend.solver(solver)
    needs = (("it", backend), (f"the solver {chosen.name!r}", chosen))
    for subject, declared in needs:
        if missing := [module for module in declared.requires if not _is_installed(module)]:
            remedy = f" Install it with: {declared.install}" if declared.install else ""
            return f"{subject} needs {', '.join(missing)}.{remedy}"
    return None


def require_available(backend: Backend, solver: str | None) -> None:
    if reason := why_unavailable(type(backend), solver):
        raise PluginError(f"The back end {backend.name!r} is unavailable: {reason}")


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # the parent of a dotted name is missing
        return False
