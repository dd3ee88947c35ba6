"""What the user asked to model, in terms of the table's columns, before any value is read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from exactlogit.data.options import DataOptions, split_names
from exactlogit.data.table import ARRAYS, Table
from exactlogit.errors import InputError, listed


@dataclass(frozen=True)
class Factor:
    """A column, or a formula's expression over columns. Its syntax is never executed."""

    name: str
    syntax: ast.expr  # each ast.Name in it is a column, or a function that is being called

    @classmethod
    def of_column(cls, name: str) -> Factor:
        return cls(name, ast.Name(name))

    @property
    def column(self) -> str | None:
        """The column that this factor is, if it is no more than that."""
        return self.syntax.id if isinstance(self.syntax, ast.Name) else None

    def sources(self) -> list[str]:
        return [node.id for node in column_nodes(self.syntax)]


Term = tuple[Factor, ...]  # a variable: one factor, or the product of several


@dataclass(frozen=True)
class Design:
    target: Factor
    terms: tuple[Term, ...]
    offsets: tuple[Factor, ...] = ()

    def feature_sources(self) -> list[str]:
        factors = (factor for term in self.terms for factor in term)
        return list(dict.fromkeys(name for factor in factors for name in factor.sources()))

    def offset_sources(self) -> list[str]:
        return [name for offset in self.offsets for name in offset.sources()]


def column_nodes(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name):
        yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.Call) and child is node.func):
            yield from column_nodes(child)


def plan(
    table: Table, target: str | None, weights: str | None, offset: str | None, options: DataOptions
) -> Design:
    candidates = _candidates(table, {target, weights, offset}, options)
    if options.formula:
        from exactlogit.data.formula import parse_formula

        design = parse_formula(options.formula, table, candidates, target)
    elif target is None:
        raise InputError("There is no target. Name its column, or give a formula like 'y ~ .'.")
    else:
        terms = tuple((Factor.of_column(name),) for name in candidates)
        design = Design(Factor.of_column(target), terms)
    if offset is not None:
        design = replace(design, offsets=(*design.offsets, Factor.of_column(offset)))
    if not design.terms:
        raise InputError("There is no column to select from, beside the target.")
    used = {*design.feature_sources(), *design.offset_sources()}
    if leaked := used.intersection(design.target.sources()):
        raise InputError(f"The target {listed(leaked)} cannot also be a feature or the offset.")
    return design


def named_columns(table: Table, texts: tuple[str, ...]) -> list[str]:
    return [table.find(name) for name in split_names(texts, table.columns)]


def _candidates(table: Table, taken: set[str | None], options: DataOptions) -> list[str]:
    picked = named_columns(table, options.columns) or table.columns
    left_out = {*taken, *named_columns(table, options.drop), *ARRAYS}
    return [name for name in dict.fromkeys(picked) if name not in left_out]
