"""A time limit or Ctrl-C gives the best model so far, in whichever phase it falls."""

import signal
import threading
from contextlib import nullcontext

import numpy as np
import pytest

from exactlogit_formulations.sato import Sato
from milp_cases import close_race, make_case, optimum


def ctrl_c(*_, **__):
    signal.raise_signal(signal.SIGINT)
    raise AssertionError("the signal was held")


@pytest.fixture(autouse=True)
def _python_hears_ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize(
    "phase",
    [
        "exactlogit.presolve.reduce.find_covers",
        "exactlogit_formulations.exact.exact_model",
        "exactlogit.presolve.conditioning.is_beyond_solvers",
        "exactlogit.lowering.tangents.with_piecewise_loss",
        "exactlogit.lowering.links.links_to_big_m",
    ],
)
def test_ctrl_c_keeps_the_incumbent(phase, monkeypatch):
    monkeypatch.setattr(phase, ctrl_c)
    result = close_race().select(backend="highs", lookahead=0)
    assert result.status == "interrupted"
    assert result.bound <= close_race().enumerate()[0][0] <= result.objective + 1e-6
    assert result.objective == pytest.approx(result.presolve.incumbent, abs=1e-5)


def test_ctrl_c_between_two_places_keeps_the_list(monkeypatch):
    monkeypatch.setattr("exactlogit.solve.rounds.search.rules_can_hold", lambda *_: _noted())
    result = make_case("k").select(backend="highs", top=3)
    assert [model.selected for model in result.top] == [result.selected]
    assert not result.ranking.complete


def _noted():
    signal.raise_signal(signal.SIGINT)
    return True


def test_a_build_that_outlasts_the_time_limit_is_left_behind(monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(Sato, "build", lambda *_: over.wait(60) / 0)
    result = make_case("rules").select(formulation="sato", presolve=False, time_limit=0)
    over.set()
    assert result.status == "time_limit"
    assert "e" in result.selected


@pytest.fixture
def _refits_halted(monkeypatch):
    monkeypatch.setattr(
        "exactlogit.solve.pipeline.halt_after", lambda _: nullcontext(np.ones(1, bool))
    )


@pytest.mark.usefixtures("_refits_halted")
def test_a_halted_refit_keeps_the_searchs_own_fit():
    result = make_case("k").select(top=2)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum("k"), abs=1e-4))
    assert result.top[1].objective == pytest.approx(make_case("k").enumerate()[1][0], abs=1e-4)


@pytest.mark.usefixtures("_refits_halted")
def test_a_halted_refit_with_nothing_to_fall_back_on_says_so():
    result = make_case("k").select(include="a,b", formulation="sato", presolve=False, time_limit=0)
    assert result.status == "time_limit"
    assert any("cut the last refit short" in note for note in result.notes)
