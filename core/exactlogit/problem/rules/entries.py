"""Brings an option's natural forms to one: a tuple with an entry for each rule. No table is needed.

An entry is a text, as a flag gives it, or the same parts in a tuple or a dict.
"""

from numbers import Number
from typing import Any

from exactlogit.problem.rules.arguments import is_collection, is_mapping
from exactlogit.problem.rules.names import EVERY

Entries = tuple[Any, ...]


def one_or_many(given: Any) -> Entries:
    if given is None:
        return ()
    return _frozen(given) if is_collection(given) and not isinstance(given, dict) else (given,)


def name_sets(given: Any) -> Entries:
    """A dict's keys only label its sets."""
    return one_or_many(given.values() if isinstance(given, dict) else given)


def counted_sets(given: Any) -> Entries:
    if isinstance(given, dict) and "count" not in given:
        return _frozen(given.items())
    entries = one_or_many(given)
    return (entries,) if entries and isinstance(entries[0], Number) else entries


def requirements(given: Any) -> Entries:
    """Flags come as a list, so only a tuple can be one bare pair."""
    is_pair = isinstance(given, tuple) and len(given) == 2 and any(map(_is_bare_name, given))
    return (_frozen(given),) if is_pair else by_name(given)


def _is_bare_name(given: Any) -> bool:
    return not is_collection(given) and ":" not in str(given) and "->" not in str(given)


def ranges(given: Any) -> Entries:
    entries = by_name(given)
    for_all = entries and all(end is None or isinstance(end, Number) for end in entries)
    return ((EVERY, entries),) if for_all else entries


def values_by_name(given: Any) -> Any:
    """A mapping, or texts such as "A=5"."""
    if is_mapping(given):
        return {str(name): value for name, value in given.items()}
    texts = one_or_many(given)
    if all(isinstance(text, str) and "=" in text for text in texts):
        return dict(text.rsplit("=", 1) for text in texts)
    return given


def by_name(given: Any) -> Entries:
    return _frozen(given.items()) if is_mapping(given) else one_or_many(given)


def _frozen(given: Any) -> Any:
    """Nested collections as tuples, since a generator can be read only once."""
    if not is_collection(given) or isinstance(given, dict):
        return given
    return tuple(map(_frozen, sorted(given, key=str) if isinstance(given, set) else given))
