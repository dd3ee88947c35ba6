"""Builds a model without solving it, for a file or for a library's own tools."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.options import Options
from exactlogit.api.result import Result, warn_of
from exactlogit.api.select import state_problem
from exactlogit.arrays import Floats
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, PluginError, listed
from exactlogit.ir.constructs import Construct, Constructs
from exactlogit.ir.cuts import LazyCuts
from exactlogit.ir.files import lp_lines, mps_lines
from exactlogit.ir.links import LEAK, largest_big_m
from exactlogit.ir.model import Model
from exactlogit.ir.names import column_names
from exactlogit.lowering.chain import lower
from exactlogit.plugins.backend import Settings
from exactlogit.plugins.formulation import Formulated
from exactlogit.problem.problem import Problem
from exactlogit.runtime.outputs import write_text
from exactlogit.runtime.solver_calls import collector_paused
from exactlogit.solve.preparation import Prepared, choose_plugins, prepare_whole

# The default of `select` is no MILP, and lookahead would leave a solver nothing to decide.
DEFAULTS: dict[str, Any] = {"formulation": "sato", "lookahead": 0}
_FORMATS = {".lp": lp_lines, ".mps": mps_lines}
_IN_FILES = frozenset({Construct.SOS1, Construct.SOS2})
FURTHEST_MEMBER = 1e6  # in standard deviations: past this, no solver can resolve a coefficient


@dataclass(frozen=True, eq=False)
class BuiltModel:
    """A problem's model, presolved unless the options said otherwise.

    Its `beta` is on standardised columns: `problem.scaling.to_user_units` converts it.
    """

    problem: Problem
    prepared: Prepared
    options: Options

    @property
    def formulated(self) -> Formulated:
        return self.prepared.formulated

    @property
    def model(self) -> Model:
        return self.formulated.model

    def write(self, path: str | PathLike[str]) -> Model:
        """Write an .lp or .mps file, and return the model that it holds."""
        return write_model(self.model, path, self._units())

    def library_model(self) -> Any:
        """The back end's own object, such as a `highspy.Highs` or a `pulp.LpProblem`."""
        backend, solver = choose_plugins(self.options)[1], self.options.solver
        model = _lowered(
            self.model, backend.solver(solver).constructs, f"The back end {backend.name!r}"
        )
        backend.prepare()
        with collector_paused():
            return backend.load(model, Settings(solver=solver))

    def result(self, solved: Any, *, lookahead: float = 1.0) -> Result:
        """Refit the subset in a solution that was found elsewhere, and hold it against a bound.

        `solved` is `library_model()`'s object after its solve, or the values of an exported file's
        columns by name. `lookahead` is the effort that the native search spends on the bound.
        """
        from exactlogit.solve.hand_back import verify_point

        effort, x = Options.parse({"lookahead": lookahead}).lookahead, self._point_in(solved)
        outcome = verify_point(self.problem, self.options, self.prepared, x, effort)
        result = Result.of(outcome, self.options.firth, Deadline())
        warn_of(result.warnings)
        return result

    def _point_in(self, solved: Any) -> Floats:
        backend, names = choose_plugins(self.options)[1], column_names(self.model)
        try:
            if not isinstance(solved, Mapping):
                values = backend.read(solved, self.model) or [None] * len(names)
                return np.array(values, float)[np.arange(len(names))]
            absent = np.nan if solved.keys().isdisjoint(names) else 0.0  # files leave out zeros
            return np.array([solved.get(name, absent) for name in names], float)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"Hand back what library_model() gave for the back end {backend.name!r}, or a "
                f"mapping from the columns' names to numbers. This one failed: {error}"
            ) from error

    def _units(self) -> list[str]:
        names = column_names(self.model)[self.model.columns["beta"].span][1:]
        scaling = zip(names, *(part.tolist() for part in self.problem.scaling), strict=True)
        return [
            "Written by exactlogit. The coefficients are those of standardised columns:",
            *(f"{name} multiplies (x - {centre}) / {scale}" for name, centre, scale in scaling),
        ]


def build_model(X: Any, y: Any = None, **options: Any) -> BuiltModel:
    """Take what `select` takes, and stop before solving. The defaults are those of `export`."""
    parsed = Options.parse(DEFAULTS | options)
    return build_for(state_problem(prepare(X, y, parsed), parsed), parsed)


def build_for(problem: Problem, options: Options) -> BuiltModel:
    return BuiltModel(problem, prepare_whole(problem, options), options)


def write_model(model: Model, path: str | PathLike[str], comments: Sequence[str] = ()) -> Model:
    """Write any linear model. Links become big-M rows, or SOS1 where they have no usable M."""
    lines, written = format_of(path), _lowered(model, _IN_FILES, "A file")
    if big_m := largest_big_m(written):  # no format can set the solver's tolerance
        comments = [*comments, f"Set the integrality tolerance to {LEAK / big_m:.1e} or less."]
    if (bounded := _with_bounded_sets(written)) is not written:
        written = bounded
        comments = [*comments, f"An SOS member with no bound has {FURTHEST_MEMBER:g}, for CBC."]
    with collector_paused():
        write_text(path, "\n".join(lines(written, comments)) + "\n")
    return written


def _with_bounded_sets(model: Model) -> Model:
    """Given a set with an unbounded member, CBC calls a wrong point optimal."""
    member = np.zeros(model.n_columns, bool)
    for family in model.sos:
        member[family.members] = True
    below, above = member & np.isinf([model.lower, model.upper])
    if not (below | above).any():
        return model
    lower = np.where(below, np.minimum(model.upper, 0) - FURTHEST_MEMBER, model.lower)
    upper = np.where(above, np.maximum(model.lower, 0) + FURTHEST_MEMBER, model.upper)
    return replace(model, lower=lower, upper=upper)


def format_of(path: str | PathLike[str]) -> Callable[[Model, Sequence[str]], Iterator[str]]:
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format of {str(path)!r}. End its name in .lp or .mps.")
    return _FORMATS[suffix]


def _lowered(model: Model, takes: Constructs, taker: str) -> Model:
    """One model must say it all, so a construct that only a loop of solves can lower is refused."""
    if model.loss is not None:
        raise InputError(
            "This model holds the logistic loss itself, which no MILP can. "
            "Choose the formulation 'venter' or 'sato'."
        )
    model = lower(model, takes).model
    if LazyCuts in model.constructs:
        raise InputError(
            f"{taker} cannot hold this model, whose cuts are found only while it is solved. "
            "Choose the formulation 'venter' or 'sato'."
        )
    if model.links is not None and Construct.LINK not in takes:
        names = column_names(model)
        raise PluginError(
            f"{taker} takes no SOS1, and no usable big-M is known for "
            f"{listed(names[j] for j in model.links.beta)}. Give the formulation a big_m."
        )
    for construct in model.constructs - takes:
        raise PluginError(f"{taker} cannot hold the construct {construct.label!r}.")
    return model
