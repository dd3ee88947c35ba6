"""Each aid has its own switch, and a run's record credits the formulation only with its own."""

import numpy as np
import pytest

from exactlogit import InputError, build_model, select
from exactlogit.compare.measure import hides_its_root, root_bound
from exactlogit.compare.plan import plan
from exactlogit.compare.tables import aids_of
from exactlogit.plugin import Solution, Termination
from exactlogit.simulate import simulate
from exactlogit_backends.highs import Highs
from oracle import enumerate_subsets, least_loss

DRAWN = simulate(60, 6, [0, 3], rho=0.5, seed=3)
SMALL = {"simulate": {"n": 40, "p": 4, "support": 2}, "k": 2}
SWITCHES = ("warm_start", "proven_big_m", "fixing", "merged_rows")


class Stopped(Highs):
    """It meets its limit before it finds anything."""

    def solve(self, model, settings):
        return Solution(Termination.TIME_LIMIT)


def fit(**options):
    return select(DRAWN.x, DRAWN.y, k=2, threads=1, firth=False, **options)


def rows_of(**given):
    return [job.row for job in plan(SMALL | given, {})[1]]


@pytest.fixture(scope="module")
def optimum():
    return pytest.approx(enumerate_subsets(DRAWN.x, DRAWN.y, k=2)[0][0], abs=1e-4)


@pytest.mark.parametrize("aid", SWITCHES)
def test_a_switch_gives_its_aid_and_no_other(aid):
    x, y = np.tile(DRAWN.x, (4, 1)), np.tile(DRAWN.y, 4)
    built = build_model(x, y, k=2, presolve=False, **{aid: True})
    model = built.model
    given = {
        "warm_start": model.start is not None,
        "proven_big_m": abs(model.values("beta", model.upper)[1:]).min() not in (0, 20),
        "fixing": model.values("z", model.lower == model.upper).any(),
        "merged_rows": built.prepared.report.rows < len(y),
    }
    assert [name for name, seen in given.items() if seen] == [aid]


@pytest.mark.parametrize("aid", SWITCHES)
def test_the_optimum_is_proven_without_any_one_aid(aid, optimum):
    result = fit(backend="highs", lookahead=0, **{aid: False})
    assert (result.status, result.objective) == ("optimal", optimum)
    assert set(result.run.aids) == set(SWITCHES) - {aid}


def test_without_presolve_exact_gets_no_start_and_no_lookahead():
    result = fit(backend=Stopped(), presolve=False, lookahead=1)
    assert (result.status, result.selected) == ("time_limit", [])
    assert (result.run.aids, result.presolve) == (("proven_big_m",), None)
    assert {moment.objective for moment in result.run.history[:-1]} == {np.inf}


def test_a_solver_that_only_keeps_its_start_has_chosen_nothing(optimum):
    result = fit(backend=Stopped(), lookahead=0, fixing=False)
    assert (result.objective, result.run.own_selected) == (optimum, None)


def test_a_surrogates_own_subset_is_recorded_beside_presolves(optimum):
    cramped = {"formulation": "sato", "formulation_options": {"big_m": "x0:0.001,*:20"}}
    result = fit(**cramped, lookahead=0, fixing=False)
    own = [int(name[1:]) for name in result.run.own_selected]
    assert result.objective == optimum
    assert result.run.own_objective == pytest.approx(least_loss(DRAWN.x[:, own], DRAWN.y))
    assert result.run.own_objective > result.objective + 0.1
    unaided = fit(**cramped, presolve=False, proven_big_m=True)
    assert unaided.selected == unaided.run.own_selected == result.run.own_selected


@pytest.mark.parametrize(
    "options",
    [{}, {"backend": "highs"}, {"formulation": "venter"}, {"backend": "highs", "node_limit": 1}],
    ids=str,
)
def test_a_historys_bound_never_falls_and_ends_at_the_results(options):
    result = fit(presolve=False, proven_big_m=True, **options)
    ends = [(result.run.history, result)]
    ends += [(result.run.surrogate_history, result.surrogate)] if result.surrogate else []
    for history, final in ends:
        seconds, objective, bound = map(list, zip(*history, strict=True))
        assert (seconds, bound) == (sorted(seconds), sorted(bound))
        assert objective == sorted(objective, reverse=True)
        assert history[-1] == (result.seconds, final.objective, final.bound)


