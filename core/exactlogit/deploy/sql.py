"""A model as one SQL query. Where `predict_proba` would refuse a row, its probability is NULL."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from exactlogit.data.expressions import Expression, leaves
from exactlogit.data.notation import parse_number
from exactlogit.data.options import marks_of
from exactlogit.data.sources import CategorySource, NumberSource, meaning
from exactlogit.data.table import OFFSET, as_text
from exactlogit.deploy.model import ScoringModel, event_phrase
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import printable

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


def scoring_query(model: ScoringModel, table: str, column: str, admit_unseen: bool) -> str:
    encoder = model.encoder
    if ("column", OFFSET) in leaves(encoder.offset_expression):
        raise InputError(
            "The model's offset was given as an array, which SQL cannot reach. Put it in the "
            "table, and fit with the column's name as `offset`."
        )
    terms = [_number(model.intercept), *_terms(model)]
    if encoder.offset_expression != 0:
        terms.append(_sql(encoder.offset_expression))
    inputs = ",\n".join(_inputs(model, admit_unseen))
    return QUERY.format(
        event=printable(event_phrase(encoder, model.event)),
        log_odds="    " + _sum(terms),
        inputs=inputs and f"\n  FROM (SELECT\n{inputs}\n  ) AS v",
        column=_identifier(column),
        table=".".join(map(_identifier, table.split("."))),
    )


def _terms(model: ScoringModel) -> Iterator[str]:
    """A categorical is one CASE over its levels, which reads like a scorecard."""
    for recipe in model.encoder.recipes:
        pairs = zip(recipe.columns, recipe.expressions, strict=True)
        terms = [(_number(model.coef[name]), tree) for name, tree in pairs]
        if all(tree[0] == "is" for _, tree in terms):
            level = f"v.{_alias(recipe.expressions[0][1], 'level')}"
            whens = _whens((_text(tree[2]), number) for number, tree in terms)
            others = f"CASE WHEN {level} IS NOT NULL THEN 0 END"
            yield f"CASE {level}{whens}\n      ELSE {others}\n    END"
        else:
            yield from (f"{number} * {_sql(tree)}" for number, tree in terms)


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
            return f"CAST(v.{_alias(name, 'level')} = {_text(level)} AS INTEGER)"
        case ("missing", name):
            return f"v.{_alias(name, 'missing')}"
        case (operation, *operands):
            return TEMPLATES[operation].format(*map(_sql, operands))
    return _number(expression)


def _inputs(model: ScoringModel, admit_unseen: bool) -> Iterator[str]:
    """Each column that the model reads, cleaned and filled in as it was for the fit."""
    encoder = model.encoder
    numbers = {source.name: source for source in encoder.numbers}
    categories = {source.name: source for source in encoder.categories}
    trees = [*(tree for _, _, tree in model.terms), encoder.offset_expression]
    for kind, name in dict.fromkeys(leaf[:2] for tree in trees for leaf in leaves(tree)):
        marks = marks_of(name, encoder.missing_marks)
        if kind == "column":
            yield f"    {_read_number(numbers[name], marks)} AS {_identifier(name)}"
        elif kind == "is":
            level = _read_level(categories[name], marks, admit_unseen)
            yield f"    {level} AS {_alias(name, 'level')}"
        else:
            yield f"    CAST({_is_missing(name, marks)} AS INTEGER) AS {_alias(name, 'missing')}"


def _read_number(source: NumberSource, marks: Sequence[str]) -> str:
    cell = _cell(source.name)
    number = f"CAST({cell} AS DOUBLE PRECISION)"
    sentinels = [parse_number(mark, ".") for mark in marks]
    # SQLite would cast any other text to 0. Numbers come first, to spare them the work on texts.
    plain = [
        f"{cell} = {number}",
        *(f"{number} <> {_number(s)}" for s in sentinels if s is not None),
    ]
    branches = [
        (" AND ".join(plain), number),
        (_is_missing(source.name, marks), "NULL" if source.fill is None else _number(source.fill)),
        (f"{_folded(source.name)} = 'true'", "1"),
        (f"{_folded(source.name)} = 'false'", "0"),
    ]
    return f"CASE{_whens(branches)}\n    END"


def _read_level(source: CategorySource, marks: Sequence[str], admit_unseen: bool) -> str:
    """As in Python, a level can be spelled another way unless that could mean a second level."""
    name, meanings = source.name, Counter(map(meaning, source.levels))
    exact = [(_is_missing(name, marks), _text(source.fill) if source.fill else "NULL")]
    loose: dict[str, str] = {}
    for level in source.levels:
        if meanings[meaning(level)] > 1:
            exact.append((f"{_trimmed(name)} = {_text(level)}", _text(level)))
        else:
            loose.update((_lower(text), _text(level)) for text in _spellings(level, meaning(level)))
    unseen = "''" if admit_unseen else "NULL"  # no level is the empty text
    rest = f"CASE {_folded(name)}{_whens(loose.items(), 8)}\n        ELSE {unseen}\n      END"
    return f"CASE{_whens(exact)}\n      ELSE {rest if loose else unseen}\n    END"


def _is_missing(name: str, marks: Sequence[str]) -> str:
    texts = ["", *(text for mark in marks for text in _spellings(mark, parse_number(mark, ".")))]
    listing = ", ".join(dict.fromkeys(map(_lower, texts)))
    return f"{_cell(name)} IS NULL OR {_folded(name)} IN ({listing})"


def _spellings(text: str, meant: object) -> list[str]:
    """A database may hold the code 3 as 3.0, and True as 1."""
    if not isinstance(meant, int | float):
        return [text]
    return [text, as_text(float(meant)), repr(float(meant))]


def _lower(text: str) -> str:
    """Databases differ in which accented letters LOWER knows, so the database folds those."""
    return _text(text.lower()) if text.isascii() else f"LOWER({_text(text)})"


def _whens(branches: Iterable[tuple[str, str]], indent: int = 6) -> str:
    return "".join(f"\n{' ' * indent}WHEN {test} THEN {value}" for test, value in branches)


def _folded(name: str) -> str:
    return f"LOWER({_trimmed(name)})"


def _trimmed(name: str) -> str:
    return f"TRIM(CAST({_cell(name)} AS VARCHAR))"


def _cell(name: str) -> str:
    """Always qualified: SQLite reads a bare quoted name that it cannot find as a text."""
    return f"t.{_identifier(name)}"


def _alias(name: str, aspect: str) -> str:
    """A formula may read one column both as a number and as levels."""
    return _identifier(f"{name} ({aspect})")


def _number(value: float) -> str:
    """With an exponent, a literal is a float rather than a decimal of limited range."""
    digits = repr(float(value)).replace("inf", "9e999")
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
