"""Format numbers, lists and settings for the page."""

import math
import re
from collections.abc import Mapping, Sequence

MISSING = "–"
MOST_DECIMALS = 9  # anything smaller is the solver's rounding
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float | None, style: str = ",.0f") -> str:
    """Format a number in plain decimals with a true minus sign, or as a dash if it is missing.

    Zero has no sign. But where the style asks for a sign, as of a gain, which side of zero the
    number lies on is the finding, so it gets the decimals that it needs.

    >>> number(-1234.5, "+,.2f"), number(float("nan")), number(3e20), number(-0.001, ".2f")
    ('−1,234.50', '–', '3.0 × 10²⁰', '0.00')
    >>> number(-4.3e-7, "+.5f"), number(2e-4, "+.1%"), number(-1e-15, "+.5f")
    ('−0.0000004', '+0.02%', '0.00000')
    """
    if value is None or math.isnan(value):
        return MISSING
    if math.isfinite(value) and abs(value) >= 1e12:
        return _with_power(value)

    start, decimals, kind = re.split(r"(\d+)", style)
    most = MOST_DECIMALS if start.startswith("+") else int(decimals)
    for places in range(int(decimals), most + 1):
        text = format(value, f"{start}{places}{kind}")
        if float(text.strip("%").replace(",", "")) != 0:
            return text.replace("-", "−")
    return format(0, style.lstrip("+"))


def _with_power(value: float) -> str:
    digits, power = f"{value:.1e}".split("e+")
    return f"{digits.replace('-', '−')} × 10{power.lstrip('0').translate(SUPERSCRIPTS)}"


def decimals_for(spread: float) -> int:
    """Choose the decimals that show three digits of a rating's spread.

    >>> decimals_for(640), decimals_for(3.2), decimals_for(0.05), decimals_for(float("nan"))
    (0, 2, 4, 2)
    """
    if not 0 < spread < math.inf:
        return 2
    return min(max(2 - math.floor(math.log10(spread)), 0), MOST_DECIMALS)


def two_digits(value: float) -> str:
    """Format an amount to two significant digits, or to a whole number if it has more.

    >>> [two_digits(value) for value in (0.000043, 0.1234, 7.26, 1234.6, 0)]
    ['0.000043', '0.12', '7.3', '1,235', '0']
    """
    if value == 0:
        return "0"
    leading_power = math.floor(math.log10(abs(value)))
    decimals = min(max(1 - leading_power, 0), MOST_DECIMALS)
    return number(value, f",.{decimals}f")


def percent(share: float) -> str:
    """Format a share as a percentage, with `two_digits`.

    >>> percent(0.000071), percent(-0.342)
    ('0.0071%', '−34%')
    """
    return f"{two_digits(100 * share)}%"


def interval(row: Mapping[str, float], name: str, style: str) -> str:
    """Format the interval that a row gives in `NAME_low` and `NAME_high`."""
    low = row[f"{name}_low"]
    high = row[f"{name}_high"]
    if math.isnan(low):
        return MISSING
    ends = dict.fromkeys([number(low, style), number(high, style)])  # a sure rank has just one
    return " to ".join(ends)


def p_value(p: float | None) -> str:
    if p is not None and p < 1e-4:
        return "< 0.0001"
    return number(p, ".4f")


def in_words(names: Sequence[str]) -> str:
    """Join names as a sentence would.

    >>> in_words(["a", "b", "c"]), in_words(["a"])
    ('a, b and c', 'a')
    """
    *others, last = names
    if not others:
        return last
    return f"{', '.join(others)} and {last}"


def compact(value: float) -> str:
    """Format an axis label in few characters.

    >>> [compact(value) for value in (5e-7, 0.705, -2, -1e-17, 2250, 125_000, 1_500_000, 1e30)]
    ['0.0000005', '0.705', '−2', '0', '2,250', '125k', '1.5M', '10³⁰']
    """
    size = abs(value)
    if size >= 1e9:
        return _with_power(value).removeprefix("1.0 × ")
    if size >= 1e6:
        return f"{compact(value / 1e6)}M"
    if size >= 1e4:
        return f"{compact(value / 1e3)}k"
    return number(value, f",.{MOST_DECIMALS}f").rstrip("0").removesuffix(".")


def setting(value: object) -> str:
    """Format a setting as it would be written in the config.

    >>> setting({"ridge": [1.0, 0.25], "factors": [["jockey", "draw"], []]})
    'ridge: [1, 0.25]; factors: [[jockey, draw], []]'
    >>> setting({"refit": None, "keep": False})
    'refit: unset; keep: false'
    """
    if value is None:
        return "unset"
    if isinstance(value, Mapping):
        items = [f"{key}: {setting(item)}" for key, item in value.items()]
        return "; ".join(items) or "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(setting, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)
