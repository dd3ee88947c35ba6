"""The base of formulations that put a piecewise-linear function in the place of the loss."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from exactlogit.arrays import Floats
from exactlogit.errors import InputError, PluginError
from exactlogit.ir.links import links_to_sos1
from exactlogit.plugins.formulation import (
    Box,
    Formulated,
    Formulation,
    loss_term,
    proven_box,
    selection_model,
    selection_start,
)
from exactlogit.plugins.piecewise.encodings import Encoding, with_piecewise_loss
from exactlogit.plugins.piecewise.function import Piecewise
from exactlogit.problem.problem import Problem

GUESSED_BIG_M = 20.0  # on a standardised coefficient
EVERY_OTHER = "*"


def split_commas(value: Any) -> Any:
    """Read "a,b,c" from the command line as a list."""
    return value.split(",") if isinstance(value, str) and "," in value else value


def _as_limits(value: Any) -> dict[str, tuple[float, float]] | None:
    """Read 20, {"age": (-1, 2), "*": 5} or the text "age:-1..2,*:5"."""
    if value is None:
        return None
    if isinstance(value, str):
        parts = (part.rpartition(":") for part in value.split(","))
        value = {name.strip() or EVERY_OTHER: limit for name, _, limit in parts}
    given = value if isinstance(value, dict) else {EVERY_OTHER: value}
    return {name: _as_big_m(limit) for name, limit in given.items()}


def _as_big_m(limit: Any) -> tuple[float, float]:
    try:
        ends = np.array(limit.split("..") if isinstance(limit, str) else limit, float).ravel()
        lower, upper = (-ends[0], ends[0]) if len(ends) == 1 else ends
    except (TypeError, ValueError):
        raise ValueError("write M, or NAME:M and NAME:LOWER..UPPER with commas between") from None
    if not (lower <= 0 <= upper and lower < upper):
        raise ValueError("a big-M must be positive, and a range must run from <= 0 to >= 0")
    return float(lower), float(upper)


class PiecewiseFormulation(Formulation):
    """`build` states the function and passes it to `formulated`, which writes all the rest."""

    link: Literal["big-m", "sos1"] = Field("big-m", description="How z = 0 forces beta = 0.")
    big_m: Annotated[dict[str, tuple[float, float]] | None, BeforeValidator(_as_limits)] = Field(
        None,
        description="Bounds on the coefficients in the data's units: M for all, or "
        "NAME:M,NAME:LOWER..UPPER,*:M. By default they are proven, or else guessed.",
    )

    def check(self, problem: Problem) -> None:
        (lower, upper), rules = self._given_box(problem), problem.restrictions
        for column in np.flatnonzero((upper < rules.beta_lower) | (lower > rules.beta_upper)):
            name = problem.dataset.column_names[column]
            raise InputError(f"The big-M of {name!r} leaves it no value that the rules allow.")

    def admitting_big_m(self, problem: Problem) -> Problem:
        """Loosen presolve's ranges if a given big-M will shrink coefficients out of them."""
        if problem.reduction is None:
            return problem
        (lower, upper), start = self._given_box(problem), problem.reduction.start_beta[1:]
        return problem.loosened() if ((start < lower) | (start > upper)).any() else problem

    def formulated(
        self,
        problem: Problem,
        function: Piecewise,
        excess: float,
        encoding: Encoding = "incremental",
        grid_range: tuple[float, float] = (-np.inf, np.inf),
    ) -> Formulated:
        """The model with the ridge, the links and presolve's start.

        `excess` is the function's own. The proof is given up if a big-M may cut off the best model.
        """
        if (given := len(function.first)) != (rows := problem.design.n_rows):
            raise PluginError(
                f"The formulation {self.name!r} gave a function of {given:,} rows, "
                f"but `problem.design.n_rows` is {rows:,}."
            )
        problem = self.admitting_big_m(problem)
        (lower, upper), proven = self._box(problem), proven_box(problem)
        builder = selection_model(problem, (lower, upper), select=self.selects)
        start = selection_start(problem)
        model = with_piecewise_loss(builder, loss_term(problem), function, encoding, start)
        matters = problem.reduction.allowed[problem.owner] if problem.reduction else True
        cut_off = (((lower > proven[0]) | (upper < proven[1])) & matters).any()
        as_sets = self.link == "sos1" and model.links is not None
        return Formulated(
            links_to_sos1(model) if as_sets else model,
            np.inf if cut_off else excess,
            grid_range=grid_range,
            big_m=(lower, upper),
            lowerings=("link to SOS1",) if as_sets else (),
        )

    def _box(self, problem: Problem) -> Box:
        """The tighter of the proven and the given bounds, and a guess where a link has neither."""
        proven, given = proven_box(problem), self._given_box(problem)
        lower, upper = np.maximum(proven[0], given[0]), np.minimum(proven[1], given[1])
        if self.link == "sos1" or not self.selects:
            return lower, upper
        size = np.abs(np.nan_to_num([lower, upper], posinf=0, neginf=0)).max(axis=0)
        if reduction := problem.reduction:
            linked = (reduction.allowed & ~reduction.forced)[problem.owner]
            size = np.where(linked, np.maximum(size, np.abs(reduction.start_beta[1:])), np.inf)
        guess = np.maximum(GUESSED_BIG_M, 2 * size)
        return np.where(np.isinf(lower), -guess, lower), np.where(np.isinf(upper), guess, upper)

    def _given_box(self, problem: Problem) -> Box:
        data, given = problem.dataset, self.big_m or {}
        box: Floats = np.tile(given.get(EVERY_OTHER, (-np.inf, np.inf)), (len(problem.owner), 1))
        for name, limits in given.items():
            if name in data.column_names:
                box[data.column_names.index(name)] = limits
            elif name != EVERY_OTHER:
                box[problem.owner == data.position(name)] = limits
        return box[:, 0] * problem.scaling.scale, box[:, 1] * problem.scaling.scale
