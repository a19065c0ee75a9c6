"""Parse one cell as a number, a date or a time of day. A parser returns None for other text."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from hodgerank.errors import InputError

_MISSING_MARKS = ["", "-", "--", "–", "—", ".", "?"]
_MISSING_WORDS = ["na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"]
MISSING = frozenset(_MISSING_MARKS + _MISSING_WORDS)
FLAGS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], 1)
FLAGS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], 0)
_PLACE = re.compile(r"(?:=|DH)?\s*(\d{1,4})(?:[.,]0*|ST|ND|RD|TH)?\s*(?:=|DH|\(DH\))?")


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{thousands}'\u2019 ]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:{whole})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


# The forms that East Asian keyboards type.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NUMBERS = {
    "point": (_number_pattern(".", ","), str.maketrans("−", "-", ",'\u2019 ")),
    "comma": (_number_pattern(",", "."), str.maketrans("−,", "-.", ".'\u2019 ")),
}


def number(text: str, convention: str) -> float | None:
    """Parse a finite number with a decimal `point` or `comma`. Its thousands may be grouped.

    >>> number("1,200", "point"), number("1,200", "comma"), number("1,25", "point")
    (1200.0, 1.2, None)
    """
    pattern, plain = _NUMBERS[convention]
    if not text.isascii():
        text = text.translate(_FULL_WIDTH)
    # Most numbers are simple, and need no pattern.
    is_simple = convention == "point" and text.replace(".", "", 1).removeprefix("-").isdigit()
    if not is_simple and not pattern.fullmatch(text):
        return None
    try:
        value = float(text if is_simple else text.translate(plain))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def possible_numbers(text: str) -> dict[str, float]:
    """Return the text's value under each decimal mark with which it is a number."""
    values = {mark: number(text, mark) for mark in _NUMBERS}
    return {mark: value for mark, value in values.items() if value is not None}


_TIME_AFTER = re.compile(
    r"(?:t|,?\s+)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[-+]\d\d:?\d*)?$"
)
_DECORATION = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b|\bof\b"
)
_LAYOUTS = {
    "day-first": "%d %m {year}",
    "month-first": "%m %d {year}",
    "year-first": "{year} %m %d",
}
_NAMED_MONTHS = [
    layout.format(month)
    for layout in ["%d {} %Y", "{} %d %Y", "%Y {} %d", "%d {} %y", "{} %d %y"]
    for month in ["%b", "%B"]
]
_SPREADSHEET_DAY = re.compile(r"[1-6]\d{4}(?:[.,](\d+))?")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)


def calendar_day(text: str, convention: str) -> date | None:
    """Parse a date, ignoring any time or zone. `convention` is the `date_order`, if it matters.

    >>> texts = ["03/04/2021", "Thu 4th March 2021", "13/04/2021"]
    >>> [str(calendar_day(text, "month-first")) for text in texts]
    ['2021-03-04', '2021-03-04', 'None']
    """
    return _day(_TIME_AFTER.sub("", text.lower()), convention)


def given_day(value: object, keyword: str) -> date:
    """Return the day that a keyword argument names. Raise `InputError` unless it is just one."""
    readings = [calendar_day(str(value), order) for order in ("day-first", "month-first")]
    days = {day for day in readings if day}
    if len(days) != 1:
        raise InputError(f"{keyword} {str(value)[:40]!r} should be written like 2025-05-13")
    return days.pop()


@lru_cache(maxsize=1 << 16)  # a column of timestamps repeats each day many times
def _day(bare: str, order: str) -> date | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d|(?:18|19|20)\d{6}(?:\.0)?", bare):
        with suppress(ValueError):
            return date.fromisoformat(bare.removesuffix(".0"))
    if _SPREADSHEET_DAY.fullmatch(bare):
        return _SPREADSHEET_DAY_ZERO + timedelta(int(bare[:5]))
    parts = re.findall(r"\d+|[^\W\d]+", _DECORATION.sub("", bare))
    if len(parts) != 3:
        return None
    if not all(part.isdigit() for part in parts):
        layouts = _NAMED_MONTHS
    elif len(parts[0]) == 4:
        layouts = ["%Y %m %d"]
    else:
        layouts = [_LAYOUTS[order].format(year=year) for year in ["%Y", "%y"]]
    for layout in layouts:
        with suppress(ValueError):
            day = datetime.strptime(" ".join(parts), layout).date()
            last_century = "%y" in layout and day.year > date.today().year + 1
            return day.replace(year=day.year - 100) if last_century else day
    return None


_CLOCK = re.compile(
    r"(?:\d+[-/.]\d+[-/.]\d+[t ])?(\d{1,2})(?:[:.,h]?([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
    r"\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt|bst|(?<=:\d\d)[-+]\d\d:\d\d)?"
)


def time_after_date(text: str) -> int | None:
    """Return the seconds since midnight that follow a date, if any do.

    >>> time_after_date("2024-01-05T01:00:30Z"), time_after_date("2024-01-05")
    (3630, None)
    >>> time_after_date("45296.25")
    21600
    """
    if text[4:5] == "-" and text[13:14] == ":":  # the usual layout needs no search
        return _seconds_after_date(text[10:].lower())
    numbered = _SPREADSHEET_DAY.fullmatch(text)
    if numbered:
        return round(float(f"0.{numbered[1] or 0}") * 86_400)
    found = _TIME_AFTER.search(text.lower())
    return _seconds_after_date(found[0]) if found else None


@lru_cache(maxsize=1 << 17)  # a day has no more seconds
def _seconds_after_date(time: str) -> int | None:
    return seconds_of_day(re.sub(r"^[t, ]+|[-+][\d:]+$", "", time))


def seconds_of_day(text: str) -> int | None:
    """Parse a time of day as seconds since midnight.

    >>> {seconds_of_day(text) for text in ["13:05", "1:05 PM", "13.05", "1305", "13:05:00"]}
    {47100}
    """
    shortened = re.fullmatch(r"[1-9]\d?[.,]\d", text)  # a spreadsheet makes 2.3 of 2.30
    match = _CLOCK.fullmatch(f"{text}0" if shortened else text.lower())
    if not match:
        return None
    hour, minute, second = (round(float(part or 0)) for part in match.groups()[:3])
    half_of_day = match[4]
    if hour > (12 if half_of_day else 23):
        return None
    if half_of_day:
        hour %= 12
    if half_of_day == "p":
        hour += 12
    return 3600 * hour + 60 * minute + second


def place(text: str) -> int | None:
    """Read a finishing place, in a race or on a ballot.

    >>> [place(text) for text in ["1st", "=2", "3.0", "1 DH", "DNF"]]
    [1, 2, 3, 1, None]
    """
    found = _PLACE.fullmatch(text.upper())
    return int(found[1]) if found else None
