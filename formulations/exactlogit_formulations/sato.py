"""Sato's formulation: tangents of the loss."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from exactlogit.plugin import (
    Floats,
    Formulated,
    Formulation,
    Piecewise,
    PiecewiseFormulation,
    Problem,
    Windows,
    curve,
    hookimpl,
    require_room,
    selection_start,
    split_commas,
)

MOST_TANGENTS = 2000


class Sato(PiecewiseFormulation):
    """Replace each row's logistic loss by the highest of a few tangent lines.

    Tangents lie under a convex loss, so the solver's bound is also a lower bound on the true loss,
    if no big-M cuts off the best model. More tangents tighten it.
    Adds n columns and n * tangents rows; needs no SOS.
    After Sato, Takano, Miyashiro and Yoshise (2016), doi:10.1007/s10589-016-9832-2.
    """

    name = "sato"

    tangents: int = Field(
        17,
        ge=2,
        le=MOST_TANGENTS,
        description="How many tangents the greedy triangle rule places, with the two asymptotes. "
        "5, 9 and 17 give the paper's sets.",
    )
    points: tuple[float, ...] | None = Field(
        None, description="The margins at which to take tangents, beside the asymptotes."
    )
    encoding: Literal["cuts", "incremental"] | None = Field(
        None,
        description="A row for each tangent as in the paper, or a column for each. The function "
        "is the same. The default is incremental with a warm start, and else cuts.",
    )

    @field_validator("points", mode="before")
    @classmethod
    def _as_numbers(cls, given: Any) -> Any:
        if given is None:
            return None
        points = np.array(split_commas(given), float).ravel()
        if np.isnan(points).any():
            raise ValueError("a point must be a number")
        return points.tolist()

    def tangent_points(self) -> Floats:
        if self.points is None:
            return curve.greedy_tangents(self.tangents)
        return np.unique(curve.distinguishable(np.array([-np.inf, *self.points, np.inf])))

    def build(self, problem: Problem) -> Formulated:
        problem, points = self.admitting_big_m(problem), self.tangent_points()
        knots, values = curve.tangent_crossings(points[:-1], points[1:])
        windows = Windows.covering(knots, problem.region.margin_lower, problem.region.margin_upper)
        encoding = self.encoding or ("cuts" if selection_start(problem) is None else "incremental")
        remedy = "Use fewer tangents, encoding=incremental, presolve, or a sample of the rows."
        require_room(problem.design, windows.sizes, encoding, remedy)
        return self.formulated(problem, Piecewise.cut_from(knots, values, windows), 0.0, encoding)


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Sato]
