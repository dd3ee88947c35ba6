"""Formulas. Formulaic expands the operators into terms; it is not asked to evaluate anything."""

import ast
import re
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from exactlogit.data.design import Design, Factor, column_nodes
from exactlogit.data.table import TARGET, Table
from exactlogit.errors import InputError

_QUOTED_NAME = re.compile(r"`([^`]*)`")


class _DottedNames(ast.NodeTransformer):
    """Python takes a name like R's Sepal.Length for an attribute."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        name = ast.unparse(node)
        return ast.Name(name) if name in self.table.columns else node


def parse_formula(formula: str, table: Table, candidates: list[str], target: str | None) -> Design:
    """`candidates` are what a dot stands for, less the columns of the target and the offset."""
    left, right = _sides(formula, candidates)
    outcome = _target(left, table, target)
    terms = [
        tuple(_factor(factor, table) for factor in term.factors) for term in right if term != "1"
    ]
    offsets = tuple(filter(None, map(_offset, terms)))
    taken = [name for factor in (outcome, *offsets) for name in factor.sources()]
    if not set(taken).isdisjoint(candidates):
        return parse_formula(formula, table, [c for c in candidates if c not in taken], target)
    if "1" not in list(right):
        raise InputError("The intercept is always fitted. Remove '- 1' or '0 +' from the formula.")
    return Design(outcome, tuple(term for term in terms if not _offset(term)), offsets)


def _sides(formula: str, candidates: list[str]) -> tuple[Any, Any]:
    context = {"__formulaic_variables_available__": candidates}
    try:
        parts = DefaultFormulaParser(feature_flags={"twosided"}).get_terms(formula, context=context)
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read the formula {formula!r}: {reason}") from None
    return (parts.lhs, parts.rhs) if hasattr(parts, "lhs") else ((), parts.root)


def _target(left: Any, table: Table, target: str | None) -> Factor:
    factors = [_factor(factor, table) for term in left for factor in term.factors]
    if not factors and target is not None:
        return Factor.of_column(target)
    if len(factors) != 1:
        raise InputError("The formula needs one target left of '~', as in 'y ~ a + b'.")
    if target is not None and target not in factors[0].sources():
        given = "y" if target == TARGET else repr(target)
        raise InputError(
            f"The formula's target is {factors[0].name!r}, but {given} was given as well. "
            "Leave out one of them."
        )
    return factors[0]


def _factor(parsed: Any, table: Table) -> Factor:
    if parsed.eval_method.value == "lookup":
        return Factor.of_column(table.find(parsed.expr))
    # Python cannot parse a name in backticks, so each one sits out the parse under an alias.
    aliases = {f"_quoted_{j}": name for j, name in enumerate(_QUOTED_NAME.findall(parsed.expr))}
    unused = iter(aliases)
    syntax = ast.parse(_QUOTED_NAME.sub(lambda _: next(unused), parsed.expr), mode="eval").body
    syntax = _DottedNames(table).visit(syntax)
    for node in column_nodes(syntax):
        node.id = table.find(aliases.get(node.id, node.id))
    factor = Factor(parsed.expr.replace("`", ""), syntax)
    if not factor.sources():
        raise InputError(f"{parsed.expr!r} in the formula uses no column. Write I(2 * x) to scale.")
    return factor


def _offset(term: tuple[Factor, ...]) -> Factor | None:
    match term:
        case [Factor(name, ast.Call(ast.Name("offset"), [argument], []))]:
            return Factor(name, argument)
    return None
