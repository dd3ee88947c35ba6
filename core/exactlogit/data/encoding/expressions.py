"""How a column of the model is computed from a row, as a tree of plain data.

A tree is a number, ("column", name), ("is", name, level), ("missing", name), ("bins", name, and
a value for each bin), or an operation and its operands, such as ("log", ("column", "income")). It
is JSON as it stands, it maps to SQL node by node, and evaluating it can do nothing but arithmetic.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

Expression = Any  # float | tuple[str, ...operands]

OPERATIONS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "abs": np.abs,
    "ceil": np.ceil,
    "cos": np.cos,
    "exp": np.exp,
    "floor": np.floor,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "sin": np.sin,
    "sqrt": np.sqrt,
}
LEAVES = ("column", "is", "missing", "bins")


def evaluate(expression: Expression, read_leaf: Callable[..., Any]) -> Any:
    """The value per row. It is NaN wherever any step is undefined, as the log of -1 is."""
    if not isinstance(expression, tuple):
        return expression
    operation, *operands = expression
    if operation in LEAVES:
        return read_leaf(*expression)
    values = [evaluate(operand, read_leaf) for operand in operands]
    with np.errstate(all="ignore"):
        result = OPERATIONS[operation](*values)
        return np.where(sum(map(np.isnan, values)), np.nan, result)


def leaves(expression: Expression) -> Iterator[tuple[str, ...]]:
    if isinstance(expression, tuple):
        if expression[0] in LEAVES:
            yield expression
        else:
            for operand in expression[1:]:
                yield from leaves(operand)


def columns_read(expressions: Iterable[Expression]) -> list[str]:
    return list(dict.fromkeys(leaf[1] for tree in expressions for leaf in leaves(tree)))


def written(expression: Expression, bracketed: bool = False) -> str:
    """The tree for a person to read. An operand is `bracketed`, unless it is a call or a name."""
    match expression:
        case ("column", name):
            return name
        case ("is", name, level):
            text = f"{name} = {level!r}"
        case ("-", 1, ("is", name, level)):
            text = f"{name} != {level!r}"
        case (sign, left, right) if sign not in ("minimum", "maximum", "bins"):
            text = f"{written(left, True)} {sign} {written(right, True)}"
        case (function, *operands):
            return f"{function}({', '.join(map(written, operands))})"
        case _:
            return expression if isinstance(expression, str) else f"{expression:.15g}"
    return f"({text})" if bracketed else text


def from_json(tree: Any) -> Expression:
    """Check a saved tree, and make it immutable."""
    match tree:
        case int() | float():
            return float(tree)
        case ["column" | "missing", str()] | ["is", str(), str()]:
            return tuple(tree)
        case ["bins", str(name), *values]:
            return ("bins", name, *map(float, values))
        case [str(name), *operands] if name in OPERATIONS and len(operands) == OPERATIONS[name].nin:
            return (name, *map(from_json, operands))
    raise ValueError(f"{tree!r:.60} is not an expression")
