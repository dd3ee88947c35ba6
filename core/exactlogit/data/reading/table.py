"""Named columns as they were given. Every kind of input becomes one of these first."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.limits import check_size
from exactlogit.data.reading.notation import Notation
from exactlogit.errors import InputError, listed, unknown_name

Value = str | float | int | bool
MISSING = -1
_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__")

# Arrays that are passed beside the table join it under these names. No column's name is padded.
ARRAYS = TARGET, WEIGHTS, SAMPLING, OFFSET = " target", " weights", " sampling weights", " offset"


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values and a code per row, so that each value is read once."""

    codes: Ints
    values: Sequence[Value]
    declared: bool = False  # the frame's own type says categorical
    ordered: bool = False  # and that the levels come in this order

    @classmethod
    def of(cls, cells: Sequence[Value | None]) -> Coded:
        values = [value for value in dict.fromkeys(cells) if value is not None]
        code = {None: MISSING} | {value: code for code, value in enumerate(values)}
        return cls(np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)), values)

    @classmethod
    def from_codes(
        cls, codes: Ints, values: Sequence[Value | None], declared: bool, ordered: bool
    ) -> Coded:
        """Keep only the values that some row holds."""
        coded = cls(codes, range(len(values)), declared, ordered)
        return coded.recoded([values[j] if n else None for j, n in enumerate(coded.counts())])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Bools) -> Coded:
        return Coded.from_codes(self.codes[rows], self.values, self.declared, self.ordered)

    def recoded(self, values: Sequence[Value | None]) -> Coded:
        """Each value replaced by its counterpart. Equal ones merge, and None is missing."""
        new = Coded.of(values)
        return replace(self, codes=self.spread(new.codes, MISSING), values=new.values)

    def spread(self, per_value: Any, missing: Any) -> NDArray[Any]:
        """One entry per row, from one entry per value."""
        return np.array([*per_value, missing])[self.codes]

    def counts(self, weights: Floats | None = None) -> NDArray[Any]:
        return np.bincount(self.codes + 1, weights, len(self.values) + 1)[1:]

    def first(self, flagged: Sequence[bool]) -> tuple[int, Value]:
        """The first row that holds a flagged value, and that value."""
        row = int(self.spread(flagged, False).argmax())
        return row, self.values[self.codes[row]]


Cells = NDArray[Any] | Coded  # an array holds numbers or booleans, with NaN for missing


def is_missing(cells: Cells) -> Bools:
    return cells.codes == MISSING if isinstance(cells, Coded) else np.isnan(cells)


@dataclass(frozen=True)
class Written:
    """How a column was written, which its cells no longer show once they are numbers."""

    decimal: str | None = None  # the mark that its numbers leave no doubt about
    unit: str = ""  # their currency or percent sign
    marks: tuple[str, ...] = ()  # the user's own marks that were read as missing
    codes: Mapping[str, float] = field(default_factory=dict)  # the number behind each label
    fault: str | None = None  # why it cannot be used


_NOTHING_WRITTEN = Written()


@dataclass(frozen=True)
class Table:
    columns: dict[str, Cells]
    rows: Any  # what the user calls each row: its number in the file, its index or its position
    row_phrase: str = "row {} (counting from 0)"
    first_row: int = 0  # in a file, the number of the row under the header
    notation: Notation = field(default_factory=Notation)
    notes: tuple[str, ...] = ()
    matrix: Floats | None = None  # the given array, if the first columns are views of it
    positional: bool = False  # the columns came without names
    index: tuple[str, ...] = ()  # the columns that label the rows
    written: Mapping[str, Written] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        given: Iterable[object],
        columns: Iterable[Cells],
        rows: Any,
        written: Iterable[Written] = (),
        index: Collection[object] = (),
        **more: Any,
    ) -> Table:
        """Columns under the given names. Unnamed ones before the first name label the rows."""
        texts = [plain_text(str(name)) for name in given]
        names = column_names(texts, len(rows))
        unnamed = next((j for j, text in enumerate(texts) if text), 0)
        labels = [n for n in names[unnamed:] if n in index or _PANDAS_INDEX.fullmatch(n)]
        return cls(
            dict(zip(names, columns, strict=True)),
            rows,
            index=(*names[:unnamed], *labels),
            written=dict(zip(names, written, strict=False)),
            **more,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, position: int) -> str:
        return self.row_phrase.format(self.rows[position])

    def find(self, name: object) -> str:
        """A column's name as the table spells it. Letter case matters only to tell two apart."""
        wanted = str(name) if name in self.columns else plain_text(str(name))
        if wanted in self.columns:
            return wanted
        alike = [known for known in self.columns if known.casefold() == wanted.casefold()]
        if len(alike) != 1:
            raise unknown_name("column", name, (c for c in self.columns if c not in ARRAYS))
        return alike[0]

    def about(self, name: str) -> Written:
        return self.written.get(name, _NOTHING_WRITTEN)

    def with_columns(self, columns: dict[str, Cells]) -> Table:
        return replace(self, columns=columns)

    def take(self, rows: Bools) -> Table:
        if rows.all():
            return self
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows], matrix=None)

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=(*self.notes, *notes))


def column_names(given: Iterable[object], rows: int) -> list[str]:
    """Names as unique texts, for a table within the limits. An unnamed column j is xj."""
    names = [plain_text(str(name)) or f"x{j}" for j, name in enumerate(given)]
    check_size(rows, len(names))
    require_unique(names)
    return names


def require_unique(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listed(repeated)}. Rename one of them.")


def plain_text(text: str) -> str:
    """Text without the differences that nobody can see: padding, and how accents are stored."""
    return unicodedata.normalize("NFC", text).strip().strip("\0\ufeff\u200b")


def as_text(value: object) -> str:
    """A value as it is shown in a name. The code 3.0 is the code 3."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def subject(name: str) -> str:
    """How a message begins that is about this column."""
    return f"The{name} array" if name in ARRAYS else f"Column {name!r}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
