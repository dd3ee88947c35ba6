"""Reads a row's cells as texts and as numbers, whatever types the table gives them.

The cells are stacked, one to a line, so that the steps are written once for all columns.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from exactlogit.data.encoding.sources import INVISIBLE
from exactlogit.deploy.sql.numerals import numeral_steps
from exactlogit.deploy.sql.syntax import IS_SQLITE, identifier, is_blank, step, text

PARSED = "_parsed"  # the last step: place, typed, trimmed, folded, doubt and amount
DEEPEST_NESTING = 10  # SQLite's parser has a short stack

_CHARACTERS = "".join(map(chr, range(1, 0x3001)))  # every space, and the alphabets with case

# SQLite writes a float with 15 digits, so there the number is also taken as it is stored.
# PostgreSQL would refuse that cast for a boolean, but it alone tells "V1" from v1, and reads NULL.
_TWINS = '{cell} AS v{place}, NULL AS "V{place}"'
_STORED = (
    f"CASE WHEN {IS_SQLITE} THEN\n"
    """        CASE WHEN s."V{place}" < '' THEN CAST(s."V{place}" AS DOUBLE PRECISION) END END"""
)
# The literal takes on the column's type, and only a text keeps its padding.
_TYPED = (
    "CASE WHEN CAST({cell} AS VARCHAR) NOT IN ('true', 'false')\n"
    "      THEN CAST(CASE WHEN 1 = 0 THEN {cell} ELSE ' 1' END AS VARCHAR) <> ' 1' ELSE TRUE END"
)


@dataclass(frozen=True)
class Cell:
    column: str
    as_number: bool = False
    unit: str = ""  # the sign of currency or percent that a text may carry

    def line(self, place: int) -> str:
        """`typed` is false if the table holds a text there, whose notation may be in doubt."""
        cell = cell_of(self.column)
        start = f"{place}, CAST({cell} AS VARCHAR), {text(self.unit.lower())}"
        if not self.as_number:
            return f"({start}, TRUE, CAST(NULL AS DOUBLE PRECISION))"
        return f"({start},\n      {_TYPED.format(cell=cell)},\n      {_STORED.format(place=place)})"


def cell_of(column: str) -> str:
    """Always qualified: SQLite reads a bare quoted name that it cannot find as a text."""
    return f"t.{identifier(column)}"


def with_stored_numbers(subquery: str, cells: Sequence[Cell]) -> str:
    """The subquery, with the names that its `reading_steps` need.

    They are defined at once, since DuckDB is slow to plan a subquery for each cell.
    """
    numbers = ((place, cell) for place, cell in enumerate(cells, 1) if cell.as_number)
    twins = ",\n    ".join(_TWINS.format(cell=cell_of(c.column), place=n) for n, c in numbers)
    return f"(SELECT {subquery}\n  FROM (SELECT\n    {twins}) AS s\n)" if twins else subquery


def reading_steps(cells: Sequence[Cell], words: Iterable[str], decimal: str | None) -> list[str]:
    """The entries of WITH, up to `PARSED`. `words` are what the texts will be compared with."""
    lines = ",\n    ".join(cell.line(place) for place, cell in enumerate(cells, 1))
    first = f"_cells (place, cell, unit, typed, stored) AS (VALUES\n    {lines})"
    with_units = any(cell.unit for cell in cells)
    columns = [*_texts(words), *numeral_steps("place, typed, trimmed, folded", decimal, with_units)]
    names = ["_cells", *(f"_read{n}" for n in range(1, len(columns))), PARSED]
    return [first, *map(step, names[1:], columns, names)]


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
