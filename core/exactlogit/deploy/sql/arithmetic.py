"""Expressions in SQL, with the values that NumPy gives: infinities too, and NULL for NaN.

PostgreSQL and DuckDB stop a query at log(0), and PostgreSQL at any overflow or underflow, so each
operation tests its operands first. A step may be infinite, as in minimum(debt / income, 10).
"""

import math
from collections import defaultdict
from collections.abc import Callable

from exactlogit.data.encoding.expressions import LEAVES, Expression, evaluate, leaves
from exactlogit.deploy.sql.syntax import number

OVERFLOW, UNDERFLOW = "709.782712893", "-745"  # the logarithms of the ends of double precision


def _defined(value: str) -> str:
    """In PostgreSQL and DuckDB, NaN equals itself and exceeds every number."""
    return f"NULLIF({value}, inf - inf)"


def _sum(sign: str) -> str:
    half = f"({{0}} / 2 {sign} {{1}} / 2)"
    return _defined(
        f"CASE WHEN ABS({{0}}) < 2 OR ABS({{1}}) < 2 THEN {{0}} {sign} {{1}} "
        f"WHEN ABS({half}) > 8.988465674311579e307 THEN {half} * inf ELSE {{0}} {sign} {{1}} END"
    )


def _product(sign: str, at_zero: str) -> str:
    log = "-" if sign == "*" else "+"
    return _defined(
        f"CASE WHEN {{1}} = 0 THEN {at_zero} WHEN {{0}} = 0 THEN {{0}} {sign} {{1}} "
        f"WHEN LN(ABS({{0}})) > {OVERFLOW} {log} LN(ABS({{1}})) "
        "THEN SIGN({0}) * SIGN({1}) * inf "
        f"WHEN LN(ABS({{0}})) < {UNDERFLOW} {log} LN(ABS({{1}})) THEN 0 "
        f"ELSE {{0}} {sign} {{1}} END"
    )


def _logarithm(base: float) -> str:
    """A power of the base has a whole logarithm, which floor and ceil must not miss."""
    log = f"(LN({{0}}) / {number(math.log(base))})"
    return (
        "CASE WHEN {0} = 0 THEN -inf WHEN {0} < 0 THEN NULL "
        f"WHEN ABS({log} - ROUND({log})) < 3e-16 * ABS({log}) THEN ROUND({log}) ELSE {log} END"
    )


_POWER = (
    "CASE WHEN {0} = 0 THEN CASE SIGN({1}) WHEN 1 THEN 0 WHEN 0 THEN 1 WHEN -1 THEN inf END "
    "WHEN {0} IS NULL OR {1} IS NULL OR {0} < 0 AND {1} <> FLOOR({1}) THEN NULL "
    "WHEN ABS({1}) < 1e-300 OR ABS({0}) = 1 THEN POWER({0}, {1}) "
    f"WHEN SIGN({{1}}) * LN(ABS({{0}})) > {OVERFLOW} / ABS({{1}}) "
    "THEN POWER(SIGN({0}), {1}) * inf "
    f"WHEN SIGN({{1}}) * LN(ABS({{0}})) < {UNDERFLOW} / ABS({{1}}) THEN 0 "
    "ELSE POWER({0}, {1}) END"
)
_LOG1P = (
    "CASE WHEN 1 + {0} = 1 THEN {0} WHEN {0} > 1 THEN LN(1 + {0}) "
    "WHEN {0} > -1 THEN LN(1 + {0}) * ({0} / (1 + {0} - 1)) WHEN {0} = -1 THEN -inf END"
)
_COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}

# Each of these is NULL if an operand is.
TEMPLATES = {
    **{name: f"CAST({{0}} {sign} {{1}} AS INTEGER)" for name, sign in _COMPARISONS.items()},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "ceil", "floor")},
    "+": _sum("+"),
    "-": _sum("-"),
    "*": _product("*", at_zero="{0} * {1}"),
    "/": _product("/", at_zero="{0} * inf * ATAN2({1}, -1)"),  # ATAN2 tells -0 from 0
    "**": _POWER,
    "and": "CAST({0} <> 0 AS INTEGER) * CAST({1} <> 0 AS INTEGER)",
    "or": "SIGN(CAST({0} <> 0 AS INTEGER) + CAST({1} <> 0 AS INTEGER))",
    "cos": "CASE WHEN ABS({0}) < inf THEN COS({0}) END",
    "sin": "CASE WHEN ABS({0}) < inf THEN SIN({0}) END",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    "exp": f"CASE WHEN {{0}} > {OVERFLOW} THEN inf WHEN {{0}} < {UNDERFLOW} THEN 0 "
    "ELSE EXP({0}) END",
    "log": "CASE WHEN {0} > 0 THEN LN({0}) WHEN {0} = 0 THEN -inf END",
    "log1p": _LOG1P,
    "log2": _logarithm(2),
    "log10": _logarithm(10),
    "maximum": "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END",
    "minimum": "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END",
}


class Arithmetic:
    """Names each operation's result, since a template mentions its operands many times."""

    def __init__(self, leaf: Callable[[Expression], str]) -> None:
        self.leaf = leaf
        self.names: dict[Expression, str] = {}
        self.columns: dict[int, list[str]] = defaultdict(list)  # by the step that computes them

    def value(self, tree: Expression) -> str:
        """The tree's value, in a form that is short enough to repeat."""
        if not any(leaves(tree)):
            return number(evaluate(tree, self.leaf))
        operation, *operands = tree
        if operation in LEAVES:
            return self.leaf(tree)
        values = [self.value(operand) for operand in operands]
        # These cannot overflow, and an interaction may have more cells than a step has room for.
        if is_indicator(tree):
            return " * ".join(values)
        if operation == "*" and any(map(is_indicator, operands)):
            return _defined(" * ".join(values))
        if tree not in self.names:
            name = self.names[tree] = f"v{len(self.names) + 1}"
            result = TEMPLATES[operation].format(*values)
            self.columns[_height(tree)].append(f"CAST({result} AS DOUBLE PRECISION) AS {name}")
        return self.names[tree]


def is_indicator(tree: Expression) -> bool:
    """Whether it is a level's 0 or 1, or a product of those."""
    match tree:
        case ("*", left, right):
            return is_indicator(left) and is_indicator(right)
    return isinstance(tree, tuple) and tree[0] == "is"


def _height(tree: Expression) -> int:
    is_operation = isinstance(tree, tuple) and tree[0] not in LEAVES
    return 1 + max(map(_height, tree[1:])) if is_operation else 0
