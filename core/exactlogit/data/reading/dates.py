"""Tells dates, months, quarters and durations from the names of levels."""

import re
from collections.abc import Sequence
from functools import cache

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
