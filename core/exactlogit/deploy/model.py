"""A fitted model without its training table: all that it takes to score new rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.analysis.metrics import logistic
from exactlogit.arrays import Floats
from exactlogit.data.encoder import Encoder
from exactlogit.data.expressions import leaves
from exactlogit.data.options import DataOptions
from exactlogit.errors import InputError

if TYPE_CHECKING:
    from exactlogit.result import Result


@dataclass(frozen=True)
class ScoringModel:
    """Coefficients in the user's units, and the encoding of just the selected variables."""

    intercept: float
    coef: dict[str, float]
    encoder: Encoder

    @classmethod
    def of(cls, result: Result) -> ScoringModel:
        encoder = result.problem.dataset.encoder
        if encoder is None:
            raise InputError("This result's dataset has no encoder, so it cannot read new rows.")
        return cls(result.intercept, result.coef, _narrowed(encoder, result.selected))

    def predict_proba(self, table: Any, *, offset: Any = None, **reading: Any) -> Floats:
        """The event's probability for each row of a frame, an array or a file."""
        options = DataOptions.parse(reading)
        x = self.encoder.transform(table, options=options)
        offsets = self.encoder.offset(table, offset, options)
        return logistic(self.intercept + x @ np.array(list(self.coef.values())) + offsets)


def _narrowed(encoder: Encoder, selected: list[str]) -> Encoder:
    """The encoder without the levels and medians of columns that the model does not read."""
    recipes = tuple(recipe for recipe in encoder.recipes if recipe.name in selected)
    roles = (encoder.target_expression, encoder.offset_expression)
    used = {*encoder.sources(selected), *(leaf[1] for tree in roles for leaf in leaves(tree))}
    return replace(
        encoder,
        recipes=recipes,
        numbers=tuple(source for source in encoder.numbers if source.name in used),
        categories=tuple(source for source in encoder.categories if source.name in used),
    )
