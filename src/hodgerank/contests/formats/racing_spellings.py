"""Parse racing's spellings of margins, weights, distances and odds.

Each reader takes lower-case text. It returns NaN for a spelling of no value, and None for any text
but a spelling.
"""

import math
import re
import unicodedata

from hodgerank.contests.weight_scale import METRES_PER_FURLONG
from hodgerank.io.tables.endings import WALKOVER_WORDS

POUNDS_PER_KILOGRAM = 1 / 0.45359237
METRES_PER_YARD = METRES_PER_FURLONG / 220
UNITS = {
    "weight_kg": POUNDS_PER_KILOGRAM,
    "distance_yards": METRES_PER_YARD,
    "distance_furlongs": METRES_PER_FURLONG,
    "distance_miles": METRES_PER_FURLONG * 8,
}

# In lengths, as rpscrape has them, so that its files and those that keep the words agree.
_MARGINS = {
    0.0: "dht dh deadheat",
    0.05: "nse ns nose",
    0.1: "shd sh shthd shorthead",
    0.2: "hd head snk shtnk shortneck",
    0.3: "nk n neck",
    0.4: "lgnk lnk longneck",
    30.0: "dist dis dst distance",
    math.nan: f"ml to tailedoff {WALKOVER_WORDS}",
}
_LENGTHS = {word: lengths for lengths, words in _MARGINS.items() for word in words.split()}
_DECIMAL = r"\d+(?:[.,]\d+)?|[.,]\d+"
_AMOUNT = rf"(?:\d+ ?)?[¼½¾⅛⅜⅝⅞]|(?:\d+[ .-])?\d/[1-9]\d?|{_DECIMAL}"
_MARGIN = re.compile(rf"({_AMOUNT}) ?(?:l|len|lens|lengths?)?")
_STONES = re.compile(r"(\d{1,2}) ?(?:[-–]|st(?:ones?)?) ?(?:(0?\d|1[0-3]) ?(?:lbs?)?)?(?<![-–])")
_WEIGHT = re.compile(rf"({_DECIMAL}) ?(?:(kgs?)|lbs?)")
_METRES = re.compile(r"([1-9]\d{2,3}|[1-9][, ]\d{3}) ?(?:(m|metres|meters)|y|yds?|yards)")
_KILOMETRES = re.compile(rf"({_DECIMAL}) ?km")
_IMPERIAL = re.compile(
    rf"(?=.)(?:({_AMOUNT}) ?(?:m|mi|miles?) ?)?"
    rf"(?:({_AMOUNT}) ?(?:f|fur|furlongs?) ?)?"
    r"(?:(\d+) ?(?:y|yds?|yards))?"
)
_FAVOURITE = r" ?\(?(?:[jc]?-?f(?:av)?|[jc]|\*)?\)?"
_FRACTION = re.compile(rf"({_DECIMAL}) ?(?:[-–/:]|to) ?({_DECIMAL})( on)?{_FAVOURITE}")
_MARKED_NUMBER = re.compile(rf"\*?({_DECIMAL}){_FAVOURITE}")
_DOLLARS = re.compile(rf"\$ ?(\d+(?:\.\d\d?)?){_FAVOURITE}")
_METRES_OR_MILES = re.compile(r"\d\.\d{3} ?m")  # 1.600m could be either
_NO_ODDS = ("sp", "noodds", "nl", "wo", "f", "j", "c")
_EVENS = re.compile(rf"(?:evens?|evn?s|ev|even money){_FAVOURITE}")


def _amount(text: str | None) -> float:
    """Read `1¼`, `1 1/4`, `1-1/4`, `1.1/4` or `1.25`; no text is 0."""
    if not text:
        return 0.0
    if not text[-1].isascii() and not text[-1].isdigit():
        return _amount(text[:-1].strip()) + unicodedata.numeric(text[-1])
    if "/" in text:
        *whole, above, below = map(int, re.split(r"[ ./-]", text))
        return sum(whole) + above / below
    return float(text.replace(",", "."))


def _word(text: str) -> str:
    return re.sub(r"^(?:a |\+)|[-\s./]", "", text)


def is_dead_heat(text: str) -> bool:
    return text[:1] in "dD" and _LENGTHS.get(_word(text.lower())) == 0


def lengths(text: str) -> float | None:
    """Read a margin.

    >>> [lengths(text) for text in ["nk", "sht-hd", "1¼", "1-1/4", "2.5l", "dist", "2.5"]]
    [0.3, 0.1, 1.25, 1.25, 2.5, 30.0, None]
    """
    match = _MARGIN.fullmatch(text)
    if match and not re.fullmatch(_DECIMAL, text):
        return _amount(match[1])
    return math.nan if text == "---" else _LENGTHS.get(_word(text))


def pounds(text: str) -> float | None:
    """Read a weight.

    >>> [pounds(text) for text in ["9-7", "9st 7lb", "10st", "133 lbs", "9-14"]]
    [133.0, 133.0, 140.0, 133.0, None]
    """
    match = _STONES.fullmatch(text)
    if match:
        return 14 * _amount(match[1]) + _amount(match[2])
    match = _WEIGHT.fullmatch(text)
    if match:
        return _amount(match[1]) * (POUNDS_PER_KILOGRAM if match[2] else 1)
    return None


def metres(text: str) -> float | None:
    """Read a distance. `m` is metres after a hundred or more, and miles after less than ten.

    >>> texts = ["1m2f", "2m4½f", "5f 110y", "1 1/16 miles", "1,600m", "2.4km"]
    >>> [round(metres(text)) for text in texts]
    [2012, 4124, 1106, 1710, 1600, 2400]
    """
    match = _METRES.fullmatch(text)
    if match:
        return int(re.sub(r"\D", "", match[1])) * (1.0 if match[2] else METRES_PER_YARD)
    match = _KILOMETRES.fullmatch(text)
    if match:
        return 1000 * _amount(match[1])
    match = _IMPERIAL.fullmatch(text)
    if not match or _METRES_OR_MILES.fullmatch(text):
        return None
    miles, furlongs, yards = map(_amount, match.groups())
    if miles >= 10:
        return None
    return (8 * miles + furlongs + yards / 220) * METRES_PER_FURLONG


def without_favourite_mark(text: str) -> str:
    """Remove the favourite's mark from a plain number, which then has its column's unit.

    >>> [without_favourite_mark(text) for text in ["3.5F", "*2,10", "5/2F"]]
    ['3.5', '2,10', '5/2F']
    """
    match = _MARKED_NUMBER.fullmatch(text.lower())
    return match[1] if match else text


def decimal_odds(text: str) -> float | None:
    """Read fractional odds, evens or a dividend in dollars.

    >>> [decimal_odds(text) for text in ["5/2", "evensf", "11/4f", "2/1 on", "$4.50"]]
    [3.5, 2.0, 3.75, 1.5, 4.5]
    """
    match = _FRACTION.fullmatch(text)
    if match:
        won = _amount(match[1])
        staked = _amount(match[2])
        if match[3]:  # odds on
            won, staked = staked, won
        return (won + staked) / staked if staked else None
    if _EVENS.fullmatch(text):
        return 2.0
    match = _DOLLARS.fullmatch(text)
    if match:
        return float(match[1])
    if text == "---" or _word(text) in _NO_ODDS:
        return math.nan
    return None
