"""A stranger's construct runs on every back end, and a stranger's back end gets every aid."""

from dataclasses import replace

import numpy as np
import pytest

from exactlogit import PluginError, build_model
from exactlogit.lowering.chain import solve_model
from exactlogit.plugin import (
    Backend,
    Capability,
    Construct,
    ModelBuilder,
    Settings,
    SparseRows,
    exact_model,
)
from exactlogit.plugins.registry import registry
from exactlogit.testing import backend_checks, run_checks
from exactlogit_backends.highs import Highs
from exactlogit_formulations.exact import Exact
from milp_cases import close_race, make_case, optimum, require
from oracle import least_loss

GUEST = '''
from dataclasses import dataclass, replace

import numpy as np

from exactlogit.plugin import *

require_api(1)


@dataclass(frozen=True, eq=False)
class Cardinality(Construct):
    label = "cardinality"
    columns: np.ndarray
    most: int

    def broken(self, x):
        return np.array([x[self.columns].sum() > self.most + 1e-3])


class CardinalityToRow(Rewrite):
    name, construct = "cardinality to row", Cardinality

    def rewrite(self, model):
        builder = ModelBuilder(model.without(Cardinality))
        for number, part in enumerate(model.all(Cardinality)):
            row = SparseRows.rectangular(part.columns, 1.0)
            builder.add_rows(f"count_{number}", row, upper=part.most + SLIP)
        return builder.build(model.start)


class Counted(Formulation):
    """The exact model, in which only the new construct limits the size."""

    name = "counted"
    needs_big_m = True

    def build(self, problem):
        model = exact_model(problem)
        builder = ModelBuilder(replace(model, row_upper=np.full(model.n_rows, np.inf)))
        builder.add(Cardinality(model.columns["z"].indices, problem.k))
        return Formulated(builder.build(model.start), excess=0.0, exact=True)


@hookimpl
def register_formulations():
    return [Counted]


@hookimpl
def register_lowerings():
    return [CardinalityToRow]


SLIP = 0
'''


@pytest.mark.parametrize("backend", sorted(registry().backends.offers))
def test_a_new_construct_runs_on_every_back_end(install, backend):
    require(backend)
    install(GUEST)
    result = make_case("k").select(formulation="counted", backend=backend, presolve=False)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum("k"), abs=1e-4))
    assert result.run.lowerings[0] == "cardinality to row"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("[CardinalityToRow]", "[]"), "does not take the construct 'cardinality'"),
        (("SLIP = 0", "SLIP = 2"), "breaks the cardinality"),
    ],
)
def test_a_construct_is_never_dropped(install, change, words):
    install(GUEST.replace(*change))
    with pytest.raises(PluginError, match=words):
        make_case("k").select(formulation="counted", backend="highs", presolve=False)


class TakesTheLoss(Backend):
    """It takes the loss but no links, as a nonlinear solver would."""

    name = "takes-the-loss"
    constructs = frozenset({Construct.LOGISTIC_LOSS})
    capabilities = frozenset({Capability.DUAL_BOUND})
    seen: list = []  # noqa: RUF012

    def solve(self, model, settings):
        self.seen.append(model)
        return replace(solve_model(model, Highs(), settings), lowerings=())


@pytest.mark.parametrize("formulation", ["exact", "sato"])
def test_a_back_end_that_takes_the_loss_gets_every_aid(formulation):
    backend, case = TakesTheLoss(), close_race()
    result = case.select(formulation=formulation, backend=backend, lookahead=0)
    assert result.objective == pytest.approx(case.enumerate()[0][0], abs=1e-4)
    assert result.presolve.undecided
    assert result.run.lowerings == ("link to big-M",)
    (model,) = backend.seen
    assert model.constructs == ({Construct.LOGISTIC_LOSS} if formulation == "exact" else set())
    assert model.start is not None
    assert np.isfinite(model.values("beta", model.upper)).all()


def test_the_kit_gives_it_the_linear_checks_too(capsys):
    wanted = ("-lp", "-links", "-sos2", "-logistic_loss", "-best_subset")
    run_checks(check for check in backend_checks(TakesTheLoss()) if check.name.endswith(wanted))
    assert capsys.readouterr().out.count("passed") == len(wanted)


def test_the_loss_is_lowered_beside_a_row_across_coefficients():
    case = make_case("k")
    builder = ModelBuilder(exact_model(case.problem()))
    beta, z = builder.columns["beta"].indices, builder.columns["z"].indices
    builder.add_rows("equal", SparseRows.rectangular(beta[1:3], [1.0, -1.0]), lower=0, upper=0)
    builder.add_rows("both", SparseRows.rectangular(z[:2], 1.0), lower=2)
    model = builder.build()
    solution = solve_model(model, Highs(), Settings())
    summed = (case.x[:, :2] / case.x[:, :2].std(axis=0)).sum(axis=1, keepdims=True)
    best = pytest.approx(least_loss(summed, case.y), abs=1e-4)
    assert (model.objective(solution.x), solution.bound) == (best, best)


def test_the_exact_model_is_built_once(monkeypatch):
    built, build = [], Exact.build
    monkeypatch.setattr(Exact, "build", lambda *given: built.append(1) or build(*given))
    make_case("k").select(backend="highs", presolve=False)
    assert len(built) == 1


def test_a_model_prints_its_blocks_and_names_its_rules():
    case = make_case("k")
    model = build_model(case.frame, case.y, k=2, at_most_one="a,b", presolve=False).model
    lines = [line.split() for line in str(model).splitlines()]
    assert ["columns", "z", "5", "5", "integer"] in lines
    assert ["rows", "rules", "2", "7", "nonzeros"] in lines
    assert ["construct", "link", "5"] in lines
    assert model.rows["rules"].labels == ("size", "at most 1 of 'a', 'b' may enter")
