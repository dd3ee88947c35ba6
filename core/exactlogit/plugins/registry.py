"""Finds plugins on first use. One that is broken is set aside with its reason."""

from collections.abc import Iterable, Mapping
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
from exactlogit.plugins.lowering import Loop, Lowering, Rewrite

OURS = "exactlogit"  # the package whose plugins give way to another's of the same name

Offered = TypeVar("Offered", Backend, Formulation, Lowering)
Plugin = TypeVar("Plugin", Backend, Formulation)  # those that take options


@dataclass
class Catalogue(Generic[Offered]):
    """The classes of one kind, by name and then by the package that offers them."""

    kind: str
    broken: Mapping[str, str]
    offers: dict[str, dict[str, type[Offered]]] = field(default_factory=dict)

    def add(self, plugins: Iterable[type[Offered]], package: str) -> None:
        for plugin in plugins:
            self.offers.setdefault(plugin.name, {})[package] = plugin

    def create(
        self: "Catalogue[Plugin]", choice: str | Plugin, options: Mapping[str, Any]
    ) -> Plugin:
        """The plugin of that name with these options, or the object that was given instead."""
        if not isinstance(choice, str):
            if options:
                raise InputError(f"Give the {self.kind}'s options to the object that you pass.")
            return choice
        return self[choice].parse(options, kind=f"{choice} option")

    def __getitem__(self, name: str) -> type[Offered]:
        if name not in self.offers and name in self.broken:
            raise PluginError(f"The plugin {name!r} failed to load: {self.broken[name]}")
        if name not in self.offers:
            raise unknown_name(self.kind, name, sorted(self.offers))
        if clash := self.clash(name):
            raise PluginError(clash)
        return self.offers[name][self.packages(name)[0]]

    def packages(self, name: str) -> list[str]:
        """Those that compete for a name. Whoever installs a plugin wants it, and not ours."""
        return [package for package in self.offers[name] if package != OURS] or [OURS]

    def clash(self, name: str) -> str | None:
        if len(self.packages(name)) == 1:
            return None
        packages = " and ".join(self.packages(name))
        return f"{packages} both offer a {self.kind} named {name!r}. Uninstall one."


class Registry:
    """All that the installed entry points offer."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self.formulations = Catalogue[Formulation]("formulation", self.broken)
        self.backends = Catalogue[Backend]("back end", self.broken)
        self.lowerings = Catalogue[Lowering]("lowering", self.broken)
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
        formulations = _checked(manager.hook.register_formulations(), Formulation)
        backends = _checked(manager.hook.register_backends(), Backend)
        lowerings = _checked(manager.hook.register_lowerings(), Rewrite, Loop)
        self.formulations.add(formulations, package)
        self.backends.add(backends, package)
        self.lowerings.add(lowerings, package)


def _checked(answers: Iterable[Iterable[Any]], *bases: type) -> list[Any]:
    plugins = [plugin for answer in answers for plugin in answer]
    for plugin in plugins:
        _check(plugin, bases)
    return plugins


def _check(plugin: Any, bases: tuple[type, ...]) -> None:
    if not (isinstance(plugin, type) and issubclass(plugin, bases)):
        expected = " or ".join(base.__name__ for base in bases)
        raise PluginError(f"its hook returned {plugin!r}, not a subclass of {expected}")
    for needed in ("name", "construct") if issubclass(plugin, Lowering) else ("name",):
        if not hasattr(plugin, needed):
            raise PluginError(f"{plugin.__name__} has no `{needed}`")
    if missing := getattr(plugin, "__abstractmethods__", None):
        raise PluginError(f"{plugin.__name__} does not define {', '.join(sorted(missing))}")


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
