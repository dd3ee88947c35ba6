"""`exactlogit plugins`."""

import inspect
import json
from collections.abc import Iterator
from typing import Any

from exactlogit.cli.arguments import AsJson
from exactlogit.plugins.backend import Backend
from exactlogit.plugins.registry import Catalogue, registry, why_unavailable

Entry = dict[str, Any]
TITLES = {"formulations": "Formulations", "backends": "\nBack ends", "lowerings": "\nLowerings"}


def plugins(as_json: AsJson = False) -> None:
    """List the formulations, back ends, solvers and lowerings, and why any is unavailable."""
    found = registry()
    listing: dict[str, Any] = {
        "formulations": list(_entries(found.formulations)),
        "backends": list(_entries(found.backends)),
        "lowerings": list(_entries(found.lowerings)),
        "broken": found.broken,
    }
    print(json.dumps(listing) if as_json else "\n".join(_lines(listing)))


def _entries(catalogue: Catalogue[Any]) -> Iterator[Entry]:
    for name, offers in sorted(catalogue.offers.items()):
        for package, plugin in offers.items():
            entry: Entry = {
                "name": name,
                "package": package,
                "summary": inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0],
                "options": list(getattr(plugin, "model_fields", ())),
                "unavailable": catalogue.clash(name) or _overridden(catalogue, name, package),
            }
            if issubclass(plugin, Backend):
                names = [solver.name for solver in plugin.solvers] or [name]
                entry["solvers"] = [_solver(plugin, solver) for solver in names]
                if all(solver["unavailable"] for solver in entry["solvers"]):
                    entry["unavailable"] = entry["unavailable"] or why_unavailable(plugin)
            yield entry


def _overridden(catalogue: Catalogue[Any], name: str, package: str) -> str | None:
    winner = catalogue.packages(name)[0]
    return None if winner == package else f"{winner} overrides it. Uninstall that to use this one."


def _solver(backend: type[Backend], name: str) -> Entry:
    solver = backend.solver(name)
    return {
        "name": name,
        "constructs": sorted(construct.label for construct in solver.constructs),
        "capabilities": sorted(capability.value for capability in solver.capabilities),
        "unavailable": why_unavailable(backend, name),
    }


def _lines(listing: dict[str, Any]) -> Iterator[str]:
    for key, title in TITLES.items():
        yield title
        for entry in listing[key]:
            yield f"  {entry['name']} ({entry['package']}): {entry['summary']}"
            yield from (f"      {line}" for line in _details(entry))
    if listing["broken"]:
        yield "\nFailed to load"
        yield from (f"  {name}: {reason}" for name, reason in listing["broken"].items())


def _details(entry: Entry) -> Iterator[str]:
    if entry["unavailable"]:
        yield f"unavailable: {entry['unavailable']}"
        return
    if entry["options"]:
        yield f"options: {', '.join(entry['options'])}"
    for solver in entry.get("solvers", ()):
        takes = f"; takes {', '.join(solver['constructs'])}" if solver["constructs"] else ""
        offers = ", ".join(solver["capabilities"]) + takes
        reason = solver["unavailable"]
        yield f"solver {solver['name']}: " + (f"unavailable: {reason}" if reason else offers)
