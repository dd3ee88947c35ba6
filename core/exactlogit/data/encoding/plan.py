"""From the options to a specification: the target, the candidate terms and the offsets."""

from collections.abc import Collection
from dataclasses import replace
from typing import Protocol, runtime_checkable

from exactlogit.data.encoding.identifiers import numbers_rows
from exactlogit.data.encoding.specification import Factor, Specification, sources_of, term_name
from exactlogit.data.options import DataOptions, split_names
from exactlogit.data.reading.table import ARRAYS, Table
from exactlogit.errors import InputError, listed


@runtime_checkable
class HasRules(Protocol):
    """Options that state rules too. A variable that a rule names has to stay what it is."""

    def named_in_rules(self, known: Collection[str]) -> set[str]: ...


def plan(
    table: Table,
    target: str | None,
    weights: Collection[str | None],
    offset: str | None,
    options: DataOptions,
) -> Specification:
    candidates = _candidates(table, {target, *weights, offset}, options)
    if options.formula:
        from exactlogit.data.encoding.formula import parse_formula

        spec = parse_formula(options.formula, table, candidates, target)
    elif target is None:
        raise InputError("There is no target. Name its column, or give a formula like 'y ~ .'.")
    else:
        terms = tuple((Factor.of_column(name),) for name in candidates)
        spec = Specification(Factor.of_column(target), terms)
    if offset is not None:
        spec = replace(spec, offsets=(*spec.offsets, Factor.of_column(offset)))
    if not spec.terms:
        raise InputError("There is no column to select from, beside the target.")
    if leaked := set(spec.target.sources).intersection(sources_of([*spec.factors, *spec.offsets])):
        raise InputError(f"The target {listed(leaked)} cannot also be a feature or the offset.")
    return spec


def without_identifiers(
    table: Table, spec: Specification, options: DataOptions
) -> tuple[Table, Specification]:
    """Leave out the columns that only label the rows, unless the user asks for them."""
    features = sources_of(spec.factors)
    named = spec.written.union(options.columns, options.categorical, options.reference)
    unnamed = [name for name in features if name not in named]
    found = [name for name in unnamed if name in table.index or numbers_rows(table, name)]
    if found:
        ruled = named_in_rules(spec, options)
        found = [name for name in found if name not in ruled]
    if len(found) in (0, len(features)):  # to pass nothing else is to ask for them
        return table, spec
    terms = tuple(term for term in spec.terms if set(sources_of(term)).isdisjoint(found))
    note = (
        f"Left out for numbering the rows, as an ID does: {listed(found)}. To make such a column "
        "a candidate, name it in the option `columns` or in a formula."
    )
    return table.noting(note), replace(spec, terms=terms)


def named_in_rules(spec: Specification, options: DataOptions) -> set[str]:
    known = [term_name(term) for term in spec.terms]
    return options.named_in_rules(known) if isinstance(options, HasRules) else set()


def named_columns(table: Table, texts: tuple[str, ...]) -> list[str]:
    return [table.find(name) for name in split_names(texts, table.columns)]


def _candidates(table: Table, taken: set[str | None], options: DataOptions) -> list[str]:
    picked = options.columns or table.columns
    left_out = {*taken, *named_columns(table, options.drop), *ARRAYS}
    return [name for name in dict.fromkeys(picked) if name not in left_out]
