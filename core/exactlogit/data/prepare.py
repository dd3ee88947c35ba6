"""The one way from a user's table to a Dataset."""

from dataclasses import replace
from functools import reduce
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.binning.coding import binned, binning_notes
from exactlogit.data.binning.learning import as_rows
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.encoder import Encoder, target_column
from exactlogit.data.encoding.labels import choose_labels, is_a_guess, is_event
from exactlogit.data.encoding.outliers import find_outliers, outlier_notes
from exactlogit.data.encoding.plan import named_columns, named_in_rules, plan, without_identifiers
from exactlogit.data.encoding.polynomials import without_overlap
from exactlogit.data.encoding.redundancy import redundancy_notes
from exactlogit.data.encoding.refusals import require_settled
from exactlogit.data.encoding.rows import (
    gaps_in,
    handle_missing,
    require_half_complete,
    row_weights,
    weights_of,
    without_zero_weights,
)
from exactlogit.data.encoding.sampling import calibrated, rate_offset
from exactlogit.data.encoding.sources import merged_levels
from exactlogit.data.encoding.specification import Specification, sources_of, term_name
from exactlogit.data.encoding.terms import TermEncoder
from exactlogit.data.encoding.variables import Encoded, Recipe, Variable
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.cells import as_levels, settle, tidied
from exactlogit.data.reading.frames import as_table, attach, require_aligned
from exactlogit.data.reading.marks import unmatched_marks
from exactlogit.data.reading.table import (
    OFFSET,
    SAMPLING,
    TARGET,
    WEIGHTS,
    Coded,
    Table,
    require_unique,
)
from exactlogit.errors import InputError, listed
from exactlogit.runtime.memory import memory_errors_explained


@memory_errors_explained()
def prepare(X: Any, y: Any = None, options: DataOptions | None = None) -> Dataset:
    """Read, check and encode a table.

    X is an array, a nested list, a pandas or polars frame, a sparse matrix or a file's path.
    y is an array of labels or the name of a column, or None if the formula names the target.
    """
    options = options or DataOptions()
    roles = {name: getattr(options, name) for name in ("weights", "sampling_weights", "offset")}
    require_aligned(X=X, y=y, **roles)
    table = as_table(X, options)
    if not len(table):
        raise InputError("The table has no rows.")
    given = tuple(table.columns)
    options = _with_table_spelling(table, options)
    table, target = _role(table, TARGET, y)
    table, counts = _role(table, WEIGHTS, options.weights)
    table, sampling = _role(table, SAMPLING, options.sampling_weights)
    table, offset = _role(table, OFFSET, options.offset)
    spec = plan(table, target, [counts, sampling], offset, options)
    table, spec = _usable(table, spec, counts, sampling, options)
    # A file's row labels are not among the columns that an array of the same rows would have.
    labels = set(table.index).difference(table.columns) if isinstance(X, str | PathLike) else ()
    inputs = tuple(name for name in given if name not in spec.target.sources and name not in labels)
    weights, shares = row_weights(table, counts, sampling)
    dataset = _encode(table, spec, weights, shares, inputs, options)
    return _as_sampled(dataset, shares, options.event_rate)


def _with_table_spelling(table: Table, options: DataOptions) -> DataOptions:
    """The options, with each column that they name spelled as the table does."""
    names = {
        "columns": tuple(named_columns(table, options.columns)),
        "categorical": tuple(named_columns(table, options.categorical)),
        "reference": {table.find(name): level for name, level in options.reference.items()},
        "missing_marks": tuple(_respelled(table, mark) for mark in options.missing_marks),
        **options.with_bins_of(table.find),
    }
    return options.model_copy(update=names)


def _respelled(table: Table, mark: str) -> str:
    """One column's mark, under the name that the table gives the column."""
    name, _, text = mark.rpartition("=")
    return f"{table.find(name)}={text}" if name else text


def _role(table: Table, role: str, given: Any) -> tuple[Table, str | None]:
    """The column that plays a role, which joins the table if it came as an array."""
    if given is None:
        return table, None
    if isinstance(given, str | Integral):
        return table, table.find(given)
    return attach(table, role, given), role


def _usable(
    table: Table,
    spec: Specification,
    counts: str | None,
    sampling: str | None,
    options: DataOptions,
) -> tuple[Table, Specification]:
    """The rows and columns that are used, with each feature as numbers or as levels."""
    essential = [*sources_of([spec.target, *spec.offsets]), *filter(None, [counts, sampling])]
    names, marks = sources_of(spec.factors) + essential, options.missing_marks
    table = tidied(table, names, marks).noting(*unmatched_marks(table, names, marks))
    table, spec = without_identifiers(table, spec, options)
    used = sources_of(spec.factors) + essential
    table = table.with_columns({name: table.columns[name] for name in used})
    weighted = without_zero_weights(table, counts, sampling)
    observations = max(len(weighted), np.nansum(weights_of(weighted, counts)))
    weighted = _typed(weighted, spec, options, observations)
    if options.missing == "drop":
        require_half_complete(weighted, table)
    return handle_missing(weighted, options.missing, essential), spec


