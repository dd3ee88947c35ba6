"""Plugins are found through real entry points, and a broken one harms no other."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from exactlogit import PluginError, select
from exactlogit.cli import app
from exactlogit.plugins.registry import registry
from exactlogit.testing.logistic_cases import Question

BACKEND = """
from exactlogit.plugin import hookimpl
from exactlogit_backends.highs import Highs

class Mine(Highs):
    name = {name!r}
    requires = {requires!r}
    install = "pip install absent-solver"

@hookimpl
def register_backends():
    return [Mine]
"""
HOOK = "from exactlogit.plugin import *\n@hookimpl\ndef {}():\n    {}\n"
BROKEN = {
    "ModuleNotFoundError": "import not_a_module",
    "SystemExit": "raise SystemExit(1)",
    "ZeroDivisionError": HOOK.format("register_backends", "1 / 0"),
    "not a subclass of Formulation": HOOK.format("register_formulations", "return [int]"),
    "has no `name`": HOOK.format("register_backends", "return [Backend]"),
    "has no `construct`": HOOK.format(
        "register_lowerings", "return [type('L', (Rewrite,), {'name': 'l'})]"
    ),
    "Upgrade exactlogit": "from exactlogit.plugin import *\nrequire_api(API_VERSION + 1)",
    "register_backend": HOOK.format("register_backend", "return []"),
}


def listing(*flags):
    outcome = CliRunner().invoke(app, ["plugins", *flags])
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def fit(backend):
    x, y, *_ = Question().table()
    return select(x, y, k=1, backend=backend, threads=1)


def test_a_guest_is_listed_and_solves(install):
    install(BACKEND.format(name="guest", requires=()))
    backends = {entry["name"]: entry for entry in json.loads(listing("--json"))["backends"]}
    assert (backends["guest"]["package"], backends["guest"]["unavailable"]) == ("guest", None)
    assert backends["pyomo"]["solvers"][1]["constructs"] == ["SOS1", "SOS2"]
    assert fit("guest").objective == pytest.approx(fit("native").objective)


@pytest.mark.parametrize("reason", BROKEN)
def test_a_broken_plugin_is_set_aside_with_its_reason(install, reason):
    install(BROKEN[reason])
    assert reason in listing().partition("Failed to load")[2]
    assert fit("highs").status == "optimal"
    with pytest.raises(PluginError, match="failed to load"):
        fit("guest")


def test_a_missing_library_gets_its_install_command(install):
    install(BACKEND.format(name="guest", requires=("absent_solver.core",)))
    assert "pip install absent-solver" in listing()
    with pytest.raises(PluginError, match="pip install absent-solver"):
        fit("guest")


@pytest.mark.parametrize("name", ["mip", "pulp", "pyomo"])
def test_our_install_commands_put_the_extra_into_the_running_python(name):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    expected = [sys.executable, "-m", "pip", "install", *project["optional-dependencies"][name]]
    assert registry().backends[name].install.replace('"', "") == " ".join(expected)


def test_a_guest_overrides_a_built_in_and_clashes_with_another_guest(install):
    install(BACKEND.format(name="highs", requires=()))
    assert "guest overrides it" in listing()
    assert registry().backends["highs"].__name__ == "Mine"
    install(BACKEND.format(name="highs", requires=()), "rival")
    assert "both offer" in listing()
    with pytest.raises(PluginError, match=r"guest and rival|rival and guest"):
        fit("highs")


def test_our_lowerings_arrive_through_the_hook():
    lowerings = {entry["name"]: entry for entry in json.loads(listing("--json"))["lowerings"]}
    assert lowerings["link to big-M"]["package"] == "exactlogit"
