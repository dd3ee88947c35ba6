"""What the user asked to model, in terms of the table's columns, before any value is read."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True, eq=False)
class Factor:
    """A column, or a formula's expression over columns. Its syntax is never executed.

    Two factors are equal if they compute the same, however the user spelled their columns.
    """

    name: str
    syntax: ast.expr  # each ast.Name in it is a column, or a function that is being called

    @classmethod
    def of_column(cls, name: str) -> Factor:
        return cls(name, ast.Name(name))

    @property
    def column(self) -> str | None:
        """The column that this factor is, if it is no more than that."""
        return self.syntax.id if isinstance(self.syntax, ast.Name) else None

    @property
    def function(self) -> str | None:
        """The outermost function, such as "C" or "poly"."""
        match self.syntax:
            case ast.Call(ast.Name(name)):
                return name
        return None

    @cached_property
    def sources(self) -> list[str]:
        return [node.id for node in column_nodes(self.syntax)]

    @cached_property
    def _key(self) -> str:
        return ast.dump(self.syntax) if self.column is None else repr(self.column)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Factor) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


Term = tuple[Factor, ...]  # a variable: one factor, or the product of several


@dataclass(frozen=True)
class Specification:
    target: Factor
    terms: tuple[Term, ...]
    offsets: tuple[Factor, ...] = ()
    written: frozenset[str] = frozenset()  # the columns that a formula names, rather than a dot

    @cached_property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))


def term_name(term: Term) -> str:
    return ":".join(factor.name for factor in term)


def sources_of(factors: Iterable[Factor]) -> list[str]:
    return list(dict.fromkeys(name for factor in factors for name in factor.sources))


def column_nodes(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name):
        yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.Call) and child is node.func):
            yield from column_nodes(child)
