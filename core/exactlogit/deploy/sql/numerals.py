"""Reads a text as a number, by the grammar of `data.notation`.

The databases share no regular expressions and no cast that may fail. So a text such as -1,234.5e6
is taken apart with TRIM, into the whole 1,234, the fraction 5 and the exponent e6, and it is cast
only when these are known to make a number. Each step is the list of columns that it selects.
"""

from collections.abc import Iterator
from enum import IntEnum

from exactlogit.data.reading.notation import MINUS_SIGN, SPACERS
from exactlogit.deploy.sql.syntax import case, text

DIGITS = "'0123456789'"
GROUPS = "___," * 12 + "___"


class Doubt(IntEnum):
    """What else must be known before a text's `amount` can be believed."""

    NONE = 0
    POINT = 1  # 1.234, which needs a 0.5 or a 1,234.5 in its column
    COMMA = 2  # 1,234, which needs a 1,234.5 in its column
    DECIMAL_COMMA = 3  # 0,5, which needs the mark to have been stated


def numeral_steps(kept: str, decimal: str | None, with_units: bool) -> Iterator[list[str]]:
    """From the columns trimmed, unit, typed and stored to amount and doubt, beside `kept`."""
    carried = f"{kept}, stored"
    yield [carried, f"unit, REPLACE(LOWER(trimmed), {text(MINUS_SIGN)}, '-') AS numeral"]
    if with_units:
        yield [carried, f"unit, {_UNBRACKETED} AS numeral"]
        yield [carried, f"{_WITHOUT_UNIT} AS numeral"]
    yield from _split(carried)
    carried += ", minus, exponent"
    yield [carried, "mantissa, head, mark, tail", f"{_has_point(decimal)} AS has_point"]
    yield [
        carried,
        "CASE WHEN has_point THEN RTRIM(head, mark) ELSE mantissa END AS whole",
        "CASE WHEN has_point THEN tail ELSE '' END AS fraction",
        f"{_doubt(decimal)} AS doubt",
    ]
    carried += ", doubt, fraction"
    spacer = f"SUBSTR(LTRIM(whole, {DIGITS}), 1, 1)"
    yield [carried, f"whole, {spacer} AS spacer", f"REPLACE(whole, {spacer}, '') AS units"]
    yield [carried, "units", f"{_SIGNIFICANT} AS digits"]
    yield [carried, "units, digits", f"{_MAGNITUDE} AS magnitude"]
    yield [kept, "doubt", f"{_AMOUNT} AS amount"]


def doubt_settled(cell: str, table: str, unit: str) -> str:
    """The greatest doubt that some cell of a column settles, by being readable one way only."""
    bare = f"TRIM(CAST({cell} AS VARCHAR), {text(' +-()' + unit)})"
    return (
        "(SELECT MAX(CASE\n"
        f"        WHEN SUBSTR(rest, 1, 1) = ',' AND SUBSTR(rest, 5, 1) IN (',', '.') "
        f"THEN {Doubt.COMMA}\n"
        f"        WHEN RTRIM(rest, '0123456789e+-') = '.' AND bare <> '.' AND (LENGTH(rest) <> 4\n"
        f"          OR LENGTH(LTRIM(bare, '0')) NOT BETWEEN 5 AND 7) THEN {Doubt.POINT} END)\n"
        f"        FROM (SELECT bare, LTRIM(bare, {DIGITS}) AS rest\n"
        f"          FROM (SELECT {bare} AS bare FROM {table} AS t) AS a) AS b)"
    )


