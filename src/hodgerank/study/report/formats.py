"""Format numbers, lists and settings for the page."""

import math
from collections.abc import Mapping, Sequence

MISSING = "–"


def number(value: float | None, style: str = ",.0f") -> str:
    """Format a number with a true minus sign, or as a dash if it is missing.

    >>> number(-1234.5, "+,.2f"), number(float("nan")), number(3e20), number(-1e-9, "+.5f")
    ('−1,234.50', '–', '3.00e+20', '−1.0e−09')
    """
    if value is None or math.isnan(value):
        return MISSING
    if value == 0:
        style = style.lstrip("+")
    elif abs(value) >= 1e12:
        style = ".2e"
    elif style.startswith("+.") and format(abs(value), style) == format(0, style):
        # Which side of zero a bound lies on is the finding, so it must not round to zero.
        style = "+.1e" if style.endswith("f") else "+.4%"
    return format(value, style).replace("-", "−")


def two_digits(value: float) -> str:
    """Format an amount to two significant digits, or to a whole number if it has more.

    >>> [two_digits(value) for value in (0.000043, 0.1234, 7.26, 1234.6, 0)]
    ['0.000043', '0.12', '7.3', '1,235', '0']
    """
    if value == 0:
        return "0"
    leading_power = math.floor(math.log10(abs(value)))
    decimals = max(1 - leading_power, 0)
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
    return f"{number(low, style)} to {number(high, style)}"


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

    >>> [compact(value) for value in (5e-5, 0.705, -2, 2250, 125_000, 1_500_000, 1e30)]
    ['0.00005', '0.705', '−2', '2,250', '125k', '1.5M', '1e+30']
    """
    if 1e6 <= value < 1e9:
        text = f"{value / 1e6:,.5g}M"
    elif 1e4 <= value < 1e6:
        text = f"{value / 1e3:,.5g}k"
    elif 1e-5 <= round(abs(value), 9) < 1e-4:
        text = f"{value:.5f}"
    else:
        text = f"{float(value):,.5g}"
    return text.replace("-", "−")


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
