"""Summaries over seeds, the files for a paper, and studies that an earlier release saved."""

import csv
import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from exactlogit import InputError
from exactlogit.compare import load_study, plots, run_study
from exactlogit.compare.comparison import Comparison, with_distances
from exactlogit.compare.figures import Figures
from exactlogit.compare.paper import write_for_paper
from exactlogit.compare.row import Row
from exactlogit.compare.summary import by_method, by_problem, objective_excesses, time_ratios

RELEASED = Path(__file__).parent / "study-v1"
LIMITS = {"threads": 1, "time_limit": 99.0, "node_limit": None, "gap_limit": 0.0, "deadline": 200.0}


def run(data, method, seconds, seed=0, **fields):
    """A proven run, or one that met its limit if `seconds` is None."""
    outcome = {"status": "optimal" if seconds else "time_limit", "seconds": seconds or 99.5}
    outcome |= {"objective": 10.0, "bound": 10.0 if seconds else 5.0, "selected": ["a"]}
    named = {"data": data, "k": 1, "criterion": None, "method": method, "seed": seed}
    return Row(**named, **LIMITS, versions={}, **outcome | fields)


def seeds(data, method, *times):
    return [run(data, method, seconds, seed) for seed, seconds in enumerate(times)]


def test_seeds_are_gathered_into_medians_counts_and_shifted_means():
    rows = [*seeds("p", "m", 1, 3, None), *seeds("q", "m", 15, 15, 15)]
    first, _ = by_problem(rows)
    assert (first.median_seconds, first.least_seconds, first.most_seconds) == (3, 1, 99.5)
    (overall,) = by_method(rows)
    assert (overall.runs, overall.solved, overall.proven) == (6, 5, 5)
    assert overall.mean_seconds == pytest.approx(np.sqrt((3 + 1) * (15 + 1)) - 1)


def test_a_run_that_dies_early_costs_its_whole_limit():
    (line,) = by_method([run("p", "m", 0.1, status="error", objective=None, bound=None)])
    assert (line.solved, line.median_seconds, line.median_gap) == (0, 99, 1)


def test_a_profile_compares_medians_and_not_the_luckiest_seed():
    rows = [*seeds("p", "lucky", 0.1, 8, 8), *seeds("p", "steady", 2, 2, 2)]
    rows += [*seeds("q", "lucky", 0.1, None, None), *seeds("q", "steady", 5, 5, 5)]
    ratios = time_ratios(rows)
    assert (ratios["lucky"].tolist(), ratios["steady"].tolist()) == ([4, np.inf], [1, 1])
    lucky, steady = plots.time_profile(rows).axes[0].lines
    assert (lucky.get_ydata()[[0, -1]].tolist(), steady.get_ydata()[0]) == ([0, 0.5], 1)


def test_the_clock_can_be_the_cpus():
    rows = [run("p", "crowded", 9, cpu_seconds=1), run("p", "alone", 2, cpu_seconds=2)]
    assert [time_ratios(rows, clock)["alone"][0] for clock in ("wall", "cpu")] == [1, 2]


def test_presolves_subset_is_not_credited_to_a_formulation():
    def aided(method, own):
        return run("p", method, 1, aids=["warm_start"], own_objective=own)

    rows = with_distances([aided("best", 10.0), aided("worse", 11.0), aided("idle", None)])
    assert [line.found_best for line in by_method(rows)] == [1, 0, 0]
    assert [each[0] for each in objective_excesses(rows).values()] == [0, 10, np.inf]


def test_twenty_methods_get_a_panel_each():
    rows = [run(data, f"method {m}", 1 + m * (data == "p")) for data in "pq" for m in range(20)]
    titles = [ax.get_title("left") for ax in plots.time_profile(rows).axes]
    assert titles == [f"method {m}" for m in range(20)]


@pytest.mark.parametrize(("kind", "magic"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_tables_and_figures_become_files_in_which_names_stay_text(tmp_path, kind, magic):
    hostile = "=a_b & 50% \\input{x}\n$"
    rows = with_distances([*seeds("../p", hostile, 1, 3), *seeds("../p", "[m]", 4, None)])
    study = Comparison(rows, tmp_path, 0, 0)
    write_for_paper(tmp_path, study, Figures.of(study), kind)
    for stem in ("time-profile", "quality-profile", "chosen-features-p-k-1"):
        assert (tmp_path / f"{stem}.{kind}").read_bytes().startswith(magic)
    with (tmp_path / "by-problem.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["method"], first["median_seconds"], second["solved"]) == (
        f"'{hostile}",
        "2.0",
        "1",
    )
    lines = (tmp_path / "by-method.tex").read_text().splitlines()
    table = [line for line in lines if line.endswith(r" \\")]
    assert table[1].startswith(r"=a\_b \& 50\% \textbackslash{}input\{x\}\textbackslash{}n\$ & 2 ")
    assert table[2].startswith("{[}m] & ")
    assert len({len(re.findall(r"(?<!\\)&", line)) for line in table}) == 1


def test_problems_with_like_names_get_figures_of_their_own(tmp_path):
    study = Comparison(with_distances([run("a b", "m", 1), run("A/b", "m", 1)]), tmp_path, 0, 0)
    write_for_paper(tmp_path, study, Figures.of(study), "svg")
    assert len(list(tmp_path.glob("chosen-features-a-b-k-1*.svg"))) == 2


def test_a_released_study_opens_whole():
    study = load_study(RELEASED)
    assert [row.method for row in study.rows] == ["exact on native", "sato on highs", "forward"]
    for row in study.rows:
        saved = json.loads((RELEASED / "runs" / f"{row.key}.json").read_text())
        changed = {name for name, value in saved.items() if asdict(row)[name] != value}
        assert changed == {"optimum", "distance", "behind_best"}  # which no run's file holds
    assert [line.found_best for line in study.by_method()] == [1, 1, 1]
    assert "not recorded" in repr(study)
    assert plots.gap_over_time(study.rows)
    with pytest.raises(InputError, match="no CPU times"):
        load_study(RELEASED, clock="cpu")


def test_a_study_in_a_released_folder_loses_nothing(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "study")
    run_study(folder / "study.toml", out=folder, formulation="exact", baseline=[], figures="none")
    for file in RELEASED.glob("runs/*"):
        assert (folder / "runs" / file.name).read_bytes() == file.read_bytes()
    assert (folder / "earlier/1/results.csv").read_bytes() == (
        RELEASED / "results.csv"
    ).read_bytes()
    assert [row.cuts for row in load_study(folder).rows] == [0]
    assert not list(folder.glob("for-paper/*.pdf"))


def test_a_folder_with_no_study_is_refused(tmp_path):
    with pytest.raises(InputError, match="no study"):
        load_study(tmp_path)
