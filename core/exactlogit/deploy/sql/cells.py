"""Reads a row's cells as texts and as numbers, whatever types the table gives them.

The cells are stacked, one to a line, so that the steps are written once for all columns. The
databases share no regular expressions and no cast that may fail, so a number is taken apart with
TRIM, and is cast only when it is known to be one.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from exactlogit.data.notation import MINUS_SIGN, SPACERS
from exactlogit.data.sources import INVISIBLE
from exactlogit.deploy.sql.syntax import IS_SQLITE, case, identifier, is_blank, step, text

PARSED = "parsed"  # the last step, with the columns place, typed, trimmed, folded and amount

DEEPEST_NESTING = 10  # SQLite's parser has a short stack
DIGITS = "'0123456789'"
MOST_GROUPS = 12  # of thousands

_CHARACTERS = "".join(map(chr, range(1, 0x3001)))  # every space, and the alphabets with case

# SQLite writes a float with 15 digits, so there the number is also taken as it is stored.
# PostgreSQL would refuse that cast for a boolean, but it alone tells "V" from v, and reads NULL.
_STORED = (
    '(SELECT CAST("V" AS DOUBLE PRECISION) FROM (SELECT {cell} AS v, NULL AS "V") AS s\n'
    f"      WHERE {IS_SQLITE} AND \"V\" < '')"
)
# The literal takes on the column's type, and only a text keeps its padding.
_TYPED = "CAST(CASE WHEN 1 = 0 THEN {cell} ELSE ' 1' END AS VARCHAR) <> ' 1'"


@dataclass(frozen=True)
class Cell:
    column: str
    as_number: bool = False
    unit: str = ""  # the sign of currency or percent that a text may carry
    tell_type: bool = False  # whether a text, such as 1.588 or NaN, means other than that float

    def line(self, place: int) -> str:
        cell = f"t.{identifier(self.column)}"  # SQLite takes an unknown bare name for a text
        typed = _TYPED.format(cell=cell) if self.tell_type else "TRUE"
        stored = _STORED.format(cell=cell) if self.as_number else "CAST(NULL AS DOUBLE PRECISION)"
        return f"({place}, CAST({cell} AS VARCHAR), {text(self.unit.lower())}, {typed}, {stored})"


def reading_steps(cells: Sequence[Cell], words: Iterable[str], decimal: str | None) -> list[str]:
    """The entries of WITH, up to `PARSED`. `words` are what the texts will be compared with."""
    lines = ",\n    ".join(cell.line(place) for place, cell in enumerate(cells, 1))
    steps = [f"cells (place, cell, unit, typed, stored) AS (VALUES\n    {lines})"]
    source = "cells"
    for number, columns in enumerate([*_texts(words), *_numerals(decimal)], 1):
        steps.append(step(f"read{number}", columns, source))
        source = f"read{number}"
    return [*steps, step(PARSED, [_KEPT, f"{_AMOUNT} AS amount"], source)]


def _texts(words: Iterable[str]) -> Iterator[list[str]]:
    """As `plain_text` trims a text, and as `sources.folded` folds it."""
    known = "\0".join(words)
    blanks = [*filter(str.isspace, _CHARACTERS), *INVISIBLE]
    # A terminal spells these out, and TRIM would then take the spelling for a set of characters.
    controls = [(c, " ") for c in blanks if not is_blank(c)]
    padding = "".join(filter(is_blank, blanks))
    spaces = [(c, "" if c in INVISIBLE else " ") for c in padding if c != " "]
    runs = [(" ", " S"), ("S ", ""), ("S", "")]  # in lower case text, one space is left of each run
    given = "place, unit, typed, stored"
    yield ["place, unit, stored, typed OR stored IS NOT NULL AS typed, COALESCE(cell, '') AS cell"]
    for cell in _replacing("cell", [*controls, *_accents(known)]):
        yield [given, f"{cell} AS cell"]
    yield [given, f"TRIM(cell, {text(padding)}) AS trimmed, cell AS folded"]
    for folded in _replacing("folded", [*spaces, *_capitals(known)]):
        yield [given, f"trimmed, {folded} AS folded"]
    for folded in _replacing("LOWER(TRIM(folded))", runs):
        yield [given, f"trimmed, {folded} AS folded"]


def _capitals(known: str) -> list[tuple[str, str]]:
    """The letters beyond ASCII that matter, for LOWER knows none of them in some databases."""
    folded = known.casefold()
    pairs = [(c, c.casefold()) for c in _CHARACTERS if c == "ß" or not c.casefold().isascii()]
    return [(capital, small) for capital, small in pairs if capital != small and small in folded]


def _accents(known: str) -> list[tuple[str, str]]:
    """Each accented letter that matters, from its parts. The longest go first."""
    letters = {c for c in known + known.upper() + known.lower() if not c.isascii()}
    pairs = [(unicodedata.normalize("NFD", c), c) for c in letters if c in _CHARACTERS]
    return sorted((pair for pair in pairs if len(pair[0]) > 1), key=lambda p: (-len(p[0]), p))


def _replacing(subject: str, pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    for start in range(0, len(pairs), DEEPEST_NESTING):
        yield reduce(
            lambda inner, pair: f"REPLACE({inner}, {text(pair[0])}, {text(pair[1])})",
            pairs[start : start + DEEPEST_NESTING],
            subject,
        )


_KEPT = "place, typed, trimmed, folded"


def _numerals(decimal: str | None) -> Iterator[list[str]]:
    """Takes -1,234.5e6 apart: the sign, the whole 1,234, the fraction 5 and the exponent e6."""
    marks = text("0123456789.," + SPACERS)
    kept = f"{_KEPT}, stored"
    numeral = f"REPLACE(LOWER(trimmed), {text(MINUS_SIGN)}, '-')"
    yield [kept, f"TRIM(REPLACE({numeral}, unit, '')) AS numeral"]
    yield [
        kept,
        "CASE SUBSTR(numeral, 1, 1) WHEN '-' THEN '-' ELSE '' END AS minus",
        "SUBSTR(numeral, CASE WHEN SUBSTR(numeral, 1, 1) IN ('+', '-') THEN 2 ELSE 1 END) AS body",
    ]
    yield [
        f"{kept}, minus, body",
        f"LTRIM(body, {marks}) AS exponent",
    ]
    kept += ", minus, exponent"
    yield [kept, "SUBSTR(body, 1, LENGTH(body) - LENGTH(exponent)) AS mantissa"]
    yield [kept, "mantissa", f"RTRIM(mantissa, {DIGITS}) AS head"]
    yield [
        kept,
        "mantissa, head, SUBSTR(head, LENGTH(head)) AS mark",
        "SUBSTR(mantissa, LENGTH(head) + 1) AS tail",
    ]
    yield [kept, "mantissa, head, mark, tail", f"{_has_point(decimal)} AS has_point"]
    yield [
        kept,
        "CASE has_point WHEN 1 THEN RTRIM(head, mark) WHEN 0 THEN mantissa END AS whole",
        "CASE has_point WHEN 1 THEN tail ELSE '' END AS fraction",
    ]
    yield [kept, "whole, fraction", f"SUBSTR(LTRIM(whole, {DIGITS}), 1, 1) AS spacer"]
    yield [kept, "whole, fraction, spacer", "REPLACE(whole, spacer, '') AS units"]
    yield [kept, "units, fraction", f"{_SIGNIFICANT} AS digits"]
    power = "CAST(COALESCE(NULLIF(SUBSTR(exponent, 2), ''), '0') AS DOUBLE PRECISION)"
    yield [
        kept,
        "units, fraction, digits",
        f"CASE WHEN digits <> '' THEN LENGTH(digits) - LENGTH(fraction) + {power} END AS magnitude",
    ]


def _has_point(decimal: str | None) -> str:
    """Whether the last mark is a decimal one. It is NULL where that is in doubt."""
    either_way = (
        "LENGTH(tail) = 3 AND LENGTH(head) BETWEEN 2 AND 4 AND SUBSTR(head, 1, 1) <> '0' "
        "AND exponent = ''"
    )
    settled = {
        None: "CASE mark WHEN '.' THEN 1 END",
        ".": "CAST(mark = '.' AS INTEGER)",
        ",": "CAST(mark = ',' OR typed AS INTEGER)",
    }
    repeated = "LENGTH(REPLACE(head, mark, '')) < LENGTH(head) - 1"
    return case(
        [(f"mark NOT IN ('.', ',') OR {repeated}", "0"), (either_way, settled[decimal])], "1"
    )


_GROUPS = "___," * MOST_GROUPS + "___"
_SIGNIFICANT = case(  # NULL unless the parts make a number
    [
        (f"units || fraction = '' OR LTRIM(units, {DIGITS}) <> ''", "NULL"),
        (
            f"exponent <> '' AND (RTRIM(exponent, {DIGITS}) NOT IN ('e', 'e+', 'e-')\n"
            "        OR exponent IN ('e', 'e+', 'e-') OR LENGTH(exponent) > 300)",
            "NULL",
        ),
        (
            "spacer = '' OR SUBSTR(whole, 1, 1) NOT IN ('0', spacer)\n"
            "        AND LENGTH(whole) - 4 * (LENGTH(whole) - LENGTH(units)) BETWEEN 1 AND 3\n"
            f"        AND whole LIKE SUBSTR(REPLACE('{_GROUPS}', ',', spacer), "
            f"{len(_GROUPS) + 1} - LENGTH(whole))",
            "LTRIM(units || fraction, '0')",
        ),
    ]
)
_LEADING = "CAST('0.' || digits AS DOUBLE PRECISION)"
_AMOUNT = case(  # PostgreSQL stops at a number beyond the range of double precision
    [
        ("ABS(stored) <= 1.7976931348623157e308", "stored"),
        ("folded = 'true'", "1"),
        ("folded = 'false' OR digits = ''", "0"),
        (f"magnitude > 309 OR magnitude = 309 AND {_LEADING} > 0.17976931348623157", "NULL"),
        (f"magnitude < -323 OR magnitude = -323 AND {_LEADING} < 0.25", "0"),
        (
            "digits <> ''",
            "CAST(minus || '0' || units || '.' || fraction || '0' || exponent AS DOUBLE PRECISION)",
        ),
    ]
)
