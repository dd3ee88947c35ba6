"""A fitted model without its training table: all that it takes to score new rows."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from exactlogit.arrays import Floats
from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.encoding.expressions import columns_read, written
from exactlogit.data.reading.table import TARGET
from exactlogit.deploy.card import Card, Scale
from exactlogit.deploy.effect import Effect, effect_of
from exactlogit.deploy.points import Points, Tally, with_points
from exactlogit.deploy.scoring import Scores, ScoringOptions, ScoringWarning, Term, score_rows
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import PathLike, write_text


@dataclass(frozen=True)
class ScoringModel:
    """Coefficients in the user's units, and the encoding of just the selected variables."""

    intercept: float
    coef: dict[str, float]  # in the order of the encoder's columns
    encoder: Encoder = field(repr=False)
    origin: dict[str, Any] = field(repr=False)  # how it was selected and fitted, for the record
    points: Scale | Points | None = field(default=None, repr=False)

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
    def terms(self) -> list[Term]:
        """Each column's name and coefficient, and how it is computed."""
        trees = [tree for recipe in self.encoder.recipes for tree in recipe.expressions]
        return list(map(Term, self.coef, self.coef.values(), trees))

    @property
    def card(self) -> Card | None:
        """The scorecard, if the model is one. Its points follow from the coefficients."""
        if not isinstance(self.points, Scale):
            return None
        return Card.of(self.points, self.intercept, self.coef, self.encoder)

    @property
    def _tally(self) -> Tally | None:
        if isinstance(points := self.points, Points):
            terms = [t._replace(coefficient=points.per_column[t.name]) for t in self.terms]
            return Tally(points.base, terms)
        if (card := self.card) is None:
            return None
        return Tally(card.base_points, card.terms, [max(v.points) for v in card.variables])

    def predict_proba(self, table: Any, *, offset: Any = None, **options: Any) -> Floats:
        """The event's probability for each row of a frame, an array or a file.

        `offset` is for a model whose offset was an array. `options` are `ScoringOptions`.
        """
        return _with_warning(self.score(table, offset=offset, **options)).probability

    def log_odds(self, table: Any, *, offset: Any = None, **options: Any) -> Floats:
        return _with_warning(self.score(table, offset=offset, **options)).log_odds

    def score(self, table: Any, *, offset: Any = None, **options: Any) -> Scores:
        """The probabilities with counts of the unusual values, and without a warning."""
        parsed = ScoringOptions.parse(options)
        terms = [*self.terms, Term("offset", 1.0, self.encoder.offset_of(offset))]
        names = columns_read(term.expression for term in terms)
        reader = self.encoder.reader(table, names, parsed.reading(), offset=offset)
        scores = score_rows(reader, self.intercept, terms, parsed)
        return with_points(scores, reader, tally) if (tally := self._tally) else scores

    def effect(self, column: str, values: Any = None) -> Effect:
        """The part of the log-odds that comes from this column alone, without interactions.

        `values` are by default an even grid over the column's range in training.
        """
        return effect_of(self.encoder, self.coef, column, values)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        from exactlogit.deploy.model_file import Parts, to_json

        parts = Parts(self.intercept, self.coef, self.encoder, self.origin, self.points)
        write_text(path, to_json(parts))

    def to_sql(
        self, table: str = "data", column: str = "probability", unseen: str = "blank"
    ) -> str:
        """A query for the table's rows, each with the event's probability in one more column."""
        from exactlogit.deploy.sql.query import scoring_query

        if unseen not in ("blank", "reference"):
            raise InputError(f"In a query, `unseen` is 'blank' or 'reference', not {unseen!r}.")
        return scoring_query(
            self.encoder,
            self.intercept,
            self.coef,
            tally=self._tally,
            event=event_phrase(self.encoder, self.event),
            table=table,
            column=column,
            admit_unseen=unseen == "reference",
        )


def load_model(path: PathLike) -> ScoringModel:
    """Read a file that `Result.save` or `--save` wrote."""
    from exactlogit.deploy.model_file import read_parts

    return ScoringModel(*read_parts(path))


def event_phrase(encoder: Encoder | None, event: object) -> str:
    """What a probability is of, as in "Status = 'Dead'"."""
    if encoder is None or (target := encoder.target_expression) == ("column", TARGET):
        return f"the target = {event!r}"
    return f"{written(target, bracketed=True)} = {event!r}"


def _with_warning(scores: Scores) -> Scores:
    if scores.warnings:
        warnings.warn(" ".join(scores.warnings), ScoringWarning, stacklevel=3)
    return scores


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
        bins=tuple(bins for bins in encoder.bins if bins.name in used),
    )
