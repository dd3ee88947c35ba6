"""A fitted model without its training table: all that it takes to score new rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from exactlogit.analysis.metrics import linear_predictor, logistic
from exactlogit.arrays import Floats
from exactlogit.data.encoder import Encoder, Recipe, is_plain
from exactlogit.data.expressions import leaves
from exactlogit.data.options import DataOptions
from exactlogit.data.table import OFFSET, TARGET
from exactlogit.deploy.outputs import PathLike, write_text
from exactlogit.errors import InputError, unknown_name

if TYPE_CHECKING:
    from exactlogit.analysis.firth import FirthFit
    from exactlogit.result import Result

READING_OPTIONS = ("separator", "decimal", "header", "sheet", "encoding")


@dataclass(frozen=True)
class ScoringModel:
    """Coefficients in the user's units, and the encoding of just the selected variables."""

    intercept: float
    coef: dict[str, float]  # in the order of the encoder's columns
    encoder: Encoder = field(repr=False)
    origin: dict[str, Any] = field(repr=False)  # how it was selected and fitted, for the record

    @classmethod
    def of(cls, result: Result, refit: FirthFit | None = None) -> ScoringModel:
        problem, fit = result.problem, refit or result
        if problem.dataset.encoder is None:
            raise InputError("This result's dataset has no encoder, so it cannot read new rows.")
        origin = {
            "coefficients": "firth" if refit else "ridge" if problem.ridge else "likelihood",
            "rows": len(problem.dataset.y),
            **{name: getattr(problem, name) for name in ("k", "criterion", "ridge")},
            **{name: getattr(result, name) for name in ("status", "objective", "bound")},
            "separating": result.separating,
        }
        encoder = _narrowed(problem.dataset.encoder, result.selected)
        return cls(fit.intercept, dict(fit.coef), encoder, origin)

    @property
    def selected(self) -> list[str]:
        return [recipe.name for recipe in self.encoder.recipes]

    @property
    def event(self) -> object:
        """The label whose probability the model gives."""
        return self.encoder.event

    @property
    def takes_offset_array(self) -> bool:
        return ("column", OFFSET) in leaves(self.encoder.offset_expression)

    def predict_proba(self, table: Any, *, offset: Any = None, **reading: Any) -> Floats:
        """The event's probability for each row of a frame, an array or a file.

        `offset` is for a model whose offset was an array. `reading` says how to read a file.
        """
        for name in reading.keys() - READING_OPTIONS:
            raise unknown_name("option", name, READING_OPTIONS)
        encoder, options = self.encoder, DataOptions.parse(reading)
        if offset is None and not self.takes_offset_array:
            # As one more column, the offset costs no second reading of a file.
            recipes = (*encoder.recipes, Recipe(OFFSET, ("offset",), (encoder.offset_expression,)))
            both = replace(encoder, recipes=recipes).transform(table, options=options)
            x, offsets = both[:, :-1], both[:, -1]
        else:
            x = encoder.transform(table, options=options)
            offsets = encoder.offset(table, offset, options)
        return logistic(linear_predictor(x, self.intercept, self.coef.values()) + offsets)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        from exactlogit.deploy.saved import to_json

        write_text(path, to_json(self))

    def to_sql(self, table: str = "data", column: str = "probability") -> str:
        """A query for the table's rows, each with the event's probability in one more column."""
        from exactlogit.deploy.sql import scoring_query

        return scoring_query(self, table, column)


def event_phrase(encoder: Encoder | None, event: object) -> str:
    """What a probability is of, as in "Status = 'Dead'"."""
    target = encoder.target_expression if encoder else None
    named = target is not None and is_plain(target) and target[1] != TARGET
    return f"{target[1] if target and named else 'the target'} = {event!r}"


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
