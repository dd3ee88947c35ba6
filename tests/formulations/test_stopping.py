"""A time limit or Ctrl-C gives the best model so far, in whichever phase it falls."""

import signal
import threading

import pytest

from exactlogit_formulations.sato import Sato
from milp_cases import make_case, optimum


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
    result = make_case("aic").select(backend="highs", lookahead=0)
    assert result.status == "interrupted"
    assert result.bound <= optimum("aic") <= result.objective + 1e-6
    assert result.objective == pytest.approx(result.presolve.incumbent, abs=1e-5)


def test_ctrl_c_between_two_places_keeps_the_list(monkeypatch):
    monkeypatch.setattr("exactlogit.solve.runners_up.rules_can_hold", lambda *_: _noted())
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
