"""A model as one SQL query. Where `predict_proba` would refuse a row, its probability is NULL."""

from collections.abc import Iterable, Sequence

from exactlogit.data.expressions import Expression, leaves
from exactlogit.data.notation import parse_number
from exactlogit.data.sources import CategorySource, NumberSource, meaning
from exactlogit.data.table import as_text
from exactlogit.deploy.model import ScoringModel, event_phrase
from exactlogit.errors import InputError
from exactlogit.summary import printable

LONGEST_SUM = 200  # SQLite nests expressions at most 1000 deep
SAME_NAME = ("abs", "ceil", "cos", "exp", "floor", "log2", "log10", "sin", "sqrt")

# Each of these is NULL if an operand is, and none divides whole numbers.
TEMPLATES = {
    **{sign: f"({{0}} {sign} {{1}})" for sign in "+-*"},
    **{sign: f"CAST({{0}} {sign} {{1}} AS INTEGER)" for sign in ("<", "<=", ">", ">=")},
    **{name: f"{name.upper()}({{0}})" for name in SAME_NAME},
    "/": "(1e0 * {0} / NULLIF({1}, 0))",
    "**": "POWER({0}, {1})",
    "==": "CAST({0} = {1} AS INTEGER)",
    "!=": "CAST({0} <> {1} AS INTEGER)",
    "and": "(CAST({0} <> 0 AS INTEGER) * CAST({1} <> 0 AS INTEGER))",
    "or": "CAST(ABS({0}) + ABS({1}) <> 0 AS INTEGER)",
    "log": "LN({0})",
    "log1p": "LN(1 + {0})",
    "maximum": "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END",
    "minimum": "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END",
}

QUERY = """\
-- The probability that {event}. It is NULL for a row that the model cannot score.
SELECT t.*, (
  SELECT 1 / (1 + EXP(-(
{log_odds}
  ))){inputs}
) AS {column}
FROM {table} AS t;
"""


def scoring_query(model: ScoringModel, table: str, column: str) -> str:
    if model.takes_offset_array:
        raise InputError(
            "The model's offset was given as an array, which SQL cannot reach. Put it in the "
            "table, and fit with the column's name as `offset`."
        )
    encoder = model.encoder
    trees = [tree for recipe in encoder.recipes for tree in recipe.expressions]
    pairs = zip(model.coef.values(), trees, strict=True)
    terms = [_number(model.intercept), *(f"{_number(b)} * {_sql(tree)}" for b, tree in pairs)]
    if encoder.offset_expression != 0:
        terms.append(_sql(encoder.offset_expression))
    inputs = ",\n".join(_inputs(model, [*trees, encoder.offset_expression]))
    return QUERY.format(
        event=printable(event_phrase(encoder, model.event)),
        log_odds="    " + _sum(terms),
        inputs=inputs and f"\n  FROM (SELECT\n{inputs}\n  ) AS v",
        column=_identifier(column),
        table=".".join(map(_identifier, table.split("."))),
    )


def _sum(terms: Sequence[str]) -> str:
    if len(terms) <= LONGEST_SUM:
        return "\n    + ".join(terms)
    starts = range(0, len(terms), LONGEST_SUM)
    return _sum([f"({_sum(terms[start : start + LONGEST_SUM])})" for start in starts])


def _sql(expression: Expression) -> str:
    match expression:
        case ("column", name):
            return f"v.{_identifier(name)}"
        case ("is", name, level):
            return f"CAST(v.{_level_alias(name)} = {_text(level)} AS INTEGER)"
        case (operation, *operands):
            return TEMPLATES[operation].format(*map(_sql, operands))
    return _number(expression)


def _inputs(model: ScoringModel, trees: Iterable[Expression]) -> Iterable[str]:
    """Each column that the model reads, cleaned and filled in as it was for the fit."""
    encoder, marks = model.encoder, model.encoder.missing_marks
    used = {leaf[:2] for tree in trees for leaf in leaves(tree)}
    for number in encoder.numbers:
        if ("column", number.name) in used:
            yield _case(_read_number(number, marks), _identifier(number.name))
    for category in encoder.categories:
        if ("is", category.name) in used:
            yield _case(_read_level(category, marks), _level_alias(category.name))


def _read_number(source: NumberSource, marks: Sequence[str]) -> list[tuple[str, str]]:
    cell = _cell(source.name)
    number = f"CAST({cell} AS DOUBLE PRECISION)"
    return [
        (_is_missing(source.name, marks), "NULL" if source.fill is None else _number(source.fill)),
        (f"{cell} = {number}", number),  # SQLite would cast any other text to 0
        (f"{_folded(source.name)} = 'true'", "1"),
        (f"{_folded(source.name)} = 'false'", "0"),
    ]


def _read_level(source: CategorySource, marks: Sequence[str]) -> list[tuple[str, str]]:
    """As in Python, a level can be spelled another way unless that could mean a second level."""
    meanings = [meaning(level) for level in source.levels]
    branches = [(_is_missing(source.name, marks), _text(source.fill) if source.fill else "NULL")]
    for level, meant in zip(source.levels, meanings, strict=True):
        if meanings.count(meant) > 1:
            branches.append((f"{_trimmed(source.name)} = {_text(level)}", _text(level)))
        else:
            branches.append((_is_one_of(source.name, _spellings(level, meant)), _text(level)))
    return branches


def _is_missing(name: str, marks: Sequence[str]) -> str:
    numbers = [parse_number(mark, ".") for mark in marks]
    spellings = [text for pair in zip(marks, numbers, strict=True) for text in _spellings(*pair)]
    return f"{_cell(name)} IS NULL OR {_is_one_of(name, ['', *spellings])}"


def _spellings(text: str, meant: object) -> list[str]:
    """A database may hold the code 3 as 3.0, and True as 1."""
    if not isinstance(meant, int | float):
        return [text]
    return [text, as_text(float(meant)), repr(float(meant))]


def _is_one_of(name: str, texts: Iterable[str]) -> str:
    # Databases differ in which accented letters LOWER knows, so the database folds those.
    folded = (_text(t.lower()) if t.isascii() else f"LOWER({_text(t)})" for t in texts)
    return f"{_folded(name)} IN ({', '.join(dict.fromkeys(folded))})"


def _case(branches: Iterable[tuple[str, str]], alias: str) -> str:
    whens = "".join(f"\n      WHEN {test} THEN {value}" for test, value in branches)
    return f"    CASE{whens}\n    END AS {alias}"


def _folded(name: str) -> str:
    return f"LOWER({_trimmed(name)})"


def _trimmed(name: str) -> str:
    return f"TRIM(CAST({_cell(name)} AS VARCHAR))"


def _cell(name: str) -> str:
    """Always qualified: SQLite reads a bare quoted name that it cannot find as a text."""
    return f"t.{_identifier(name)}"


def _level_alias(name: str) -> str:
    """A formula may read one column both as a number and as levels."""
    return _identifier(f"{name} (level)")


def _number(value: float) -> str:
    """With an exponent, a literal is a float rather than a decimal of limited range."""
    digits = repr(float(value))
    digits += "" if "e" in digits else "e0"
    return f"({digits})" if digits.startswith("-") else digits


def _identifier(name: str) -> str:
    return _quoted(name, '"')


def _text(text: str) -> str:
    return _quoted(text, "'")


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold {text!r}, for it has a NUL character. Rename it.")
    return quote + text.replace(quote, 2 * quote) + quote
