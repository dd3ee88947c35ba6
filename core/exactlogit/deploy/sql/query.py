"""The query: a table's rows, each with its probability, or NULL where `predict` refuses."""

import sys
from collections.abc import Iterator, Mapping

from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.encoding.expressions import Expression, columns_read, leaves
from exactlogit.data.encoding.sources import CategorySource, NumberSource
from exactlogit.data.reading.table import OFFSET
from exactlogit.deploy.points import Tally
from exactlogit.deploy.scoring import FEWEST_IN_BATCH, LARGEST_TERM
from exactlogit.deploy.sql.arithmetic import Arithmetic, is_indicator
from exactlogit.deploy.sql.cells import with_stored_numbers
from exactlogit.deploy.sql.inputs import DOUBTS, INPUTS, Inputs
from exactlogit.deploy.sql.syntax import case, identifier, number, step, text, total
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import printable

QUERY = """\
-- The probability that {event}. It is NULL for a row that the model cannot score.
-- The step _cells lists the columns read, _inputs fills them in, and _score is the model.
{doubts}SELECT t.*, {columns}
FROM {table} AS t;
"""
PROBABILITY = "1 / (1 + EXP(CASE WHEN ABS(z) > 700 THEN -700 * SIGN(z) ELSE -z END))"
POINTS = "points"


def scoring_query(
    encoder: Encoder,
    intercept: float,
    coef: Mapping[str, float],
    *,
    tally: Tally | None,
    event: str,
    table: str,
    column: str,
    admit_unseen: bool,
) -> str:
    if ("column", OFFSET) in leaves(encoder.offset_expression):
        raise InputError(
            "The model's offset was given as an array, which SQL cannot reach. Put it in the "
            "table, and fit with the column's name as `offset`."
        )
    if tally and column.casefold() == POINTS:
        raise InputError(f"The query has a column {POINTS!r} already. Choose another name.")
    table = ".".join(map(identifier, table.split(".")))
    inputs = Inputs(encoder, table, admit_unseen)
    arithmetic = Arithmetic(inputs.leaf)
    log_odds = total([number(intercept), *_terms(encoder, coef, inputs, arithmetic)])
    columns = {column: _subquery(inputs, arithmetic, log_odds, PROBABILITY)}
    doubts = inputs.doubts
    if tally:
        inputs = Inputs(encoder, table, admit_unseen)
        arithmetic = Arithmetic(inputs.leaf)
        points = total([number(tally.base), *(_term(c, t, arithmetic) for _, c, t in tally.terms)])
        columns[POINTS] = _subquery(inputs, arithmetic, points, "z")
        doubts = doubts | inputs.doubts
    # Inside a row's subquery, PostgreSQL would expect a scan for each row, and compile the query.
    scans = [f"{scan} AS {name}" for name, scan in doubts.items()]
    return QUERY.format(
        event=printable(event),
        doubts=f"WITH {step(DOUBTS, scans, None)}\n" if scans else "",
        columns=", ".join(f"{query} AS {identifier(name)}" for name, query in columns.items()),
        table=table,
    )


def _subquery(inputs: Inputs, arithmetic: Arithmetic, z: str, answer: str) -> str:
    """One row's `answer`, which is computed from `z`."""
    steps, source = inputs.steps(), INPUTS
    for height, columns in sorted(arithmetic.columns.items()):
        steps.append(step(f"_formula{height}", ["*", *columns], source))
        source = f"_formula{height}"
    steps.append(step("_score", [f"CAST({z} AS DOUBLE PRECISION) AS z"], source))
    chain, batch = ",\n  ".join(steps), _unless_emptied(inputs.encoder, inputs)
    subquery = f"(\n  WITH {chain}\n  SELECT {answer} FROM _score\n)"
    return with_stored_numbers(subquery, inputs.cells) + batch


def _terms(
    encoder: Encoder, coef: Mapping[str, float], inputs: Inputs, arithmetic: Arithmetic
) -> Iterator[str]:
    """A categorical is one CASE over its levels, which reads like a scorecard."""
    for recipe in encoder.recipes:
        terms = list(zip(map(coef.__getitem__, recipe.columns), recipe.expressions, strict=True))
        if all(isinstance(tree, tuple) and tree[0] == "is" for _, tree in terms):
            level = inputs.level(recipe.expressions[0][1])
            points = [(text(tree[2]), number(coefficient)) for coefficient, tree in terms]
            yield case(points, f"CASE WHEN {level} IS NOT NULL THEN 0 END", subject=level)
        else:
            yield from (_term(coefficient, tree, arithmetic) for coefficient, tree in terms)
    if encoder.offset_expression != 0:
        yield _term(1.0, encoder.offset_expression, arithmetic)


def _term(coefficient: float, tree: Expression, arithmetic: Arithmetic) -> str:
    """The product is kept from underflow, and the sum of the products from overflow."""
    value = arithmetic.value(tree)
    if isinstance(tree, tuple) and tree[0] == "bins":
        return value if coefficient == 1 else f"{number(coefficient)} * {value}"
    if is_indicator(tree):
        return f"{number(coefficient)} * {value}"
    size = abs(coefficient) or 1 / LARGEST_TERM
    least, most = 1 / LARGEST_TERM / size, min(LARGEST_TERM / size, sys.float_info.max)
    return (
        f"{number(coefficient)} * CASE WHEN ABS({value}) < {least:.0e} THEN 0 "
        f"WHEN ABS({value}) <= {number(most)} THEN {value} END"
    )


def _unless_emptied(encoder: Encoder, inputs: Inputs) -> str:
    """A factor of 1, or of NULL if a column that had no gaps would be filled in throughout."""
    trees = (tree for recipe in encoder.recipes for tree in recipe.expressions)
    read = columns_read([*trees, encoder.offset_expression])
    sources: list[NumberSource | CategorySource] = [*encoder.numbers, *encoder.categories]
    complete = {s.name for s in sources if s.had_gaps is False and s.fill is not None}
    if not (tests := [inputs.has_values(name) for name in read if name in complete]):
        return ""
    few = f"NOT EXISTS (SELECT 1 FROM {inputs.table} LIMIT 1 OFFSET {FEWEST_IN_BATCH - 1})"
    return " * " + case([(f"{few}\n      OR " + "\n      AND ".join(tests), "1")])
