"""The target's two labels, and which of them is the event."""

import re

from exactlogit.arrays import Bools
from exactlogit.data.encoding.sources import code_of, folded, label_of, match_levels, natural_order
from exactlogit.data.reading.cells import as_coded, read_value
from exactlogit.data.reading.table import (
    TARGET,
    Cells,
    Coded,
    Table,
    Value,
    as_text,
    is_missing,
    plain_text,
    subject,
)
from exactlogit.errors import InputError, listed

_NEGATION = re.compile(r"(?i:non|(no|not|nein|nee|nej)(\b|_))|[Nn]ot?[A-Z][a-z]")
_PLAINLY_ABSENT = re.compile(r"n|f|false|neg(ative)?|absent", re.IGNORECASE)


def choose_labels(table: Table, name: str, event: object) -> tuple[Value, Value]:
    """The event and the non-event: by default the larger label, or the one that is no 'no'."""
    coded = _labels(table.columns[name], table.notation.decimal)
    _require_two(table, name, coded)
    codes = table.about(name).codes  # Stata and SPSS model the higher code, whatever its label
    low, high = sorted(coded.values, key=lambda label: natural_order(code_of(label, codes)))
    if _negates(high, low) and set(codes.values()) != {0, 1}:
        low, high = high, low
    if event is None:
        return high, low
    [position] = match_levels([label_of(plain_text(as_text(event)), codes)], [low, high])
    if position is None:
        raise InputError(f"The event {event!r} is not one of the labels {listed([low, high])}.")
    return (high, low) if position else (low, high)


def is_a_guess(event: Value, non_event: Value) -> bool:
    """Whether only the alphabet puts this event first, as it does 'good' beside 'bad'."""
    if not (isinstance(event, str) and isinstance(non_event, str)):
        return False
    return not (_negates(non_event, event) or _PLAINLY_ABSENT.fullmatch(non_event))


def event_in_doubt(what: str, event: object, non_event: object) -> str:
    return (
        f"{what} would mean the opposite with the other label as the event. Set the option "
        f"`event` to {non_event!r} or {event!r}."
    )


def is_event(table: Table, name: str, event: Value, non_event: Value) -> Bools:
    coded = _labels(table.columns[name], table.notation.decimal)
    if (missing := is_missing(coded)).any():
        raise InputError(f"{subject(name)} has no label in {table.where(int(missing.argmax()))}.")
    positions = match_levels(coded.values, [non_event, event])
    if None in positions:
        row, value = coded.first([position is None for position in positions])
        raise InputError(
            f"{subject(name)} holds {value!r} in {table.where(row)}, but the model's labels are "
            f"{listed([non_event, event])}."
        )
    return coded.spread(positions, 0) == 1


def _labels(cells: Cells, decimal: str) -> Coded:
    """One value per label, whatever its letter case and spaces, and be it written 1 or 1.0."""
    coded = as_coded(cells)
    labels = [_typed(value, decimal) for value in coded.values]
    first = {folded(as_text(label)): label for label in reversed(labels)}
    return coded.recoded([first[folded(as_text(label))] for label in labels])


def _typed(value: Value, decimal: str) -> Value:
    number = read_value(value, decimal)
    if number is None:
        return value
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _negates(label: Value, other: Value) -> bool:
    """Whether this label, and only this one, is a 'no'. Unlike 'notckd', 'notified' is none."""
    text, other_text = as_text(label), as_text(other)
    own, rest = (re.sub(r"[\W_]", "", folded(words)) for words in (text, other_text))
    if own in (f"no{rest}", f"not{rest}"):
        return True
    return bool(_NEGATION.match(text)) and not _NEGATION.match(other_text)


def _require_two(table: Table, name: str, coded: Coded) -> None:
    if len(coded.values) == 1:
        raise InputError(
            f"The target has only one class, {coded.values[0]!r}, in the rows used. "
            "A logistic regression needs rows of two."
        )
    if len(coded.values) > 2:
        common = [coded.values[code] for code in (-coded.counts()).argsort(kind="stable")]
        row, value = coded.first([value not in common[:2] for value in coded.values])
        raise InputError(
            f"The target must have two labels, but has {len(common):,}: {listed(common)}. "
            f"The first outside the commonest two is {value!r}, in {table.where(row)}. Correct "
            "the labels, or give the option `formula` in place of the target, as in "
            f'"I({_some_event(name, common)}) ~ .".'
        )


def _some_event(name: str, common: list[Value]) -> str:
    """An example of how to make two classes of this column."""
    column = "grade" if name == TARGET else name if name.isidentifier() else f"`{name}`"
    if any(isinstance(label, str) for label in common):
        return f"{column} != {common[0]!r}"
    return f"{column} > {min(common)}"
