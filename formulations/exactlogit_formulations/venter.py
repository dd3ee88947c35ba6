"""Venter's formulation: chords of the loss on a grid."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from exactlogit.plugin import (
    Floats,
    Formulated,
    Formulation,
    InputError,
    Piecewise,
    PiecewiseFormulation,
    Problem,
    Windows,
    curve,
    hookimpl,
    margins,
    require_room,
    selection_start,
    split_commas,
)
from exactlogit_formulations.grids import knots_by_curvature, range_by_full_fit, range_by_size

THESIS_RANGE = (-20.0, 20.0)
RULES = ("rule6.1", "rule6.2", "percentiles")
MOST_KNOTS = 1_000_000
CLOSEST_KNOTS = 1e-6


def _as_range(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value in RULES):
        return value
    try:
        ends = np.array(split_commas(value), float).ravel()
        low, high = (-ends[0], ends[0]) if len(ends) == 1 else ends
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"write R, LOW,HIGH with LOW below HIGH, or one of {', '.join(RULES)}")
    return float(low), float(high)


class Venter(PiecewiseFormulation):
    """Replace each row's logistic loss by its chords between the knots of a grid.

    Chords lie above a convex loss, by at most h^2/32 a row for a spacing h. The solver's bound less
    that error bounds the true loss, if no grid's edge or big-M cuts off the best model.
    Adds n * knots columns and 2n rows; needs no SOS.
    After Venter (2020), equations 5.16 to 5.26.
    """

    name = "venter"

    range: Annotated[tuple[float, float] | str | None, BeforeValidator(_as_range)] = Field(
        None,
        description="The grid's range for the linear predictor: R, LOW,HIGH, rule6.1, rule6.2 or "
        "percentiles. It confines every row.",
    )
    knots: Annotated[
        Annotated[int, Field(ge=2, le=MOST_KNOTS)] | tuple[FiniteFloat, ...] | None,
        BeforeValidator(split_commas),
    ] = Field(
        None,
        description="A number of equally spaced knots, or the knots themselves. By default they "
        "are placed by curvature.",
    )
    error: float = Field(
        0.002, ge=1e-7, le=0.5, description="The error in a row's loss, for knots by curvature."
    )
    buffer: FiniteFloat | None = Field(
        None, ge=0, description="The b of rule 6.1 (1 by default), or of the other rules (5)."
    )
    alpha: float = Field(0.05, ge=0, lt=0.5, description="The tail that `percentiles` leaves out.")
    encoding: Literal["lambda", "incremental"] | None = Field(
        None,
        description="Weights on the knots as in the thesis, or a column for each segment. The "
        "function is the same. The default is incremental with a warm start, and else lambda.",
    )
    sos2: bool = Field(False, description="Declare each row's weights a special ordered set.")
    selection: bool = Field(
        True, description="False gives the plain LP, which fits every variable."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if isinstance(self.knots, tuple) and self.range is not None:
            raise ValueError("Explicit knots set their own range: give knots or range")
        if isinstance(self.knots, tuple) and len(set(self.knots)) < 2:
            raise ValueError("Give at least two different knots")
        if self.sos2 and self.encoding == "incremental":
            raise ValueError("sos2 needs the 'lambda' encoding")
        return self

    @property
    def selects(self) -> bool:
        return self.selection

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if not self.selection and _is_restricted(problem):
            raise InputError("selection=false fits every variable, which k or a rule forbids.")

    def build(self, problem: Problem) -> Formulated:
        # With a grid of our own choosing, a presolved model need not confine any row.
        confined = not (problem.reduction and self.range is None and self.knots is None)
        grid = self._grid(problem) if confined else knots_by_curvature(self.error)
        reach = (float(grid[0]), float(grid[-1])) if confined else (-np.inf, np.inf)
        problem = _admitting_range(self.admitting_big_m(problem), reach)
        # The margin of a row with y = 0 is minus its predictor, so it takes the mirrored grid.
        knots = np.concatenate([grid, -grid[::-1]])
        windows = _windows(problem, grid)
        cut_off = confined and bool((windows.below | windows.above).any())
        if confined:
            closed = np.zeros(len(windows.first), bool)
            windows = windows._replace(below=closed, above=closed)
        encoding = self._encoding(problem)
        remedy = "Use fewer knots, a larger error, presolve, or a sample of the rows."
        require_room(problem.design, windows.sizes, encoding, remedy)
        function = Piecewise.cut_from(knots, curve.row_loss(knots), windows)
        excess = np.inf if cut_off or not self.selection else _excess(problem, function)
        return self.formulated(problem, function, excess, encoding, reach)

    def _encoding(self, problem: Problem) -> Literal["lambda", "sos2", "incremental"]:
        if self.sos2:
            return "sos2"
        return self.encoding or ("lambda" if selection_start(problem) is None else "incremental")

    def _grid(self, problem: Problem) -> Floats:
        if isinstance(self.knots, tuple):
            grid = np.unique(self.knots)
        elif self.knots is not None:
            grid = np.linspace(*self._range(problem), self.knots)
        else:
            (low, high), inner = self._range(problem), knots_by_curvature(self.error)
            grid = np.r_[low, inner[(inner > low + 1e-3) & (inner < high - 1e-3)], high]
        if np.diff(grid).min() < CLOSEST_KNOTS:
            raise InputError(
                f"Knots must be {CLOSEST_KNOTS:g} apart. Widen the range or use fewer."
            )
        return grid

    def _range(self, problem: Problem) -> tuple[float, float]:
        if not isinstance(self.range, str):
            return self.range or THESIS_RANGE
        if self.range == "rule6.1":
            return range_by_size(problem, 1.0 if self.buffer is None else self.buffer)
        alpha = self.alpha if self.range == "percentiles" else 0.0
        return range_by_full_fit(problem, 5.0 if self.buffer is None else self.buffer, alpha)


def _is_restricted(problem: Problem) -> bool:
    """Whether k or a rule forbids the model of all variables."""
    limits = problem.restrictions
    activity = limits.rows.times(np.ones(len(problem.dataset.variables)))
    return bool(((activity < limits.row_lower) | (activity > limits.row_upper)).any())


def _signs(problem: Problem) -> Floats:
    return problem.design.columns[0, : problem.design.n_rows]


def _admitting_range(problem: Problem, reach: tuple[float, float]) -> Problem:
    """Loosen presolve's ranges if the grid is too narrow for its model, and so will shrink it."""
    if problem.reduction is None:
        return problem
    predictor = _signs(problem) * margins(problem.design, problem.reduction.start_beta)
    fits = reach[0] <= predictor.min() and predictor.max() <= reach[1]
    return problem if fits else problem.loosened()


def _windows(problem: Problem, grid: Floats) -> Windows:
    """The knots that each row's proven range needs, in the grid followed by its mirror image."""
    ends = problem.region.margin_lower, problem.region.margin_upper
    plain, mirrored = Windows.covering(grid, *ends), Windows.covering(-grid[::-1], *ends)
    mirrored = mirrored._replace(first=mirrored.first + len(grid), last=mirrored.last + len(grid))
    is_event = _signs(problem) > 0
    return Windows(*(np.where(is_event, *pair) for pair in zip(plain, mirrored, strict=True)))


def _excess(problem: Problem, f: Piecewise) -> float:
    """The most by which the function can lie above the loss, summed over the rows."""
    error = np.maximum(
        f.open_below * curve.row_loss(-f.knots[f.first]), f.open_above * f.values[f.last]
    )
    np.maximum.at(error, f.row[f.left], curve.chord_error(f.knots[f.left], f.knots[f.left + 1]))
    return problem.multiplier * float(problem.design.weight[: len(error)] @ error)


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Venter]