def _split(carried: str) -> Iterator[list[str]]:
    """To the sign, the exponent, and the mantissa with its last mark and the digits after that."""
    signed = "SUBSTR(numeral, 1, 1) IN ('+', '-')"
    yield [
        carried,
        "CASE SUBSTR(numeral, 1, 1) WHEN '-' THEN '-' ELSE '' END AS minus",
        f"CASE WHEN {signed} THEN SUBSTR(numeral, 2) ELSE numeral END AS body",
    ]
    carried += ", minus"
    yield [carried, f"body, LTRIM(body, {text('0123456789.,' + SPACERS)}) AS exponent"]
    carried += ", exponent"
    mantissa = "SUBSTR(body, 1, LENGTH(body) - LENGTH(exponent))"
    yield [carried, f"{mantissa} AS mantissa", f"RTRIM({mantissa}, {DIGITS}) AS head"]
    yield [
        carried,
        "mantissa, head, SUBSTR(head, LENGTH(head)) AS mark",
        "SUBSTR(mantissa, LENGTH(head) + 1) AS tail",
    ]


def _has_point(decimal: str | None) -> str:
    """Whether the last mark is a decimal one."""
    repeated = "LENGTH(REPLACE(head, mark, '')) < LENGTH(head) - 1"
    expected = "CASE WHEN typed THEN '.' ELSE ',' END" if decimal == "," else "'.'"
    branches = [
        (f"mark NOT IN ('.', ',') OR {repeated}", "FALSE"),
        (_EITHER_WAY, f"mark = {expected}"),
    ]
    return case(branches, "TRUE")


def _doubt(decimal: str | None) -> str:
    comma = "mark = CASE WHEN has_point THEN ',' ELSE '.' END"
    branches = [(comma + " AND typed" * (decimal == ","), f"{Doubt.DECIMAL_COMMA}")]
    if decimal is None:
        money = "SUBSTR(LTRIM(trimmed, '-(US'), 1, 1) IN ('$', '£', '¥', '€')"
        branches += [
            (f"typed OR NOT ({_EITHER_WAY})", f"{Doubt.NONE}"),
            ("mark = '.'", f"{Doubt.POINT}"),
            (f"mark = ',' AND NOT {money}", f"{Doubt.COMMA}"),
        ]
    return case(branches, f"{Doubt.NONE}")


_UNBRACKETED = case(  # ($5) is an accountant's -5
    [
        (
            "SUBSTR(numeral, 1, 1) = '(' AND SUBSTR(numeral, LENGTH(numeral)) = ')'\n"
            "        AND REPLACE(numeral, unit, '') <> numeral",
            "'-' || SUBSTR(numeral, 2, LENGTH(numeral) - 2)",
        )
    ],
    "numeral",
)
_SPACES = text(" \u00a0\u202f")
_WITHOUT_UNIT = case(
    [
        ("unit = ''", "numeral"),
        (
            "SUBSTR(numeral, LENGTH(numeral) + 1 - LENGTH(unit)) = unit",
            f"RTRIM(SUBSTR(numeral, 1, LENGTH(numeral) - LENGTH(unit)), {_SPACES})",
        ),
        (
            "SUBSTR(numeral, 1, LENGTH(unit)) = unit",
            f"LTRIM(SUBSTR(numeral, LENGTH(unit) + 1), {_SPACES})",
        ),
        (
            "SUBSTR(numeral, 1, LENGTH(unit) + 1) IN ('+' || unit, '-' || unit)",
            f"SUBSTR(numeral, 1, 1) || LTRIM(SUBSTR(numeral, LENGTH(unit) + 2), {_SPACES})",
        ),
    ],
    "numeral",
)
_EITHER_WAY = (
    "LENGTH(tail) = 3 AND LENGTH(head) BETWEEN 2 AND 4\n"
    "        AND SUBSTR(head, 1, 1) <> '0' AND exponent = ''"
)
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
            f"        AND whole LIKE SUBSTR(REPLACE('{GROUPS}', ',', spacer),\n"
            f"          {len(GROUPS) + 1} - LENGTH(whole))",
            "LTRIM(units || fraction, '0')",
        ),
    ]
)
_POWER = "CAST(COALESCE(NULLIF(SUBSTR(exponent, 2), ''), '0') AS DOUBLE PRECISION)"
_MAGNITUDE = case([("digits <> ''", f"LENGTH(digits) - LENGTH(fraction)\n        + {_POWER}")])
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
