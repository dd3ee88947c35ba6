"""From a design's terms to columns: levels, transformations and interactions."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.column_reader import ColumnReader, Recipe
from exactlogit.data.dataset import Variable
from exactlogit.data.design import Factor, Term
from exactlogit.data.expressions import OPERATIONS, Expression
from exactlogit.data.limits import check_size
from exactlogit.data.options import DataOptions
from exactlogit.data.sources import CategorySource, NumberSource, level_position
from exactlogit.data.table import Coded, Table
from exactlogit.errors import InputError

Column = tuple[str, Expression]

HIGHEST_DEGREE = 10
OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
FUNCTIONS = sorted(filter(str.isalnum, OPERATIONS.keys() - OPERATORS.values()))


@dataclass(frozen=True)
class Basis:
    """A factor's columns by name. A categorical has them all here, its reference first."""

    columns: list[Column]
    reference: str | None = None

    @property
    def categorical(self) -> bool:
        return self.reference is not None


class Learner:
    """Builds expressions from a design, and learns from each column the first time it is used."""

    def __init__(self, table: Table, weights: Floats, options: DataOptions) -> None:
        self.table = table
        self.weights = weights
        self.impute = options.missing == "impute"
        self.hierarchy = options.hierarchy
        self.references = {table.find(name): level for name, level in options.reference.items()}
        self.reader = ColumnReader(table, (), ())

    def variables(self, terms: Sequence[Term]) -> list[tuple[Variable, Recipe]]:
        unique = {frozenset(factor.name for factor in term): term for term in terms}
        longest = max(map(len, unique))
        shorter = {key: _name(term) for key, term in unique.items() if len(key) < longest}
        built, width = [], 0
        for term in unique.values():
            built.append(self._variable(term, shorter))
            width += len(built[-1][0].columns)
            check_size(len(self.table), width)
        return built

    def expression(self, node: ast.expr) -> Expression:
        """A formula's arithmetic as a tree. Whatever is not listed here is refused."""
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.Name(name):
                return self._number(name)
            case ast.UnaryOp(ast.USub(), operand):
                return ("-", 0.0, self.expression(operand))
            case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(str(level))]):
                return self._indicator(name, level)
            case ast.Compare(ast.Name(name), [ast.NotEq()], [ast.Constant(str(level))]):
                return ("-", 1.0, self._indicator(name, level))
            case ast.Call(ast.Name("missing"), [ast.Name(name)], []):
                return ("missing", name)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in OPERATORS
            ):
                return (OPERATORS[type(sign)], self.expression(left), self.expression(right))
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), arguments, []):
                return self._call(node, name, [self.expression(a) for a in arguments])
        raise _unsupported(node)

    def _call(self, node: ast.expr, function: str, operands: list[Expression]) -> Expression:
        match function, operands:
            case "I", [operand]:
                return operand
            case "center" | "scale", [operand]:
                values = self.reader.column(ast.unparse(node), operand)
                mean = float(np.average(values, weights=self.weights))
                if function == "center":
                    return ("-", operand, mean)
                squares = self.weights @ (values - mean) ** 2
                total = self.weights.sum()
                deviation = float(np.sqrt(squares / (total - 1 if total >= 2 else total)))
                return ("/", ("-", operand, mean), deviation or 1.0)
        if function in FUNCTIONS and len(operands) == OPERATIONS[function].nin:
            return (function, *operands)
        raise _unsupported(node)

    def _variable(self, term: Term, shorter: dict[frozenset[str], str]) -> tuple[Variable, Recipe]:
        """`shorter` names each term that could be part of another, by its factors."""
        key = frozenset(factor.name for factor in term)
        bases = [self._basis(factor) for factor in term]
        cells = self._cells(bases, [key - {factor.name} in shorter for factor in term])
        columns = tuple(":".join(name for name, _ in cell) for cell in cells)
        expressions = tuple(reduce(_times, (tree for _, tree in cell)) for cell in cells)
        lower = [name for other, name in shorter.items() if other < key] if len(key) > 1 else []
        variable = Variable(
            _name(term),
            columns,
            numeric=len(columns) == 1 and not any(basis.categorical for basis in bases),
            requires=tuple(lower) if self.hierarchy else (),
            reference=bases[0].reference if len(bases) == 1 else None,
            sources=tuple(dict.fromkeys(name for factor in term for name in factor.sources())),
        )
        return variable, Recipe(variable.name, columns, expressions)

    def _cells(self, bases: list[Basis], has_margin: list[bool]) -> list[tuple[Column, ...]]:
        """Every product of one column from each factor, less those that would be redundant."""
        # As in R, a factor gives up its reference only if the term without it stands in for that.
        parts = [
            (basis.categorical and margin and basis.columns[1:]) or basis.columns
            for basis, margin in zip(bases, has_margin, strict=True)
        ]
        check_size(len(self.table), prod(map(len, parts)))
        cells = list(product(*parts))
        adds_up_to_intercept = all(basis.categorical for basis in bases) and not any(has_margin)
        return cells[1:] if adds_up_to_intercept and len(cells) > 1 else cells

    def _basis(self, factor: Factor) -> Basis:
        match factor.syntax:
            case ast.Name(name) if isinstance(self.table.columns[name], Coded):
                return self._levels(factor, name)
            case ast.Call(ast.Name("C"), [ast.Name(name)], []):
                return self._levels(factor, name)
            case ast.Call(ast.Name("poly"), [argument, ast.Constant(int(degree))], []) if (
                1 <= degree <= HIGHEST_DEGREE
            ):
                base, powers = self.expression(argument), range(1, degree + 1)
                return Basis([(f"{factor.name}[{n}]", ("**", base, float(n))) for n in powers])
        return Basis([(factor.name, self.expression(factor.syntax))])

    def _levels(self, factor: Factor, name: str) -> Basis:
        levels = self._category(name).levels
        return Basis([(f"{factor.name}[{lv}]", ("is", name, lv)) for lv in levels], levels[0])

    def _indicator(self, name: str, level: str) -> Expression:
        levels = self._category(name).levels
        return ("is", name, levels[level_position(name, levels, level)])

    def _number(self, name: str) -> Expression:
        if name not in self.reader.numbers:
            source = NumberSource.learn(self.table, name, self.weights, self.impute)
            self.reader.numbers[name] = source
        return ("column", name)

    def _category(self, name: str) -> CategorySource:
        if name not in self.reader.categories:
            self.reader.categories[name] = CategorySource.learn(
                self.table, name, self.weights, self.impute, self.references.get(name)
            )
        return self.reader.categories[name]


def _name(term: Term) -> str:
    return ":".join(factor.name for factor in term)


def _times(left: Expression, right: Expression) -> Expression:
    return ("*", left, right)


def _unsupported(node: ast.expr) -> InputError:
    return InputError(
        f"A formula cannot compute {ast.unparse(node)!r}. It knows arithmetic and comparisons "
        f"inside I(...), C(x), poly(x, degree up to {HIGHEST_DEGREE}), center, scale, missing, "
        f"offset, {', '.join(FUNCTIONS)}. Add anything else to the table as a column."
    )
