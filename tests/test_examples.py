"""Runs each page of the manual as a reader would: its fenced blocks in order, in a fresh folder.

The folder holds `loans.csv`, unless the page writes that table itself. What is run depends on a
fence's tag, and every fence needs one:

    python    runs; the blocks of a page share their names, and nothing is defined beforehand
    sh        each `exactlogit ...` line runs and must exit with 0; no other command may stand here
    toml      is parsed, and is saved if its first line is a comment that names a file
    output    each line but "..." must be a line that the block before it printed
    console   is not run: installs, benchmarks, clusters and other people's tools
    text      is not run: diagrams and formats
"""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from exactlogit.cli import app

ROOT = Path(__file__).parents[1]
LOANS = "exactlogit simulate --loans --out loans.csv"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_commands(lines):
    printed = ""
    for line in lines.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "exactlogit", line
        run = CliRunner().invoke(app, words, catch_exceptions=False)
        assert run.exit_code == 0, run.output
        printed += run.stdout
    return printed


def save_settings(code):
    tomllib.loads(code)
    if named := re.match(r"# (\S+\.toml)\n", code):
        Path(named[1]).write_text(code, "utf-8")


@pytest.mark.filterwarnings("ignore:Values outside the training range")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run_and_print_what_they_show(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text = page.read_text("utf-8")
    if f"\n{LOANS}" not in text:
        run_commands(LOANS)
    names, printed = {"__name__": "__main__"}, ""
    for tag, code in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        if tag == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif tag == "sh":
            printed = run_commands(code)
        elif tag == "toml":
            save_settings(code)
        elif tag == "output":
            shown = [line for line in code.splitlines() if line.strip() != "..."]
            assert [line for line in shown if line not in printed.splitlines()] == []
        else:
            assert tag in ("console", "text"), code
