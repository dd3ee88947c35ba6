"""Runs the pages' fenced blocks in order, in one folder, as a reader would."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("tutorial.md", "statistics.md", "shipping.md")


def blocks():
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in PAGES)
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial_runs_and_prints_what_it_shows(tables, command, capsys, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    raw = pd.read_csv(tables / "german_raw.csv")
    raw.assign(y=raw.y + 1).to_csv("german.data", sep=" ", header=False, index=False)
    names, printed = {}, ""
    for language, code in blocks():
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            for line in code.splitlines():
                run = command(*shlex.split(line.removeprefix("exactlogit ")))
                assert run.exit_code == 0, run.output
                printed = run.stdout
        elif language == "toml":  # its first line names the file
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        else:
            shown = [line for line in code.splitlines() if line.strip() != "..."]
            assert [line for line in shown if line not in printed.splitlines()] == []
    assert pd.read_csv("scores.csv").probability.tolist() == pytest.approx(names["probability"])
    assert "proven best" in Path("report.html").read_text(encoding="utf-8")
