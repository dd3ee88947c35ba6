"""A fitted model without its training table: all that it takes to score new rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from exactlogit.arrays import Floats, logistic
from exactlogit.data.encoder import Encoder, is_plain
from exactlogit.data.expressions import Expression, columns_read
from exactlogit.data.options import DataOptions, FileOptions
from exactlogit.data.table import TARGET
from exactlogit.errors import InputError
from exactlogit.runtime.optionset import Flag
from exactlogit.runtime.outputs import PathLike, write_text

if TYPE_CHECKING:
    from exactlogit.analysis.firth import FirthFit
    from exactlogit.api.result import Result


class ScoringOptions(FileOptions):
    unseen: Annotated[Literal["error", "blank", "reference"], Flag("error|blank|reference")] = (
        Field(
            default="error",
            description="On a level that the model has not seen: stop, leave the row without a "
            "probability, or score it as the reference level.",
        )
    )

    def reading(self, **more: Any) -> DataOptions:
        return DataOptions(**self.model_dump(exclude={"unseen"}), **more)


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

    @classmethod
    def from_fit(
        cls,
        encoder: Encoder | None,
        selected: list[str],
        intercept: float,
        coef: dict[str, float],
        origin: dict[str, Any],
    ) -> ScoringModel:
        """The model of these variables, out of all that the encoder knows."""
        if encoder is None:
            raise InputError("This result's dataset has no encoder, so it cannot read new rows.")
        return cls(intercept, dict(coef), _narrowed(encoder, selected), origin)

    @property
    def selected(self) -> list[str]:
        return [recipe.name for recipe in self.encoder.recipes]

    @property
    def event(self) -> object:
        """The label whose probability the model gives."""
        return self.encoder.event

    @property
    def terms(self) -> list[tuple[str, float, Expression]]:
        """Each column's name and coefficient, and how it is computed."""
        trees = [tree for recipe in self.encoder.recipes for tree in recipe.expressions]
        return list(zip(self.coef, self.coef.values(), trees, strict=True))

    def predict_proba(self, table: Any, *, offset: Any = None, **options: Any) -> Floats:
        """The event's probability for each row of a frame, an array or a file.

        `offset` is for a model whose offset was an array. `options` are `ScoringOptions`.
        """
        return logistic(self.log_odds(table, offset=offset, **options))

    def log_odds(self, table: Any, *, offset: Any = None, **options: Any) -> Floats:
        parsed = ScoringOptions.parse(options)
        terms = [*self.terms, ("offset", 1.0, self.encoder.offset_of(offset))]
        names = columns_read(tree for _, _, tree in terms)
        reader = self.encoder.reader(table, names, parsed.reading(), offset=offset)
        total = np.full(len(reader.table), self.intercept)
        for name, levels in ({} if parsed.unseen == "error" else reader.admit_unseen()).items():
            if parsed.unseen == "blank":
                total[reader.holds(name, levels)] = np.nan
        for name, coefficient, tree in terms:
            total += coefficient * reader.column(name, tree)
        return total

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        from exactlogit.deploy.saved import to_json

        write_text(path, to_json(self))

    def to_sql(
        self, table: str = "data", column: str = "probability", unseen: str = "blank"
    ) -> str:
        """A query for the table's rows, each with the event's probability in one more column."""
        from exactlogit.deploy.sql import scoring_query

        if unseen not in ("blank", "reference"):
            raise InputError(f"In a query, `unseen` is 'blank' or 'reference', not {unseen!r}.")
        return scoring_query(self, table, column, admit_unseen=unseen == "reference")


def event_phrase(encoder: Encoder | None, event: object) -> str:
    """What a probability is of, as in "Status = 'Dead'"."""
    target = encoder.target_expression if encoder else None
    named = target is not None and is_plain(target) and target[1] != TARGET
    return f"{target[1] if target and named else 'the target'} = {event!r}"


def _narrowed(encoder: Encoder, selected: list[str]) -> Encoder:
    """The encoder without the levels and medians of columns that the model does not read."""
    recipes = tuple(recipe for recipe in encoder.recipes if recipe.name in selected)
    roles = (encoder.target_expression, encoder.offset_expression)
    used = {*encoder.sources(selected), *columns_read(roles)}
    return replace(
        encoder,
        recipes=recipes,
        numbers=tuple(source for source in encoder.numbers if source.name in used),
        categories=tuple(source for source in encoder.categories if source.name in used),
    )
