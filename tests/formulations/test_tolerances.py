"""Tables whose signal lies below a solver's tolerances, and solvers that fail on them."""

import highspy
import numpy as np
import pytest

from exactlogit.numerics import Fitter
from exactlogit.plugin import Solution, Termination
from exactlogit.plugins.piecewise.curve import row_loss
from exactlogit.plugins.piecewise.function import margins
from exactlogit.presolve.conditioning import is_beyond_solvers
from exactlogit.presolve.ellipsoid import ellipsoid_region
from exactlogit_backends.highs import Highs
from exactlogit_backends.solvers import highs
from milp_cases import KINDS, NAMES, Case, make_case, optimum
from oracle import least_loss

SATO = {"formulation": "sato", "presolve": False, "formulation_options": {"link": "sos1"}}


@pytest.fixture
def no_local_search(monkeypatch):
    """A good incumbent would hide a bound that is too high."""
    monkeypatch.setattr("exactlogit.presolve.reduce.improved", lambda _, known, stopped: known)


def with_sentinel(value, columns, **options):
    """The case, and a loss that its first two columns reach by separating the sentinel's row."""
    random = np.random.default_rng(20)
    x = random.normal(size=(30, 5))
    y = 2 * x[:, 0] + 1.5 * x[:, 1] + random.logistic(size=30) > 0
    others = np.arange(30) != y.argmax()
    x[y.argmax(), columns] = value
    return Case(x, y, {"k": 2, **options}), least_loss(x[others, :2], y[others])


@pytest.mark.usefixtures("no_local_search")
@pytest.mark.parametrize("settings", [{}, {"lookahead": 0}, {"presolve": False}, SATO], ids=str)
@pytest.mark.parametrize(
    ("value", "columns", "options"),
    [
        (9999999999, [0], {}),
        (9999999999, [0], {"bounds": dict.fromkeys(NAMES, (-10, 10))}),
        (1e20, [0, 1, 2], {}),
    ],
)
def test_a_sentinel_yields_no_false_bound(value, columns, options, settings):
    case, reached = with_sentinel(value, columns, **options)
    result = case.select(backend="highs", **settings)
    assert result.bound <= reached + 1e-5
    assert settings or result.status == "optimal"


def test_the_ranges_hold_the_rows_beside_a_sentinel():
    design = with_sentinel(1e20, [0])[0].problem().design
    anchor = Fitter(design).fit(np.arange(6) < 2)
    margin = margins(design, anchor.beta * [1, 1.3, 0, 0, 0, 0])
    box = np.outer([-np.inf, np.inf], np.ones(6))
    region = ellipsoid_region(design, np.arange(6) < 2, anchor, box, row_loss(margin).sum())
    assert ((region.margin_lower <= margin) & (margin <= region.margin_upper)).all()


@pytest.mark.parametrize("kind", ["but for one row", "among dependent columns", "faint ridge"])
def test_hidden_twins_are_seen(kind):
    case = make_case("k")
    x = case.x
    x[:, 4] = x[:, 3] + 1e-7 * x[:, 0]
    if kind != "among dependent columns":
        x[:, 4] += 1e-7 * np.sin(np.arange(50))
    if kind == "but for one row":
        x[case.y.argmax(), 4] += 1
    if kind == "faint ridge":
        case.options["ridge"] = 1e-20
    assert is_beyond_solvers(case.problem())


@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_tables_are_left_to_the_solver(kind):
    assert not is_beyond_solvers(make_case(kind).problem())


@pytest.mark.parametrize("kind", ["k", "separated"])
@pytest.mark.parametrize("trouble", ["doubts", "fails"])
def test_highs_in_trouble_proves_nothing_and_loses_no_model(trouble, kind, monkeypatch):
    if trouble == "doubts":
        monkeypatch.setattr(highs, "_DOUBT", "Solving report")
    else:
        failed = highspy.HighsModelStatus.kSolveError
        monkeypatch.setattr(highspy.Highs, "getModelStatus", lambda _: failed)
    result = make_case(kind).select(backend="highs", presolve=False)
    assert result.status == "approximate"
    assert result.objective == pytest.approx(optimum(kind), abs=1e-4)
    assert any("numerical trouble" in note for note in result.notes)


class BaffledByTheLoss(Highs):
    """It finds no point while any row of the loss can bind, as a solver may on wild values."""

    def solve(self, model, settings):
        rows = (model.rows.get("tangents") or model.rows["margins"]).span
        if np.isfinite([model.row_lower[rows], model.row_upper[rows]]).any():
            return Solution(Termination.INFEASIBLE)
        return super().solve(model, settings)


@pytest.mark.parametrize("options", [{}, {"link": "sos1"}, {"encoding": "incremental"}], ids=str)
def test_a_false_claim_of_infeasibility_proves_nothing(options):
    given = {"backend": BaffledByTheLoss(), "formulation_options": options}
    result = make_case("rules").select(**SATO | given)
    assert (result.status, result.bound) == ("approximate", 0)
    assert "e" in result.selected
    assert any("no point in a model that has one" in note for note in result.notes)


def test_highs_skips_the_steps_that_would_overrun_a_limit(monkeypatch):
    ran, run = [], highs._run
    monkeypatch.setattr(highs, "_JUMP_SECONDS", 1.0)
    monkeypatch.setattr(highs, "_run", lambda solver: (ran.append(solver), run(solver)))
    make_case("k").select(formulation="sato", lookahead=0, time_limit=20)
    for step in ("mip_detect_symmetry", "mip_heuristic_run_feasibility_jump"):
        assert ran[0].getOptionValue(step)[1] is False


@pytest.mark.parametrize("settings", [{}, {"presolve": False}, SATO], ids=str)
@pytest.mark.parametrize("limits", [(0.5, 4), (-4, 4)])
def test_a_limit_beyond_a_solvers_range_is_no_crash(limits, settings):
    case, _ = with_sentinel(1e36, [0], bounds={"a": limits}, include="a")
    result, native = case.select(backend="highs", **settings), case.select()
    assert result.bound <= native.objective + 1e-5
    assert result.status != "optimal" or result.objective <= native.objective + 1e-4
