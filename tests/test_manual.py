"""The manual's links and reference keep up with the product."""

import re
from pathlib import Path

import pytest

import exactlogit
from exactlogit.api.options import FitOptions
from exactlogit.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_command_and_option_is_in_the_manual():
    text = "".join(page.read_text("utf-8") for page in PAGES).replace("-", "_")
    commands = [command.callback.__name__ for command in app.registered_commands]
    names = [*exactlogit.__all__, *commands, *FitOptions.model_fields]
    assert [name for name in names if not re.search(rf"(\b|__){name}\b", text)] == []
