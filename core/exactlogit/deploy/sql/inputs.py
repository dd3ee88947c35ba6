"""What an expression's leaves read: each column, cleaned and filled in as it was for the fit."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.encoding.expressions import Expression
from exactlogit.data.encoding.sources import folded, meaning
from exactlogit.data.options import marks_of
from exactlogit.deploy.sql.bins import by_bin
from exactlogit.deploy.sql.cells import PARSED, Cell, cell_of, reading_steps
from exactlogit.deploy.sql.numerals import Doubt, doubt_settled
from exactlogit.deploy.sql.syntax import INFINITY, among, case, number, step, text

INPUTS = "_inputs"
DOUBTS = "_doubts"  # one row for the whole table, which is computed only if a text needs it
NAN = "folded IN ('nan', '-nan')"


class Inputs:
    """Collects the columns that are asked for, under names that no table's column can disturb."""

    def __init__(self, encoder: Encoder, table: str, admit_unseen: bool) -> None:
        self.table = table
        self.encoder = encoder
        self.admit_unseen = admit_unseen
        self.numbers = {source.name: source for source in encoder.numbers}
        self.categories = {source.name: source for source in encoder.categories}
        self.bins = {bins.name: bins for bins in encoder.bins}
        self.values: dict[tuple[Cell, str], str] = {}  # the name of each reading of a cell
        self.doubts: dict[str, str] = {}  # the columns of `DOUBTS`

    def leaf(self, leaf: Expression) -> str:
        match leaf:
            case ("column", name):
                return self._number(name)
            case ("is", name, level):
                return f"CAST({self.level(name)} = {text(level)} AS INTEGER)"
            case ("missing", name):
                cell = self._number_cell(name) if name in self.numbers else Cell(name)
                return self._named(cell, case([(self._is_missing(name), "1")], "0"))
            case ("bins", name, *values):
                bins = self.bins[name]
                read = self.level(name) if bins.groups else self._number(name)
                return by_bin(bins, values, read, self.leaf)
        raise NotImplementedError(f"SQL has no form for {leaf!r}.")

    def level(self, name: str) -> str:
        """As in Python, a level can be spelled another way unless that could mean a second one."""
        source = self.categories[name]
        meanings = Counter(map(meaning, source.levels))
        branches = [(self._is_missing(name), text(source.fill) if source.fill else "NULL")]
        for level in source.levels:
            meant = meaning(level)
            if meanings[meant] > 1:
                test = f"trimmed = {text(level)}"
            elif isinstance(meant, str):
                test = f"folded = {text(meant)}"
            else:
                test = f"trimmed = {text(level)} OR {_equals_any([meant])} AND doubt = {Doubt.NONE}"
            branches.append((test, text(level)))
        unseen = "''" if self.admit_unseen else "NULL"  # no level is the empty text
        return self._named(Cell(name), case(branches, unseen))

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(cell for cell, _ in self.values))

    def steps(self) -> list[str]:
        """The entries of WITH, up to `INPUTS`, which has one row."""
        infinity = f"{INFINITY} AS inf"
        if not (cells := self.cells):
            return [step(INPUTS, [infinity], None)]
        columns = [
            f"MAX(CASE place WHEN {cells.index(cell) + 1} THEN {value} END) AS {name}"
            for (cell, value), name in self.values.items()
        ]
        levels = (level for source in self.encoder.categories for level in source.levels)
        words = [*levels, *self.encoder.missing_marks]
        reading = reading_steps(cells, words, self.encoder.decimal)
        return [*reading, step(INPUTS, [*columns, infinity], PARSED)]

    def has_values(self, name: str) -> str:
        """Whether some row of the table has a value in this column."""
        cell = f"LOWER(TRIM(CAST({cell_of(name)} AS VARCHAR)))"
        marks, amounts = self._marks(name)
        tests = [among(cell, map(text, [*marks, "nan"]))]
        if amounts:  # without their zeros, -999.0 and -999.00 are alike
            shortest = (text(repr(float(amount)).rstrip("0")) for amount in amounts)
            tests.append(among(f"RTRIM({cell}, '0')", shortest))
        return f"EXISTS (SELECT 1 FROM {self.table} AS t WHERE NOT ({' OR '.join(tests)}))"

    def _number(self, name: str) -> str:
        source, is_certain = self.numbers[name], f"doubt = {Doubt.NONE}"
        if self.encoder.decimal is None:
            own = f"d{list(self.numbers).index(name) + 1}"
            self.doubts[own] = doubt_settled(cell_of(name), self.table, source.unit)
            is_certain += f" OR doubt <= (SELECT {own} FROM {DOUBTS})"
        fill = "NULL" if source.fill is None else number(source.fill)
        value = case([(self._is_missing(name), fill), (is_certain, "amount")])
        return self._named(self._number_cell(name), value)

    def _number_cell(self, name: str) -> Cell:
        return Cell(name, as_number=True, unit=self.numbers[name].unit)

    def _named(self, cell: Cell, value: str) -> str:
        return self.values.setdefault((cell, value), f"x{len(self.values) + 1}")

    def _is_missing(self, name: str) -> str:
        marks, amounts = self._marks(name)
        tests = [among("folded", map(text, marks)), *([_equals_any(amounts)] if amounts else [])]
        if name not in self.categories or self.categories[name].holds_numbers:  # it may be floats
            tests.append(f"typed AND {NAN}")
        return " OR ".join(tests)

    def _marks(self, name: str) -> tuple[list[str], list[float]]:
        """A column's missing marks as folded texts, and the numbers among them."""
        marks = marks_of(name, self.encoder.missing_marks)
        amounts = [amount for amount in map(meaning, marks) if isinstance(amount, float)]
        single = [float(np.float32(amount)) for amount in amounts if amount % 1]  # such as -99.9
        return ["", *map(folded, marks)], amounts + single


def _equals_any(amounts: Sequence[float]) -> str:
    """An infinite cell has no amount, so it is known by its text."""
    finite = [number(amount) for amount in amounts if math.isfinite(amount)]
    endless = [text(f"{a}{end}") for a in amounts if math.isinf(a) for end in ("", "inity")]
    tests = {"amount": finite, "folded": endless}
    return " OR ".join(among(subject, listing) for subject, listing in tests.items() if listing)
