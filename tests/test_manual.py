"""The manual keeps up with the product. `mkdocs build --strict`, in CI, checks its anchors too."""

import re
import tomllib
from importlib import import_module
from pathlib import Path

import griffe
import pytest

from exactlogit.cli import app
from exactlogit.plugins.registry import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
ARCHITECTURE = (ROOT / "docs/internals/architecture.md").read_text("utf-8")
PUBLIC_MODULES = ["exactlogit", "exactlogit.plugin", "exactlogit.numerics", "exactlogit.testing"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_guide_shows_every_command():
    guide = "".join(page.read_text("utf-8") for page in (ROOT / "docs/guide").glob("*.md"))
    commands = [command.callback.__name__ for command in app.registered_commands]
    assert [name for name in commands if f"exactlogit {name}" not in guide] == []


def test_every_public_name_has_a_docstring_in_the_reference():
    reference = "".join(page.read_text("utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    assert [m for m in PUBLIC_MODULES if f"<!-- generate names {m} -->" not in reference] == []
    source = griffe.load("exactlogit", search_paths=[ROOT / "core"]).modules_collection
    names = [f"{m}.{name}" for m in PUBLIC_MODULES for name in import_module(m).__all__]
    assert [name for name in names if not source[name].has_docstring] == []


def test_every_option_of_a_built_in_plugin_has_a_description():
    bare = [
        (name, option)
        for catalogue in (registry().formulations, registry().backends)
        for name, offers in catalogue.offers.items()
        if "exactlogit" in offers
        for option, field in offers["exactlogit"].model_fields.items()
        if not field.description
    ]
    assert bare == []


def test_the_architecture_page_shows_the_layers_that_are_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    contracts = project["tool"]["importlinter"]["contracts"]
    (enforced,) = (c["layers"] for c in contracts if c.get("containers") == ["exactlogit"])
    section = ARCHITECTURE.partition("## The layers of the core")[2].partition("\n## ")[0]
    shown = re.findall(r"^\| (`.+?`) \|", section, re.MULTILINE)
    assert [layer.replace("`", "").replace(",", " |") for layer in shown] == enforced


def test_the_files_that_the_architecture_page_names_exist():
    homes = [ROOT, ROOT / "core/exactlogit", ROOT / "core/exactlogit/data"]
    homes.append(ROOT / "backends/exactlogit_backends")
    paths = re.findall(r"`([\w/]+(?:/|\.pyi?|\.html))`", ARCHITECTURE)
    assert len(paths) > 40
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_the_readme_quotes_only_figures_that_the_performance_page_holds():
    readme, measured = (
        page.read_text("utf-8") for page in (PAGES[0], ROOT / "docs/performance.md")
    )
    table = readme.partition("## Against other tools")[2].partition("\n## ")[0]
    quoted, held = (set(re.findall(r"\d+(?:[.,]\d+)*", text)) for text in (table, measured))
    assert quoted
    assert quoted - held == set()
