"""The one way from a user's table to a Dataset."""

import ast
from functools import reduce
from typing import Any

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.cells import as_levels, settle, tidied
from exactlogit.data.column_reader import ColumnReader, Recipe
from exactlogit.data.dataset import Dataset
from exactlogit.data.design import Design, named_columns, plan
from exactlogit.data.encoder import Encoder, target_column
from exactlogit.data.frames import as_table, attach, require_aligned
from exactlogit.data.labels import choose_labels, is_a_guess, is_event
from exactlogit.data.options import DataOptions
from exactlogit.data.redundancy import redundancy_notes
from exactlogit.data.rows import gaps_in, handle_missing, weights_of, without_zero_weights
from exactlogit.data.table import OFFSET, TARGET, WEIGHTS, Table, require_unique
from exactlogit.data.terms import Learner
from exactlogit.errors import InputError, listed


def prepare(X: Any, y: Any = None, options: DataOptions | None = None) -> Dataset:
    """Read, check and encode a table.

    X is an array, a nested list, a pandas or polars frame, a sparse matrix or a file's path.
    y is an array of labels or the name of a column, or None if the formula names the target.
    """
    options = options or DataOptions()
    require_aligned(X=X, y=y, weights=options.weights, offset=options.offset)
    table = as_table(X, options)
    if not len(table):
        raise InputError("The table has no rows.")
    given = tuple(table.columns)
    marks = tuple(_respelled(table, mark) for mark in options.missing_marks)
    options = options.model_copy(update={"missing_marks": marks})
    table, target = _role(table, TARGET, y)
    table, weights = _role(table, WEIGHTS, options.weights)
    table, offset = _role(table, OFFSET, options.offset)
    design = plan(table, target, weights, offset, options)
    inputs = tuple(name for name in given if name not in design.target.sources())
    table = _usable(table, design, weights, options)
    return _encode(table, design, weights_of(table, weights), inputs, options)


def _respelled(table: Table, mark: str) -> str:
    """One column's mark, under the name that the table gives the column."""
    name, _, text = mark.rpartition("=")
    return f"{table.find(name)}={text}" if name else text


def _role(table: Table, role: str, given: Any) -> tuple[Table, str | None]:
    """The column that plays a role, which joins the table if it came as an array."""
    if given is None:
        return table, None
    if isinstance(given, str):
        return table, table.find(given)
    return attach(table, role, given), role


def _usable(table: Table, design: Design, weights: str | None, options: DataOptions) -> Table:
    """The rows and columns that the design uses, with each feature as numbers or as levels."""
    categorical = _declared_categorical(table, design, options)
    features = design.feature_sources()
    essential = [*design.target.sources(), *design.offset_sources(), *filter(None, [weights])]
    table = tidied(table, features + essential, options.missing_marks)
    table = without_zero_weights(table, weights)
    observations = max(len(table), np.nansum(weights_of(table, weights)))
    table = _typed(table, features, categorical, observations)
    return handle_missing(table, options.missing, essential)


def _typed(table: Table, features: list[str], categorical: set[str], observations: float) -> Table:
    """One message names every column that is refused, so that one more run is enough."""
    columns, refusals = dict(table.columns), {}
    for name in features:
        try:
            declared = name in categorical
            columns[name] = (
                as_levels(columns[name]) if declared else settle(table, name, observations)
            )
        except InputError as error:
            refusals[name] = error
    if refusals:
        first, *others = refusals
        also = f" These cannot be used as they are either: {listed(others)}." if others else ""
        raise InputError(f"{refusals[first]}{also}")
    return table.with_columns(columns)


def _declared_categorical(table: Table, design: Design, options: DataOptions) -> set[str]:
    factors = [factor for term in design.terms for factor in term]
    wrapped = {
        name
        for factor in factors
        if isinstance(factor.syntax, ast.Call) and factor.name.startswith("C(")
        for name in factor.sources()
    }
    named = {*named_columns(table, options.categorical), *map(table.find, options.reference)}
    return named | wrapped.difference(factor.column for factor in factors)


def _encode(
    table: Table, design: Design, weights: Floats, inputs: tuple[str, ...], options: DataOptions
) -> Dataset:
    learner = Learner(table, weights, options)
    reader = learner.reader
    plain_target = design.target.column
    target = ("column", plain_target) if plain_target else learner.expression(design.target.syntax)
    event, non_event = choose_labels(*target_column(reader, target), options.event)
    offsets = [learner.expression(offset.syntax) for offset in design.offsets] or [0.0]
    offset = reduce(lambda left, right: ("+", left, right), offsets)
    variables, recipes = zip(*learner.variables(design.terms), strict=True)
    names = [name for variable in variables for name in variable.columns]
    require_unique(names)
    x = _matrix(reader, recipes)
    encoder = Encoder(
        recipes=recipes,
        numbers=tuple(reader.numbers.values()),
        categories=tuple(reader.categories.values()),
        target_expression=target,
        event=event,
        non_event=non_event,
        offset_expression=offset,
        missing_marks=options.missing_marks,
        inputs=inputs,
        decimal=options.decimal,
    )
    return Dataset(
        x=x,
        y=is_event(*target_column(reader, target), event, non_event),
        weights=weights,
        offset=np.array(reader.column("offset", offset), float),
        variables=variables,
        event_is_a_guess=options.event is None and is_a_guess(event, non_event),
        event=event,
        non_event=non_event,
        notes=(*table.notes, *redundancy_notes(x, names)),
        encoder=encoder,
        gaps=gaps_in(table, design.feature_sources()),
    )


def _matrix(reader: ColumnReader, recipes: tuple[Recipe, ...]) -> Floats:
    """A given array of numbers serves as it is, if the model's columns are just its columns."""
    given, columns = reader.table.matrix, reader.table.columns
    if given is not None:
        own = [f"x{j}" for j in range(given.shape[1])]
        same = [recipe.expressions for recipe in recipes] == [(("column", n),) for n in own]
        views = same and all(np.may_share_memory(given, np.asarray(columns[n])) for n in own)
        if views and not np.isnan(given.sum()):
            return given
    return reader.matrix(recipes)
