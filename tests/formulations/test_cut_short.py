"""What a limit cuts short keeps the subsets and the fits that were already there."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from exactlogit.lowering import chain
from exactlogit.plugin import Termination
from milp_cases import make_case


@pytest.mark.parametrize("options", [{"criterion": "aicc"}, {"criterion": "ebic"}, {"max_p": 0.9}])
def test_a_list_from_several_runs_needs_no_time_for_refits(options, monkeypatch):
    whole = make_case("k").select(top=4, **options)
    monkeypatch.setattr(
        "exactlogit.solve.pipeline.halt_after", lambda _: nullcontext(np.ones(1, bool))
    )
    halted = make_case("k").select(top=4, **options)
    assert halted.objective == pytest.approx(whole.objective)
    assert [each.selected for each in halted.top] == [each.selected for each in whole.top]
    assert [each.objective for each in halted.top] == pytest.approx(
        [each.objective for each in whole.top]
    )


def test_a_loop_of_cuts_that_is_stopped_keeps_its_last_subset(monkeypatch):
    solve, subsets = chain.solve_checked, []

    def stopped(backend, model, settings):
        solution = solve(backend, model, settings)
        subsets.append(model.values("z", solution.x) > 0.5)
        return replace(solution, termination=Termination.TIME_LIMIT)

    monkeypatch.setattr(chain, "solve_checked", stopped)
    result = make_case("k").select(formulation="conic", backend="highs", presolve=False)
    assert result.status == "time_limit"
    assert subsets[0].any()
    assert (result.flags == subsets[0]).all()
    assert not any("before it found a model" in note for note in result.notes)
