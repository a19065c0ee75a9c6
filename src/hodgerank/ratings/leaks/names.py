"""The rule on names: a column that is called like a result or a price is taken to be one."""

import re
from collections.abc import Sequence

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key

USE_LATER = "move it to `after_race`, whose numbers are used from earlier days alone"

# Each pattern is matched against the whole of a `column_key`, which has only letters and digits.
PLACES = (
    r"won|win|winner|placed?|result|outcome|rank|fin|pla|plc|placing",
    r"(fin|final|finish|finishing)?(pos|position|place|order)(text|num)?",
)
MARGINS = (
    r"(ovr|overall|total|dist|distance)?(btn|beaten)(by|lengths|distance)?",
    r"lengths?(behind|beaten)?|lbw|margins?",
)
TIMES = (
    r"(finish|finishing|win|winning|run)?(time|secs|seconds)\d*",
    r"(finish|finishing|win|winning|run)time(s|secs?|seconds)",
    r"(official|final|overall)time",
)
DURING_THE_CONTEST = (
    r"sec(tional)?s?(times?)?\d*",
    r"(sec(tion(al)?)?|split)\d+(time|pos|position|margin)?",
    r"(section|split)(s|times?)\d*",
    r"(last|final)\d+[mf](time)?",
    r"(position|behind)sec\d*",
    r"(running|inrunning|call)pos(itions?)?\d*",
    r"(inrunning|race)?comments?",
    r"completed|sets|[fh]tr|shots(ontarget)?|corners",
)
AWARDED_AFTERWARDS = (
    r"rpr|ts|topspeed|racingpostrating",
    r"prize(money|won)?|winnings",
)
PRICES = (
    r"(win|place|decimal|final|starting|paid|closing)?(odds|price)",
    r"(closing|paid)?drawodds",
    r"dec|[bi]?sp|betfairsp|(is)?fav(ou?rite)?",
    r"(ip|pre)(min|max|vol)|(morning)?wap",
    r"(win|place)(dividend|combination)\d*",
)
TELLING_NAME = re.compile(
    "|".join([*PLACES, *MARGINS, *TIMES, *DURING_THE_CONTEST, *AWARDED_AFTERWARDS, *PRICES])
)
PRICE_WORD = re.compile(r"odds|price|moneyline|spread", re.IGNORECASE)  # anywhere in a name


def is_telling(name: str) -> bool:
    """Say whether a column's name is that of a result or a price.

    >>> [is_telling(name) for name in ("Finish Time", "closing_odds", "sale_price", "off_time")]
    [True, True, False, False]
    """
    return bool(TELLING_NAME.fullmatch(column_key(name)))


def may_be_price(name: str) -> bool:
    """Say whether a name mentions a price.

    That is too little to refuse a column that the user chose, such as `sale_price`. It is enough
    not to hand a column to a function unasked.
    """
    return bool(PRICE_WORD.search(name))


def check_names(names: Sequence[str], setting: str) -> None:
    """Raise `InputError` for a column whose name says that it holds a result or a price.

    Args:
        names: The columns, as the user knows them.
        setting: The config key that names them, for the error.
    """
    for name in names:
        if is_telling(name):
            raise InputError(
                f"`{setting}` names `{name}`, which tells the result or the odds: {USE_LATER}. "
                "If yours is known beforehand, as a starting time is, give the column another name"
            )