def _typed(table: Table, spec: Specification, options: DataOptions, observations: float) -> Table:
    """Each feature as numbers or as levels, or one refusal of all that is to be settled."""
    columns, refusals = dict(table.columns), {}
    read = sources_of([spec.target, *spec.factors])
    for name in {*options.categorical, *options.reference}.intersection(read):
        levels = as_levels(columns[name])
        columns[name] = replace(levels, declared=levels.declared or name in options.categorical)
    for name in sources_of(factor for factor in spec.factors if factor.function != "C"):
        try:
            if name not in options.categorical and name not in options.reference:
                columns[name] = settle(table, name, observations)
                if isinstance(columns[name], Coded):
                    merged_levels(table, name)  # it may refuse the column too
        except InputError as error:
            refusals[name] = error
    table = table.with_columns(columns)
    require_settled(table, spec, refusals, options)
    return table


def _encode(
    table: Table,
    spec: Specification,
    weights: Floats,
    sampling: Floats | None,
    inputs: tuple[str, ...],
    options: DataOptions,
) -> Dataset:
    terms = TermEncoder(table, weights, options)
    reader = terms.reader
    plain_target = spec.target.column
    target = ("column", plain_target) if plain_target else terms.expression(spec.target.syntax)
    event, non_event = choose_labels(*target_column(reader, target), options.event)
    has_codes = bool(plain_target and table.about(plain_target).codes)
    offsets = [terms.expression(offset.syntax) for offset in spec.offsets] or [0.0]
    offset = reduce(lambda left, right: ("+", left, right), offsets)
    y = is_event(*target_column(reader, target), event, non_event)
    encoded = _variables(terms, spec, options)
    if options.binning:
        rows = as_rows(weights, sampling, y)
        encoded = list(binned(encoded, spec.terms, reader, y, rows, options))
    variables, recipes = zip(*encoded, strict=True)
    names = [name for variable in variables for name in variable.columns]
    require_unique(names)
    require_unique(variable.name for variable in variables)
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
        bins=tuple(reader.bins.values()),
    )
    with_codes = {bins.name for bins in encoder.bins if bins.special}
    outliers = find_outliers(table, (name for name in reader.numbers if name not in with_codes))
    return Dataset(
        x=x,
        y=y,
        weights=weights,
        offset=np.array(reader.column("offset", offset), float),
        variables=variables,
        event_is_a_guess=options.event is None and not has_codes and is_a_guess(event, non_event),
        event=event,
        non_event=non_event,
        notes=(
            *table.notes,
            *terms.notes,
            *_merge_notes(reader),
            *outlier_notes(outliers),
            *(
                binning_notes(reader)
                if options.binning
                else redundancy_notes(*_unreplaced(x, variables))
            ),
        ),
        encoder=encoder,
        gaps=gaps_in(table, sources_of(spec.factors)),
        codes={found.column: found.codes for found in outliers if found.codes},
    )


def _as_sampled(data: Dataset, sampling: Floats | None, event_rate: float | None) -> Dataset:
    """The dataset with what the user knows of how its rows were drawn."""
    if sampling is not None:
        counts = data.weights / sampling
        sampling = calibrated(sampling, counts, data.y)
        data = replace(data, weights=counts * sampling, sampling=sampling)
    if event_rate is None:
        return data
    shift = rate_offset(data.y, data.weights, event_rate)
    note = (
        f"The intercept is moved by {-shift:+.4f}, for a population whose event rate is "
        f"{event_rate:g}. The measures of fit are those of the table's own rate."
    )
    corrected = replace(data, offset=data.offset + shift, rate_offset=shift, event_rate=event_rate)
    return replace(corrected, notes=(*data.notes, note))


def _variables(terms: TermEncoder, spec: Specification, options: DataOptions) -> list[Encoded]:
    encoded = terms.variables(spec.terms)
    curved = ("poly", "spline")
    polynomials = {term_name(t) for t in spec.terms if any(f.function in curved for f in t)}
    if not polynomials:
        return encoded
    return without_overlap(encoded, polynomials, named_in_rules(spec, options))


def _unreplaced(x: Floats, variables: tuple[Variable, ...]) -> tuple[Floats, list[str]]:
    """The columns and their names, less those that a polynomial or a spline repeats on purpose."""
    replaced = {name for variable in variables for name in variable.replaces}
    kept = {name: v.name not in replaced for v in variables for name in v.columns}
    return x[:, list(kept.values())] if replaced else x, [name for name in kept if kept[name]]


def _merge_notes(reader: ColumnReader) -> list[str]:
    merged = [
        name
        for name, source in reader.categories.items()
        if not set(as_levels(reader.table.columns[name]).values) <= set(source.levels)
    ]
    note = f"Levels that differ only in letter case or in spaces were merged in {listed(merged)}."
    return [note] if merged else []


def _matrix(reader: ColumnReader, recipes: tuple[Recipe, ...]) -> Floats:
    """A given array of numbers serves as it is, if the model's columns are just its columns."""
    given, columns = reader.table.matrix, reader.table.columns
    if given is not None:
        own = [f"x{j}" for j in range(given.shape[1])]
        same = [recipe.expressions for recipe in recipes] == [(("column", n),) for n in own]
        views = same and all(np.may_share_memory(given, np.asarray(columns[n])) for n in own)
        if views and not np.isnan(given.max()):
            return given
    return reader.matrix(recipes)
