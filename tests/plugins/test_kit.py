"""Our formulations pass the kit, and the kit fails a claim that is not honoured."""

from dataclasses import replace

import numpy as np
import pytest

from exactlogit.plugin import (
    Capability,
    Construct,
    Cuts,
    ExponentialCones,
    LazyCuts,
    Piecewise,
    RotatedCones,
)
from exactlogit.testing import backend_checks, formulation_checks, run_checks
from exactlogit_backends.highs import Highs
from exactlogit_formulations.outer import Outer
from exactlogit_formulations.sato import Sato

OURS = [check for name in ("exact", "venter", "sato") for check in formulation_checks(name)]

OURS += formulation_checks("dual-cuts", "scip") + formulation_checks("union-cuts", "scip")


class DropsSets(Highs):
    constructs = frozenset({Construct.SOS1, Construct.LINK})


class ForgetsTheStart(Highs):
    def run(self, loaded, model, settings):
        return super().run(loaded, replace(model, start=None), replace(settings, time_limit=0.1))


class LosesTheConstant(Highs):
    def load(self, model, settings):
        return super().load(replace(model, constant=0.0), settings)


class Modest(Highs):
    capabilities = frozenset({Capability.DUAL_BOUND})


class Overstates(Sato):
    def build(self, problem):
        built = super().build(problem)
        model = replace(built.model, constant=built.model.constant + 5)
        return replace(built, model=model, excess=0.0)


class TrustsItsBigM(Sato):
    def build(self, problem):
        return replace(super().build(problem), excess=0.0)


class ForgetsTheOffset(Sato):
    def build(self, problem):
        data = replace(problem.dataset, offset=0 * problem.dataset.offset)
        return super().build(replace(problem, dataset=data))


class MiscountsTheRows(Sato):
    def build(self, problem):
        return self.formulated(problem, Piecewise.of_tangents(np.zeros((41, 1))), excess=0.0)


class DropsCuts(Highs):
    constructs = frozenset({LazyCuts, ExponentialCones, RotatedCones})


class ForgetsTheFactorOf2(Sato):
    def build(self, problem):
        built = super().build(problem)
        cost = built.model.cost.copy()
        built.model.values("t", cost)[:] /= problem.multiplier
        return replace(built, model=replace(built.model, cost=cost))


class CutsTooDeep(Outer):
    def build(self, problem):
        built = super().build(problem)
        (lazy,) = built.model.all(LazyCuts)
        deeper = LazyCuts(lambda x: Cuts(lazy.cuts(x).rows, lazy.cuts(x).lower + 0.01))
        parts = (*built.model.without(LazyCuts).parts, deeper)
        return replace(built, model=replace(built.model, parts=parts))


class Misspells(Sato):
    def build(self, problem):
        return super().build(problem).model.columns["bta"]


def named(checks, ending):
    return [check for check in checks if check.name.endswith(ending)]


@pytest.mark.parametrize("check", OURS, ids=str)
def test_our_formulations_conform(check):
    check()


@pytest.mark.parametrize(
    ("checks", "words"),
    [
        (named(backend_checks(DropsSets()), "-sos1"), "breaks the SOS1"),
        (named(backend_checks(DropsSets()), "-links"), "breaks the link"),
        (named(backend_checks(ForgetsTheStart()), "-warm_start"), "TIME_LIMIT"),
        (named(backend_checks(LosesTheConstant()), "-gap_0"), "its bound"),
        (named(backend_checks(DropsCuts()), "-lazy_cuts"), "breaks a lazy cut"),
        (named(backend_checks(DropsCuts()), "-exponential_cones"), "breaks the exponential cone"),
        (named(backend_checks(DropsCuts()), "-rotated_cones"), "breaks the rotated cone"),
        (named(formulation_checks(ForgetsTheFactorOf2(link="sos1")), "-multiplier"), "not twice"),
        (named(formulation_checks(CutsTooDeep()), "-excess-k"), "does a lazy cut cut off"),
        (named(formulation_checks(Misspells()), "-excess-k"), r"KeyError: 'bta'\s+At .*test_kit"),
        (named(formulation_checks(Misspells()), "-excess-ridge"), "4 columns, k=1, ridge=2"),
        (named(formulation_checks(Overstates()), "-excess-k"), "above the true one"),
        (named(formulation_checks(MiscountsTheRows()), "-excess-k"), "function of 41 rows"),
        (named(formulation_checks(TrustsItsBigM()), "-excess-large_coefficients"), "above the"),
        (
            named(formulation_checks(ForgetsTheOffset(link="sos1")), "excess-bic_with_offset"),
            "above",
        ),
    ],
)
def test_a_false_claim_fails(checks, words):
    with pytest.raises(AssertionError, match=words):
        run_checks(checks)


def test_the_kit_catches_symmetry_handling_beside_lazy_cuts(monkeypatch):
    pytest.importorskip("pyscipopt")
    monkeypatch.setattr("exactlogit_backends.solvers.scip_lazy.UNSAFE_STEPS_OFF", {})
    with pytest.raises(AssertionError, match="its bound"):
        run_checks(named(backend_checks("scip"), "-lazy_cuts_on_symmetric_columns"))


def test_a_skip_is_printed_with_its_reason(capsys):
    run_checks(named(backend_checks(Modest()), "-warm_start"))
    assert "does not claim the capability 'warm start'" in capsys.readouterr().out
