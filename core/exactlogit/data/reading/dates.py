"""Tells dates, months, quarters and durations from the names of levels, and reads dates."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

# In English, German, French, Spanish, Italian, Portuguese and Dutch. Each may be cut short.
MONTHS = """
    january february march april may june july august september october november december
    jänner märz mrz mai juni juli oktober dezember janvier février mars avril juin juillet août
    septembre octobre novembre décembre enero febrero marzo abril mayo junio julio agosto
    septiembre octubre noviembre diciembre gennaio febbraio aprile maggio giugno luglio settembre
    ottobre dicembre janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
    januari februari maart mrt mei augustus
"""
_YEAR, _MONTH = r"(19|20)\d\d", r"(0[1-9]|1[0-2])"
_MONTH_AS_NUMBER = re.compile(rf"(0?[1-9]|1[0-2])\.{_YEAR}|{_YEAR}\.{_MONTH}")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])", re.IGNORECASE)
_GAPS = re.compile(r"[-/., ]+")
_ORDERS = (
    "%d %m %Y",
    "%m %d %Y",
    "%m %Y",
    "%d %b %Y",
    "%b %d %Y",
    "%b %Y",
    "%d %B %Y",
    "%B %d %Y",
    "%B %Y",
)


def read_dates(texts: Sequence[str]) -> np.ndarray:
    """NaT where a text is no date. A day may come first or second only if the texts show which."""
    import pandas as pd

    def read(texts: list[str], form: str) -> np.ndarray:
        return (
            pd.to_datetime(texts, format=form, errors="coerce", utc=True)
            .tz_localize(None)
            .to_numpy()
        )

    iso = read(
        [_QUARTER.sub(lambda q: f"{q[1]}-{3 * int(q[2]) - 2:02}", t) for t in texts], "ISO8601"
    )
    if not np.isnat(iso).any():
        return iso
    spaced = [_GAPS.sub(" ", text) for text in texts]
    whole = [dates for form in _ORDERS if not np.isnat(dates := read(spaced, form)).any()]
    return whole[0] if whole and all((dates == whole[0]).all() for dates in whole) else iso


def are_months(texts: Sequence[str]) -> bool:
    """Whether these are all like 05.2023, which would pass for a number."""
    return bool(texts) and all(map(_MONTH_AS_NUMBER.fullmatch, texts))


def is_date(text: str) -> bool:
    return bool(_dates().fullmatch(text))


@cache
def _dates() -> re.Pattern[str]:
    names = sorted({name[:end] for name in MONTHS.split() for end in range(3, len(name) + 1)})
    month, day, gap = f"({'|'.join(names)})", r"\d\d?(st|nd|rd|th)?", r"([-/.,_:'\s]|\bde\b)*"
    year = rf"(fy ?)?({_YEAR}|\d\d)"
    part = r"(q|qtr|quarter|quartal)\.?\s?[1-4]|[1-4](st|nd|rd|th|\.)?\s?(q|qtr|quarter|quartal)"
    period = rf"({part}|[hst][1-4]|(m|w|wk|kw|week)\s?\d\d?|0?[1-9]|1[0-2])"
    spellings = [
        r"\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d",
        rf"({day}{gap})?{month}{gap}({day}{gap})?{year}|{year}{gap}{month}({gap}{day})?",
        rf"({part}){gap}{year}|{year}{gap}({part})",
        rf"{_YEAR}(?!\d){gap}{period}|{period}[-/._\s]{_YEAR}|{_MONTH}/\d\d",
        r"(-?\d+ days?,? \+?)?\d+:\d\d:[\d.]+",
    ]
    weekday, time = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(,?[ T:]\d\d?:.*)?"
    return re.compile(f"{weekday}({'|'.join(spellings)}){time}", re.IGNORECASE)
