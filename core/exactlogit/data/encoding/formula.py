"""Formulas. Formulaic parses the operators; it sees no name, and evaluates nothing."""

import ast
import copy
import re
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from exactlogit.data.encoding.specification import (
    Factor,
    Specification,
    Term,
    column_nodes,
    sources_of,
    term_name,
)
from exactlogit.data.limits import MOST_COLUMNS
from exactlogit.data.reading.table import TARGET, Table, plain_text
from exactlogit.errors import InputError

INTERCEPT: Term = ()
MOST_PRODUCTS = 40 * MOST_COLUMNS  # of two terms, in one interaction; most may be duplicates

_TOKEN = re.compile(
    r"""`(?P<quoted>[^`]*)`
    | (?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?P<logic>[&|])
    | %in% | (?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\.)(?![\w.])  # an operator or a number
    | (?P<word>[\w.]++)(?!\s*(?:\(|=(?!=))) | [\w.]+  # a name, or else a function or its keyword
    """,
    re.VERBOSE,
)
_KEYWORDS = {"and", "or", "not", "in", "if", "else", "True", "False"}


def parse_formula(
    formula: str, table: Table, candidates: list[str], target: str | None
) -> Specification:
    """`candidates` are what a dot stands for, less the columns of the target and the offset."""
    try:
        return _Parser(table).parse(formula, candidates, target)
    except (FormulaicError, SyntaxError, RecursionError) as error:
        reason = getattr(error, "msg", None) or str(error).splitlines()[0]
        raise InputError(f"Cannot read the formula {formula!r}: {reason}") from None


