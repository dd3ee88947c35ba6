"""The analyses that solve many problems, held against enumeration of each."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from awkward import plain
from exactlogit import InputError, select, stability, worth
from exactlogit.analysis import parallel
from exactlogit.cli import app
from exactlogit.solve.options import SolveOptions
from oracle import enumerate_subsets

QUIET = {"threads": 1, "progress": False}


def test_worth_equals_enumeration():
    x, y = plain(np.random.default_rng(1), p=6)
    truth = enumerate_subsets(x, y, k=3)
    banned = next(v for v in truth[0][1] if v != 5)
    result = select(x, y, k=3, include="x5", exclude=f"x{banned}", **QUIET)

    def change(allowed):
        return min(value for value, subset in truth if allowed(subset)) - result.objective

    found = worth(result, **QUIET)
    *free, forced = found.variables
    assert (forced.name, forced.objective) == ("x5", None)
    for entry in free:
        gone = {banned, int(entry.name[1])}
        expected = change(lambda s, gone=gone: 5 in s and not gone.intersection(s))
        assert entry.change == pytest.approx(expected, abs=1e-5)
    expected = [change(lambda s: banned not in s), change(lambda s: 5 in s)]
    assert [entry.change for entry in found.rules] == pytest.approx(expected, abs=1e-5)
    assert all(entry.proven for entry in found.variables + found.rules)
    assert "(not proven)" in str(worth(result, node_limit=0, **QUIET))


def drawn(seed, resamples, weights):
    for child in np.random.SeedSequence(seed).spawn(resamples):
        counts = np.random.default_rng(child).multinomial(weights.sum(), weights / weights.sum())
        yield np.repeat(np.arange(len(weights)), counts)


def test_each_resample_is_imputed_afresh_and_equals_enumeration():
    rng = np.random.default_rng(2)
    (x, y), weights = plain(rng, p=5), rng.integers(0, 4, 60)
    x[rng.random(x.shape) < 0.3] = np.nan
    frame = pd.DataFrame(x, columns=list("abcde")).assign(y=y, w=weights)
    found = stability(frame, "y", k=2, weights="w", missing="impute", resamples=8, seed=4, **QUIET)
    expected = []
    for rows in drawn(4, 8, weights):
        filled = np.where(np.isnan(x[rows]), np.nanmedian(x[rows], axis=0), x[rows])
        expected.append(["abcde"[v] for v in enumerate_subsets(filled, y[rows], k=2)[0][1]])
    assert [choice.selected for choice in found.choices] == expected
    assert found.frequency == {name: np.mean([name in s for s in expected]) for name in "abcde"}
    assert found.proven == 8


def test_resamples_without_both_classes_are_left_out_with_a_note():
    y = np.arange(8) == 0
    found = stability(np.arange(8.0)[:, None] % 3, y, k=1, resamples=12, **QUIET)
    usable = sum(y[rows].any() for rows in drawn(0, 12, np.ones(8, int)))
    assert len(found.choices) == usable < 12
    assert any(f"Left out {12 - usable} resample" in note for note in found.notes)
    with pytest.raises(InputError, match="resamples"):
        stability([[0], [1]], [0, 1], resamples=0)


def test_no_resample_is_lost_for_lacking_a_level_that_a_rule_names():
    x, y = plain(np.random.default_rng(5), p=2)
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(c=["rare", *["p", "q"] * 29, "p"])
    found = stability(frame, y, k=1, sign=["+", "c[rare]:-"], resamples=6, **QUIET)
    assert any(0 not in rows for rows in drawn(0, 6, np.ones(60, int)))
    assert len(found.choices) == 6


def test_a_pool_shares_the_cores_and_the_time_and_keeps_the_order(monkeypatch):
    monkeypatch.setattr(parallel, "POOL_SECONDS", 0.0)
    outcomes = parallel.run_all(
        lambda task, options: (task, os.getpid(), options.threads, options.time_limit),
        range(6),
        SolveOptions.parse({"threads": 2, "time_limit": 60}),
    )
    assert [task for task, *_ in outcomes] == list(range(6))
    pooled = [(threads, limit) for _, pid, threads, limit in outcomes if pid != os.getpid()]
    assert pooled
    assert all(threads == 1 and 2 * limit <= 60 for threads, limit in pooled)


def test_ctrl_c_keeps_the_finished_tasks():
    def work(task, options):
        if task == 2:
            raise KeyboardInterrupt
        return task

    assert parallel.run_all(work, range(5), SolveOptions.parse(QUIET)) == [0, 1]


def test_the_commands(tmp_path):
    x, y = plain(np.random.default_rng(3), p=4)
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    frame.to_csv(tmp_path / "t.csv", index=False)

    def run(command, *flags):
        shared = [str(tmp_path / "t.csv"), "--target", "y", "-k", "2", "--threads", "1"]
        return CliRunner().invoke(app, [command, *shared, *flags], catch_exceptions=False).stdout

    expected = stability(frame, "y", k=2, resamples=5, **QUIET).frequency
    assert json.loads(run("stability", "--resamples", "5", "--json"))["frequency"] == expected
    assert "5 bootstrap resamples, 5 of them proven" in run("stability", "--resamples", "5")
    printed, truth = (
        json.loads(run("fit", "--top", "3", "--worth", "--json")),
        enumerate_subsets(x, y, 2),
    )
    assert [m["objective"] for m in printed["top"]] == pytest.approx([v for v, _ in truth[:3]])
    without = min(value for value, subset in truth if truth[0][1][0] not in subset)
    assert printed["worth"]["variables"][0]["objective"] == pytest.approx(without)
    assert f"{without:.4f}" in run("fit", "--worth")


@pytest.mark.parametrize("stop", [{"node_limit": 0}, {"time_limit": 0}])
def test_an_unfinished_search_is_no_vote_and_no_change(stop):
    x, y = plain(np.random.default_rng(2), p=12)
    found = stability(x, y, k=3, resamples=5, **stop, **QUIET)
    assert (found.choices, found.frequency, found.subsets) == ([], {}, {})
    assert "Left out 5 of 5 resamples" in str(found)
    entries = worth(select(x, y, k=3, **QUIET), **stop, **QUIET).variables
    assert entries
    assert all(entry.change is None and not entry.proven for entry in entries)


def test_no_task_begins_after_the_time_limit():
    options = SolveOptions.parse({"time_limit": 0, **QUIET})
    assert parallel.run_all(lambda task, _: task, range(10**6), options) == [0]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_sigterm_prints_the_resamples_that_are_finished():
    command = [sys.executable, "-m", "exactlogit", "stability", "--example", "breast-cancer"]
    flags = ["-k", "1", "--resamples", "1000000", "--threads", "1", "--time-limit", "60", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *flags], **pipes) as process:
        next(line for line in process.stderr if "done" in line)
        process.terminate()
        found = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert found["proven"] == found["resamples"] > 0
