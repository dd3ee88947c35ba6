"""One message for all that keeps a table from being used, so that one more run is enough."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exactlogit.data.encoding.labels import choose_labels, event_in_doubt, is_a_guess, is_event
from exactlogit.data.encoding.rows import refusal_of_gaps
from exactlogit.data.encoding.specification import Specification, sources_of
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.table import Table, is_missing
from exactlogit.errors import MOST_NAMES_LISTED, InputError, Unsettled, listed


class Fault(NamedTuple):
    text: str
    remedy: dict[str, Any] | None = None  # the options that get past it, if any do


def require_settled(
    table: Table, spec: Specification, refusals: Mapping[str, InputError], options: DataOptions
) -> None:
    """`refusals` has the columns that are neither numbers nor levels."""
    faults = _of_columns(refusals, spec)
    others = table.with_columns({n: c for n, c in table.columns.items() if n not in refusals})
    if options.missing == "error" and (gaps := refusal_of_gaps(others)):
        faults.append(Fault(str(gaps), {"missing": "impute"}))
    if spec.target.column and (faults or options.reversed_by_event):
        try:
            faults += _of_event(table, spec.target.column, options)
        except InputError as error:  # alone, it waits until rows with gaps have been dropped
            faults += [Fault(str(error))] * bool(faults)
    if faults:
        raise _as_one(faults)


def _of_columns(refusals: Mapping[str, InputError], spec: Specification) -> list[Fault]:
    names = list(refusals)
    texts = [str(refusals[name]) for name in names[:MOST_NAMES_LISTED]]
    if rest := names[MOST_NAMES_LISTED:]:
        texts.append(f"These cannot be used as they are either: {listed(rest)}.")
    can_drop = spec.written.isdisjoint(names) and len(names) < len(sources_of(spec.factors))
    return [Fault(text, {"drop": names} if can_drop else None) for text in texts]


def _of_event(table: Table, target: str, options: DataOptions) -> list[Fault]:
    event, other = choose_labels(table, target, options.event)
    stated = options.event is not None or table.about(target).codes
    if stated or not options.reversed_by_event or not is_a_guess(event, other):
        return []
    labelled = table.take(~is_missing(table.columns[target]))
    rarer = event if is_event(labelled, target, event, other).mean() <= 0.5 else other
    text = event_in_doubt(options.reversed_by_event, event, other)
    return [Fault(f"{text} The rarer is {rarer!r}.", {"event": rarer})]


def _as_one(faults: list[Fault]) -> InputError:
    lines = ["The table has several things to settle.", *(f"- {fault.text}" for fault in faults)]
    text = "\n".join(lines) if len(faults) > 1 else faults[0].text
    remedies = [fault.remedy for fault in faults if fault.remedy]
    if len(remedies) < len(faults):
        return InputError(text)
    return Unsettled(text, {name: value for each in remedies for name, value in each.items()})
