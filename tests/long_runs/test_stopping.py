import math
import os
import signal
import sys
import threading

import pytest
from sklearn.exceptions import ConvergenceWarning

from exactlogit import BestSubsetLogit, select
from exactlogit.numerics import SubsetProblem
from exactlogit_backends.native import forecast, search
from exactlogit_backends.native.parallel import worker

QUIET = {"progress": False, "threads": 1}
PHASES = {
    "sample": (SubsetProblem, "for_search"),
    "heuristic": (search, "find_first_incumbents"),
    "node": (worker.Dive, "run"),
    "leaf": (worker.Worker, "_settle_leaf"),
}


@pytest.fixture(params=PHASES)
def stuck(request, monkeypatch):
    """Holds one phase of the search up until the test is over, as a very large table would."""
    reached, released = threading.Event(), threading.Event()
    owner, name = PHASES[request.param]
    real = getattr(owner, name)
    earlier = threading.enumerate()  # the main thread, and any worker that the last test left

    def held(*arguments, **options):
        if threading.current_thread() not in earlier:
            reached.set()
            released.wait()
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, held)
    yield reached
    released.set()


@pytest.fixture(scope="module")
def optimum(small):
    return select(*small, k=4, **QUIET).objective


def test_a_time_limit_holds_in_every_phase_and_loses_no_subset(
    small, optimum, stuck, tmp_path, monkeypatch
):
    options = {"k": 4, "checkpoint": tmp_path / "file", **QUIET}
    result = select(*small, time_limit=0.1, **options)
    assert result.status == "time_limit"
    assert result.bound <= optimum
    monkeypatch.undo()
    assert select(*small, **options).objective == pytest.approx(optimum)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_gives_a_model_in_every_phase(small, optimum, stuck):
    threading.Thread(target=lambda: stuck.wait(30) and os.kill(os.getpid(), signal.SIGINT)).start()
    result = select(*small, k=4, **QUIET)
    assert result.status == "interrupted"
    assert result.bound <= optimum <= result.objective + 1e-9


@pytest.fixture
def impatient(monkeypatch):
    """Any search that has an estimate is hopeless, and the estimate comes at once."""
    for name in ("UNWATCHED_WAIT", "HOPELESS_AFTER", "HOPELESS_LEFT"):
        monkeypatch.setattr(forecast, name, 0.0)
    monkeypatch.setattr(forecast, "FIRST_SHARE", 1.0)
    monkeypatch.setattr(forecast, "WAIT_RANGE", (0.0, 0.0))


@pytest.mark.usefixtures("impatient")
class TestHopelessSearch:
    def test_it_stops_and_says_how_to_go_on(self, medium):
        with pytest.warns(ConvergenceWarning):
            result = BestSubsetLogit(k=12, threads=1).fit(*medium).result_
        assert result.status == "time_limit"
        assert any("--time-limit inf" in note for note in result.notes)

    @pytest.mark.parametrize("limit", [{"time_limit": math.inf}, {"node_limit": 10**9}, {}])
    def test_any_limit_or_a_checkpoint_lets_it_go_on(self, medium, limit, tmp_path):
        options = limit or {"checkpoint": tmp_path / "file"}
        assert select(*medium, k=7, **options, **QUIET).status == "optimal"
