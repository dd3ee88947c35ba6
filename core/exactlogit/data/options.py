"""What a user can say about a table."""

import codecs
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from exactlogit.data.bin_options import BinningOptions
from exactlogit.runtime.optionset import Flag, OptionSet

MISSING_MARKS = ("NA", "N/A", "#N/A", "<NA>", "NaN", "null", "?", ".")
_ZERO_DECIMALS = re.compile(r"(?<=\d),(00+)\b")  # -999,00 is one mark, and does not make 0 another


def _as_texts(given: Any) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if several else () if given is None else (str(given),)


Missing = Literal["error", "drop", "impute", "indicator"]
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class FileOptions(OptionSet):
    """How to read a file."""

    separator: Annotated[str | None, Flag(metavar="CHAR")] = Field(
        default=None,
        description="What separates a text file's fields: a character, 'tab' or 'space'.",
    )
    decimal: Annotated[Literal[".", ","] | None, Flag(metavar="CHAR")] = Field(
        default=None,
        description="The decimal mark, '.' or ',', where the table leaves it in doubt.",
    )
    header: Annotated[int | None, Flag(metavar="ROW")] = Field(
        default=None, ge=0, description="The file's row that holds the column names, or 0 for none."
    )
    sheet: Annotated[str | None, Flag(metavar="NAME")] = Field(
        default=None, description="The sheet to read from a workbook."
    )
    encoding: Annotated[str, Flag(metavar="NAME")] = Field(
        default="utf-8", description="A text file's encoding, such as cp1252 or utf-16."
    )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(given or "", given)
        if separator is not None and separator not in set("\t !#$%&*,/:;@^|~"):
            raise ValueError("give one punctuation mark, 'tab' or 'space'")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError("there is no such encoding") from None
        return name


class DataOptions(BinningOptions, FileOptions):
    """How to read a table and turn it into variables."""

    event: Annotated[Any, Flag(metavar="LABEL")] = Field(
        default=None, description="The target's label whose probability is modelled."
    )
    weights: Annotated[Any, Flag(metavar="COL")] = Field(
        default=None,
        description="The column of frequency weights: 2 is the row twice, 0 is no row.",
    )
    sampling_weights: Annotated[Any, Flag(metavar="COL")] = Field(
        default=None,
        description="The column that says how many of the population each row stands for. Only "
        "their ratios matter, and standard errors are robust.",
    )
    event_rate: Annotated[float | None, Flag(metavar="SHARE")] = Field(
        default=None,
        gt=0,
        lt=1,
        description="The event's known share of the population, to correct the intercept to.",
    )
    offset: Annotated[Any, Flag(metavar="COL")] = Field(
        default=None, description="A column added to the log-odds with its coefficient fixed at 1."
    )
    columns: Annotated[Texts, Flag(metavar="A,B")] = Field(
        default=(), description="Use only these columns as candidates."
    )
    drop: Annotated[Texts, Flag(metavar="A,B")] = Field(
        default=(), description="Leave these columns out."
    )
    categorical: Annotated[Texts, Flag(metavar="A,B")] = Field(
        default=(), description="Treat these columns as categories, even if they hold numbers."
    )
    reference: Annotated[dict[str, Any], Flag(metavar="COL=LEVEL")] = Field(
        default={}, description="The level that a column's other levels are compared with."
    )
    formula: Annotated[str | None, Flag(metavar="TEXT")] = Field(
        default=None,
        description="The candidates as a formula, such as 'y ~ . + age:sex + log(income)'.",
    )
    hierarchy: bool = Field(
        default=True, description="Let an interaction enter only together with its main effects."
    )
    missing: Annotated[Missing, Flag("error|drop|impute|indicator")] = Field(
        default="error",
        description="On missing values: stop, drop their rows, fill in the median or the "
        "commonest level, or give the gaps a coefficient of their own.",
    )
    missing_marks: Annotated[tuple[str, ...], Flag(metavar="[COL=]A,B")] = Field(
        default=MISSING_MARKS,
        description="What stands for a missing value beside an empty cell, in one column or all.",
    )

    @property
    def reversed_by_event(self) -> str | None:
        """What would mean the opposite with the other label as the event, if anything would."""
        if any(trend in ("up", "down") for _, (trend,) in self.trend):
            return "The option `trend`"
        return None if self.event_rate is None else "The option `event_rate`"

    @model_validator(mode="before")
    @classmethod
    def _gaps_get_a_bin(cls, given: Any) -> Any:
        return {"missing": "indicator", **given} if given.get("binning") else given

    @field_validator("reference", mode="before")
    @classmethod
    def _names_as_texts(cls, given: Any) -> Any:
        return {str(name): given[name] for name in given} if isinstance(given, Mapping) else given

    @field_validator("missing_marks", mode="before")
    @classmethod
    def _one_mark_each(cls, given: Any) -> tuple[str, ...]:
        """Both {"a": [1, 2]} and "a=1,2" become ("a=1", "a=2")."""
        if isinstance(given, Mapping):
            given = [f"{name}={_joined(marks)}" for name, marks in given.items()]
        texts = [_ZERO_DECIMALS.sub(r".\1", text) for text in _as_texts(given) or [""]]
        parts = [text.removeprefix("*=").rpartition("=") for text in texts]
        return tuple(
            name.strip() + sign + mark.strip()
            for name, sign, marks in parts
            for mark in marks.split(",")
        )


def _joined(marks: Any) -> str:
    """In a list each text is one mark, so that the comma in "-99,9" is a decimal one."""
    if isinstance(marks, str):
        return marks
    return ",".join(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", mark) for mark in _as_texts(marks))


def named_categories(names: Sequence[str], options: DataOptions) -> list[bool]:
    """Which columns the options call categorical. Of such codes, 1.10 and 1.1 may be two."""
    named = split_names(options.categorical, names) + list(options.reference)
    formula = (options.formula or "").replace("`", "").casefold()
    folded = set(map(str.casefold, named))
    return [name in folded or f"c({name})" in formula for name in map(str.casefold, names)]


def marks_of(column: str, missing_marks: Iterable[str]) -> tuple[str, ...]:
    """A column's own marks, or else those given for all columns, or else the usual ones."""
    parts = [text.rpartition("=") for text in missing_marks]
    own = tuple(mark for name, _, mark in parts if name == column)
    return own or tuple(mark for name, _, mark in parts if not name) or MISSING_MARKS


def split_names(texts: Iterable[str], known: Collection[str]) -> list[str]:
    """The names in texts like "A,B". A known name that holds commas stays whole."""
    names, longest = [], 1 + max((name.count(",") for name in known), default=0)
    for text in texts:
        parts = text.split(",")
        while parts:
            runs = (n for n in range(longest, 1, -1) if ",".join(parts[:n]).strip() in known)
            length = next(runs, 1)
            names.append(",".join(parts[:length]).strip())
            parts = parts[length:]
    return [name for name in names if name]
