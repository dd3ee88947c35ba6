"""Keeps a column from entering twice, as `age` would beside `poly(age, 2)`, which holds it.

A spline holds its column too, and counts as a polynomial here.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from exactlogit.data.encoding.expressions import Expression
from exactlogit.data.encoding.variables import Encoded, Recipe, Variable


def without_overlap(
    encoded: Sequence[Encoded], polynomials: Collection[str], named: Collection[str]
) -> list[Encoded]:
    """A polynomial replaces a variable that it holds, or else builds on one that may have to enter.

    That is one which an interaction requires, or which is among those `named` by rules.
    """
    needed = {*named, *(name for variable, _ in encoded for name in variable.requires)}
    by_first_column: dict[Expression, list[Recipe]] = defaultdict(list)
    for _, recipe in encoded:
        by_first_column[recipe.expressions[0]].append(recipe)

    def adjusted(variable: Variable, recipe: Recipe) -> Encoded:
        own = set(recipe.expressions)
        near = (other for tree in recipe.expressions for other in by_first_column[tree])
        held = [other for other in near if set(other.expressions) < own]
        bases = [other for other in held if other.name in needed]
        shared = {tree for other in bases for tree in other.expressions}
        pairs = zip(recipe.columns, recipe.expressions, strict=True)
        kept = {name: tree for name, tree in pairs if tree not in shared}
        if not kept:  # its bases hold all of it between them
            return replace(variable, replaces=tuple(other.name for other in held)), recipe
        variable = replace(
            variable,
            columns=tuple(kept),
            gap_columns=tuple(name for name in variable.gap_columns if name in kept),
            builds_on=tuple(other.name for other in bases),
            replaces=tuple(other.name for other in held if other.name not in needed),
        )
        return variable, Recipe(recipe.name, tuple(kept), tuple(kept.values()))

    return [adjusted(*pair) if pair[0].name in polynomials else pair for pair in encoded]