def test_a_run_has_its_solvers_version_a_root_bound_and_cuts():
    import highspy

    result = fit(backend="highs", presolve=False)
    assert result.run.solver_version == f"HiGHS {highspy.Highs().version()}"
    assert 0 < result.run.root_bound <= result.objective + 1e-6
    assert result.run.cuts > 0


def test_a_study_gives_all_the_same_aids_and_says_which():
    rows = rows_of(formulation="exact,venter,sato", backend="highs")
    assert [row.aids for row in rows] == [["proven_big_m"]] * 3
    assert aids_of(rows) == "Aids of every MILP run: proven big-M."
    rows = rows_of(formulation="exact,sato", backend="highs", proven_big_m=False, warm_start=True)
    assert [row.aids for row in rows] == [["warm_start"]] * 2
    assert rows[0].method == "exact on highs with warm start, without proven big-M"


@pytest.mark.parametrize(
    ("axis", "names"),
    [
        ({"lookahead": "0,0.5"}, ["sato on highs", "sato(lookahead=0.5) on highs"]),
        ({"fixing": [False, True]}, ["sato on highs", "sato on highs with fixing"]),
        ({"threads": [1, 2]}, ["sato(threads=1) on highs", "sato(threads=2) on highs"]),
        ({"gap": "0,0.1"}, ["sato(gap=0) on highs", "sato(gap=0.1) on highs"]),
        (
            {"solver_options": {"presolve": "on|off"}},
            ["sato(presolve=on) on highs", "sato(presolve=off) on highs"],
        ),
        (
            {"presolve": True, "method": [{"lookahead": [0, 1]}]},
            ["sato(lookahead=0) on highs with presolve", "sato on highs with presolve"],
        ),
    ],
    ids=str,
)
def test_a_crossed_option_makes_methods_with_names_of_their_own(axis, names):
    assert [row.method for row in rows_of(formulation="sato", **axis)] == names


def test_a_crossed_goal_makes_problems_with_names_of_their_own():
    jobs = plan(SMALL | {"formulation": "exact", "ridge": [0, 1], "penalty": 3}, {})[1]
    named = [(job.row.data, job.problem.ridge) for job in jobs]
    assert named == [("simulation ridge=0", 0), ("simulation ridge=1", 1)]


def test_a_formulation_must_suit_some_problem():
    rows = rows_of(formulation="dual-cuts", ridge=[0, 1])
    assert [row.status for row in rows] == ["unsupported", "pending"]
    with pytest.raises(InputError, match="needs a ridge"):
        rows_of(formulation="dual-cuts,sato")


def test_a_run_is_redone_when_its_solver_changes(monkeypatch):
    (before,) = rows_of(formulation="sato")
    monkeypatch.setattr(Highs, "version", lambda *_: "HiGHS 99.0")
    (after,) = rows_of(formulation="sato")
    assert (after.solver_version, after.key == before.key) == ("HiGHS 99.0", False)


def test_a_licence_stays_out_of_the_rows():
    (row,) = rows_of(formulation="sato", solver_options={"WLSSecret": "hush", "CutPasses": 2})
    assert (row.options["CutPasses"], "hush" in repr(row)) == (2, False)


def test_cbcs_version_is_recorded_too():
    pytest.importorskip("pulp")
    assert rows_of(formulation="sato", backend="pulp")[0].solver_version.startswith("CBC 2")


def test_a_solver_that_reports_no_progress_has_a_root_bound_too():
    pytest.importorskip("pulp")
    (job,) = plan(SMALL | {"formulation": "exact", "backend": "pulp"}, {})[1]
    data = job.problem.dataset
    assert hides_its_root(job.method)
    best = enumerate_subsets(data.x, data.y, k=2)[0][0]
    assert 0.9 * least_loss(data.x, data.y) < root_bound(job) <= best + 1e-4