class _Parser:
    """Names and quoted texts sit out the parse under aliases, so that they may hold anything."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.spelled: dict[str, str] = {}  # by alias
        self.factors: dict[str, Factor] = {}  # by their text with aliases
        self.dot: list[Term] = []

    def parse(self, formula: str, candidates: list[str], target: str | None) -> Specification:
        parser = DefaultFormulaParser(feature_flags={"twosided"})
        tree: Any = parser.get_ast(_TOKEN.sub(self._hidden, formula))
        *left, right = tree.args if _symbol(tree) == "~" else [tree]
        outcome = _target([term for side in left for term in self._terms(side)], target)
        # A first pass, in which the dot stands for nothing, finds the offsets.
        offsets = tuple(filter(None, map(_offset, self._terms(right))))
        taken = sources_of([outcome, *offsets])
        self.dot = [(Factor.of_column(name),) for name in candidates if name not in taken]
        terms = self._terms(right)
        if INTERCEPT not in terms:
            raise InputError(
                "The intercept is always fitted. Remove '- 1' or '0 +' from the formula."
            )
        features = tuple(term for term in terms if term and not _offset(term))
        written = frozenset(sources_of(self.factors.values()))
        return Specification(outcome, features, offsets, written)

    def _hidden(self, token: re.Match[str]) -> str:
        kind, word = token.lastgroup, token[0]
        if kind == "logic":  # Python's & would bind before a comparison, in a > 50 & b
            return " and " if word == "&" else " or "
        if kind is None or (word in _KEYWORDS and word not in self.table.columns):
            return word
        alias = f"_{len(self.spelled)}"
        self.spelled[alias] = ast.literal_eval(word) if kind == "text" else token[kind]
        return repr(alias) if kind == "text" else f" {alias} "

    def _terms(self, node: Any) -> list[Term]:
        """What a part of the formula stands for, each term once and in order."""
        match _symbol(node), getattr(node, "args", ()):
            case None, _:
                return [INTERCEPT if node.token == "1" else (self._factor(node.token),)]
            case ".", _:
                return self.dot
            case "**" | "^", [base, exponent]:
                terms = self._terms(base)
                return reduce(_products, [terms] * min(_whole(exponent), len(terms) or 1))
            case "+" | "-", _:
                return self._sum(node)
            case symbol, [left, right]:
                return _combined(symbol, self._terms(left), self._terms(right))
        raise SyntaxError("an operator is out of place.")

    def _sum(self, node: Any) -> list[Term]:
        """A loop, since a sum of a thousand columns is a tree of that depth."""
        steps = []
        while _symbol(node) in ("+", "-"):
            steps.append((_symbol(node), node.args[-1]))
            node = node.args[0] if len(node.args) == 2 else None
        terms: dict[frozenset[Factor], Term] = {}
        for sign, part in reversed(steps if node is None else [*steps, ("+", node)]):
            for term in self._terms(part):
                if sign == "+":
                    terms.setdefault(frozenset(term), term)
                elif terms.pop(frozenset(term), None) is None and self.dot:
                    _require_plain(term)
        return list(terms.values())

    def _factor(self, text: str) -> Factor:
        if text not in self.factors:
            syntax = _Restored(self.spelled).visit(ast.parse(text, mode="eval").body)
            written, syntax = ast.unparse(syntax), copy.deepcopy(syntax)
            for node in column_nodes(syntax):
                node.id = self.table.find(plain_text(node.id))
            factor = Factor(syntax.id if isinstance(syntax, ast.Name) else written, syntax)
            if not factor.sources:
                raise InputError(
                    f"{written!r} in the formula uses no column. Put backticks around a name "
                    "that looks like a number, and write I(2 * x) to scale."
                )
            self.factors[text] = factor
        return self.factors[text]


class _Restored(ast.NodeTransformer):
    """Puts back what the user wrote: names, texts, & and |."""

    def __init__(self, spelled: dict[str, str]) -> None:
        self.spelled = spelled

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(self.spelled.get(node.id, node.id))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Constant(self.spelled.get(node.value)) if isinstance(node.value, str) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        sign = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        return reduce(lambda a, b: ast.BinOp(a, sign, b), map(self.visit, node.values))


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if hasattr(node, "operator") else None


def _whole(exponent: Any) -> int:
    if _symbol(exponent) or not exponent.token.isdecimal() or not int(exponent.token):
        raise SyntaxError("the power after ** must be a positive whole number.")
    return int(exponent.token)


def _combined(symbol: str, left: list[Term], right: list[Term]) -> list[Term]:
    if symbol == ":":
        return _products(left, right)
    if symbol == "*":
        return _distinct(chain(left, right, _products(left, right)))
    outer, inner = (left, right) if symbol == "/" else (right, left)  # or else it is %in%
    return _distinct(chain(outer, _products([tuple(chain(*outer))], inner)))


def _products(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    if len(left) * len(right) > MOST_PRODUCTS:
        raise _too_many_terms()
    return _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Factor], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
        if len(found) > MOST_COLUMNS:
            raise _too_many_terms()
    return list(found.values())


def _too_many_terms() -> InputError:
    return InputError(
        f"The formula expands to too many terms: the limit is {MOST_COLUMNS:,} columns. "
        "Lower its power, or let fewer columns interact."
    )


def _require_plain(term: Term) -> None:
    """To subtract a column that was never there is harmless, but `- C(leak)` would keep `leak`."""
    if any(factor.column is None for factor in term):
        raise InputError(f"The formula subtracts {term_name(term)!r}, which is none of its terms.")


def _target(left: list[Term], target: str | None) -> Factor:
    factors = list(chain(*left))
    if not factors and target is not None:
        return Factor.of_column(target)
    if len(factors) != 1:
        raise InputError("The formula needs one target left of '~', as in 'y ~ a + b'.")
    if target is not None and target not in factors[0].sources:
        given = "y" if target == TARGET else repr(target)
        raise InputError(
            f"The formula's target is {factors[0].name!r}, but {given} was given as well. "
            "Leave out one of them."
        )
    return factors[0]


def _offset(term: Term) -> Factor | None:
    match term:
        case [Factor(name, ast.Call(ast.Name("offset"), [argument], []))]:
            return Factor(name, argument)
    return None
