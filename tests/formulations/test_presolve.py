"""Each claim of presolve, held against enumeration."""

import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from exactlogit import select
from exactlogit.numerics import Fitter
from exactlogit.plugin import Settings
from exactlogit.plugins.piecewise.function import margins
from exactlogit.presolve.aids import Aids
from exactlogit.presolve.conflict import check_rules
from exactlogit.presolve.ellipsoid import ellipsoid_region
from exactlogit.presolve.reduce import merged_rows, presolve
from exactlogit.simulate import simulate
from milp_cases import KINDS, NAMES, Case, make_case
from oracle import enumerate_subsets, least_loss


def presolved(case, **aids):
    problem = case.problem()
    feasible = check_rules(problem)
    empty = np.zeros(len(problem.dataset.names), bool)
    return presolve(
        problem,
        empty if feasible is None else feasible,
        Aids(warm_start=True, proven_big_m=True, **aids),
    )


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_presolve_keeps_the_optimum(kind, seed):
    case = make_case(kind, seed)
    ranked = case.enumerate()
    best = [{NAMES[v] for v in subset} for value, subset in ranked if value < ranked[0][0] + 1e-5]
    for lookahead in (0, 1):
        report = presolved(case, fixing=True, lookahead=lookahead).report
        assert report.bound <= ranked[0][0] + 1e-6
        assert any(
            set(report.forced) <= subset
            and not subset & set(report.removed)
            and all(subset & set(cover) for cover in report.covers)
            for subset in best
        )
    assert report.undecided == 0
    assert report.bound == pytest.approx(ranked[0][0], abs=1e-4)


def test_lookahead_finds_a_pair_that_only_works_together():
    random = np.random.default_rng(3)
    x = random.normal(size=(120, 14))
    hidden = random.normal(size=120)
    x[:, 13] = x[:, 12] + 0.01 * hidden
    x[:, :3] += 0.7 * hidden[:, None]
    y = 3 * hidden + random.logistic(size=120) > 0
    result = select(x, y, k=2, formulation="sato", threads=1)
    objective, subset = enumerate_subsets(x, y, 2)[0]
    assert subset == (12, 13)
    assert (result.status, result.objective) == ("optimal", pytest.approx(objective))


def test_twins_make_a_cover():
    data = simulate(200, 5, [0, 3], seed=1)
    data.x[:, [1, 4]] = data.x[:, [0, 3]] + 0.05 * data.x[:, [1, 4]]
    report = presolved(Case(data.x, data.y, {"k": 2}), fixing=True).report
    assert [sorted(cover) for cover in report.covers] == [["a", "b"], ["d", "e"]]


@pytest.mark.parametrize("kind", ["k", "partly separated", "weights and offset"])
def test_a_coefficient_at_its_big_m_loses_to_the_incumbent(kind):
    case = make_case(kind)
    found = presolved(case)
    problem, weights = found.problem, case.oracle.get("weights")
    level = (found.report.incumbent - problem.penalty) / problem.multiplier
    ends = np.array([problem.region.beta_lower[1:], problem.region.beta_upper[1:]])
    for side, column in np.argwhere(np.isfinite(ends)):
        held = ends[side, column] / problem.scaling.scale[column] * case.x[:, column]
        offset = case.oracle.get("offset", 0) + held
        assert least_loss(np.delete(case.x, column, axis=1), case.y, weights, offset) > level
    assert found.report.unbounded == (["d"] if kind == "partly separated" else [])


@pytest.mark.parametrize("kind", ["k", "ridge", "dependent", "partly separated"])
def test_the_ellipsoid_holds_the_whole_level_set(kind):
    design = make_case(kind).problem().design
    anchor, n = Fitter(design).fit(np.ones(6, bool)), design.n_rows
    level = anchor.loss + 3
    region = ellipsoid_region(
        design, np.ones(6, bool), anchor, np.outer([-np.inf, np.inf], np.ones(6)), level
    )

    def loss(beta):
        return np.logaddexp(0, -margins(design, beta)).sum() + design.ridge @ beta**2

    for direction in np.random.default_rng(0).normal(size=(100, 6)):
        inside, outside = 0.0, 100.0
        for _ in range(25):
            middle = (inside + outside) / 2
            under = loss(anchor.beta + middle * direction) <= level
            inside, outside = (middle, outside) if under else (inside, middle)
        beta = anchor.beta + inside * direction
        assert ((region.beta_lower <= beta) & (beta <= region.beta_upper)).all()
        margin = margins(design, beta)
        assert ((region.margin_lower <= margin) & (margin <= region.margin_upper)).all()
    assert np.isfinite(region.margin_upper).sum() > n / 2


def test_merged_rows_keep_the_loss():
    case, columns = make_case("repeated rows"), np.array([1, 1, 0, 1, 0, 0], bool)
    merged = merged_rows(case.problem().design, columns)
    assert merged.n_rows <= 8
    assert Fitter(merged).fit(columns).loss == pytest.approx(least_loss(case.x[:, [0, 2]], case.y))


def test_the_report_reaches_the_json_and_the_summary():
    result = make_case("k").select(formulation="sato")
    assert result.to_dict()["presolve"]["forced"] == result.selected
    assert "2 forced in, 3 removed" in result.summary()


def test_spect_is_settled(tables):
    runs = [{"formulation": "venter"}, {"backend": "highs"}, {"backend": "native"}]
    results = [select(tables / "spect.csv", "y", k=6, threads=1, **run) for run in runs]
    assert {result.status for result in results} == {"optimal"}
    assert results[0].selected == results[1].selected == results[2].selected


def test_the_native_path_loads_no_presolve_and_no_solver():
    script = (
        "import sys, exactlogit;"
        "exactlogit.select([[0], [1], [2], [3]], [0, 1, 0, 1], k=1, threads=1);"
        "print({'highspy', 'scipy.optimize', 'exactlogit.presolve.reduce'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_ctrl_c_in_presolve_returns_the_incumbent(monkeypatch):
    def ctrl_c_once_it_branches(progress):
        if progress.nodes and not sent:
            sent.append(progress)
            signal.raise_signal(signal.SIGINT)

    data, sent = simulate(200, 80, 8, seed=1), []
    reporting = partial(Settings, report=ctrl_c_once_it_branches)
    monkeypatch.setattr("exactlogit.presolve.lookahead.Settings", reporting)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = select(data.x, data.y, k=25, formulation="sato", threads=1, lookahead=1000)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert result.status == "interrupted"
    assert result.objective == pytest.approx(result.presolve.incumbent, abs=1e-5)
