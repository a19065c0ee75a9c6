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


def interval(row: Mapping[str, float], name: str, style: str) -> str:
    """Format the interval that a row gives in `NAME_low` and `NAME_high`."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return MISSING if math.isnan(low) else f"{number(low, style)} to {number(high, style)}"


def p_value(p: float | None) -> str:
    return "< 0.0001" if p is not None and p < 1e-4 else number(p, ".4f")


def in_words(names: Sequence[str]) -> str:
    """Join names as a sentence would.

    >>> in_words(["a", "b", "c"]), in_words(["a"])
    ('a, b and c', 'a')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def compact(value: float) -> str:
    """Format an axis label in few characters.

    >>> [compact(value) for value in (5e-5, 0.705, -2, 2250, 125_000, 1_500_000, 1e30)]
    ['0.00005', '0.705', '−2', '2,250', '125k', '1.5M', '1e+30']
    """
    unit, mark = (1e6, "M") if 1e6 <= value < 1e9 else (1e3, "k") if 1e4 <= value < 1e6 else (1, "")
    style = ".5f" if 1e-5 <= round(abs(value), 9) < 1e-4 else ",.5g"
    return format(value / unit, style).replace("-", "−") + mark


def setting(value: object) -> str:
    """Format a setting as it would be written in the config.

    >>> setting({"ridge": [1.0, 0.25], "factors": [["jockey", "draw"], []], "refit": None, "keep": False})
    'ridge: [1, 0.25]; factors: [[jockey, draw], []]; refit: unset; keep: false'
    """
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {setting(item)}" for key, item in value.items()) or "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(setting, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "unset" if value is None else str(value)
