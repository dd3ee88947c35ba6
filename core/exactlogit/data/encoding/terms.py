"""From a specification's terms to columns: levels, transformations and interactions."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from math import prod

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.expressions import OPERATIONS, Expression, leaves
from exactlogit.data.encoding.sources import CategorySource, NumberSource, level_position
from exactlogit.data.encoding.specification import Factor, Term, sources_of, term_name
from exactlogit.data.encoding.splines import place_knots, spline_columns
from exactlogit.data.encoding.variables import Encoded, Recipe, Variable
from exactlogit.data.limits import check_size
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.table import Coded, Table, is_missing
from exactlogit.errors import InputError

Column = tuple[str, Expression]
Terms = dict[frozenset[Factor], tuple[int, str]]  # by its factors, each term's position and name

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
    gap_columns: tuple[Column, ...] = ()  # those of the columns that mark missing values

    @property
    def categorical(self) -> bool:
        return self.reference is not None


class TermEncoder:
    """Turns terms into expressions, and learns from each column the first time it is used."""

    def __init__(self, table: Table, weights: Floats, options: DataOptions) -> None:
        self.table = table
        self.weights = weights
        self.missing = options.missing
        self.hierarchy = options.hierarchy
        self.references = options.reference
        self.reader = ColumnReader(table, (), ())
        self.notes: list[str] = []
        self._bases: dict[Factor, Basis] = {}

    def variables(self, terms: Sequence[Term]) -> list[Encoded]:
        known = {frozenset(term): (j, term_name(term)) for j, term in enumerate(terms)}
        built, width = [], 0
        for term in terms:
            built.append(self._variable(term, known))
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
            case ast.Compare(ast.Constant(str()) as level, [sign], [ast.Name() as column]):
                return self.expression(ast.Compare(column, [sign], [level]))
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

    def _variable(self, term: Term, known: Terms) -> Encoded:
        key = frozenset(term)
        for factor in term:
            if factor not in self._bases:
                self._bases[factor] = self._with_gaps(factor, self._basis(factor))
        bases = [self._bases[factor] for factor in term]
        cells = self._cells(bases, [key - {factor} in known for factor in term])
        columns = tuple(":".join(name for name, _ in cell) for cell in cells)
        expressions = tuple(reduce(_times, (tree for _, tree in cell)) for cell in cells)
        gaps = {column for basis in bases for column in basis.gap_columns}
        gap_columns = tuple(n for n, cell in zip(columns, cells, strict=True) if gaps & set(cell))
        variable = Variable(
            term_name(term),
            columns,
            numeric=len(columns) - len(gap_columns) == 1
            and not any(basis.categorical for basis in bases),
            requires=_lower_terms(term, known) if self.hierarchy else (),
            reference=bases[0].reference if len(bases) == 1 else None,
            sources=tuple(sources_of(term)),
            gap_columns=gap_columns,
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
                return Basis([(f"{factor.name}[{n}]", _power(base, n)) for n in powers])
            case ast.Call(ast.Name("spline"), [argument, ast.Constant(int(df))], []) | ast.Call(
                ast.Name("spline"), [argument], [ast.keyword("df", ast.Constant(int(df)))]
            ) if 2 <= df <= HIGHEST_DEGREE:
                return self._spline(factor, self.expression(argument), df)
        return Basis([(factor.name, self.expression(factor.syntax))])

    def _spline(self, factor: Factor, x: Expression, df: int) -> Basis:
        """Values that were filled in would pile the knots up at the median, so they have no say."""
        values, known = self.reader.column(factor.name, x), np.ones(len(self.table), bool)
        for name in factor.sources:
            known &= ~is_missing(self.table.columns[name])
        knots = place_knots(values[known], self.weights[known], df + 1)
        shown = ", ".join(f"{knot:g}" for knot in knots)
        shape = f"its knots at {shown}" if len(knots) > 2 else "no knots, and is a straight line"
        why = "" if len(knots) > df else " Its column has too few distinct values for more."
        self.notes.append(f"{factor.name!r} has {shape}.{why}")
        columns = enumerate(spline_columns(x, knots), 1)
        return Basis([(f"{factor.name}[{n}]", tree) for n, tree in columns])

    def _with_gaps(self, factor: Factor, basis: Basis) -> Basis:
        """With an indicator for each column that it reads and that has gaps, if that is asked."""
        if self.missing != "indicator" or basis.categorical:
            return basis
        read = (leaf for _, tree in basis.columns for leaf in leaves(tree))
        numbers = dict.fromkeys(leaf[1] for leaf in read if leaf[0] == "column")
        names = [name for name in numbers if self.reader.numbers[name].had_gaps]
        gaps = tuple(
            (f"{factor.name}[{f'{name} ' * (len(numbers) > 1)}missing]", ("missing", name))
            for name in names
        )
        return Basis([*basis.columns, *gaps], gap_columns=gaps)

    def _levels(self, factor: Factor, name: str) -> Basis:
        levels = self._category(name).levels
        return Basis([(f"{factor.name}[{lv}]", ("is", name, lv)) for lv in levels], levels[0])

    def _indicator(self, name: str, level: str) -> Expression:
        levels = self._category(name).levels
        return ("is", name, levels[level_position(name, levels, level)])

    def _number(self, name: str) -> Expression:
        if name not in self.reader.numbers:
            source = NumberSource.learn(self.table, name, self.weights, self.missing)
            self.reader.numbers[name] = source
        return ("column", name)

    def _category(self, name: str) -> CategorySource:
        if name not in self.reader.categories:
            self.reader.categories[name] = CategorySource.learn(
                self.table, name, self.weights, self.missing, self.references.get(name)
            )
        return self.reader.categories[name]


def _lower_terms(term: Term, known: Terms) -> tuple[str, ...]:
    """Those of a term's main effects and lower interactions that the model has, in its order."""
    if 2 ** len(term) < len(known):
        parts = [frozenset(part) for n in range(1, len(term)) for part in combinations(term, n)]
    else:
        parts = [other for other in known if other < frozenset(term)]
    return tuple(name for _, name in sorted(known[part] for part in parts if part in known))


def _power(base: Expression, degree: int) -> Expression:
    return base if degree == 1 else ("**", base, float(degree))


def _times(left: Expression, right: Expression) -> Expression:
    return ("*", left, right)


def _unsupported(node: ast.expr) -> InputError:
    return InputError(
        f"A formula cannot compute {ast.unparse(node)!r}. It knows arithmetic and comparisons "
        f"inside I(...), C(x), poly(x, degree up to {HIGHEST_DEGREE}), spline(x, df from 2 to "
        f"{HIGHEST_DEGREE}), center, scale, missing, offset, {', '.join(FUNCTIONS)}. "
        "Add anything else to the table as a column."
    )
