"""Numbers as the page shows them."""

import math
from collections.abc import Sequence

MISSING = "–"


def number(value: float | None, style: str = ",.0f") -> str:
    """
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


def interval(low: float, high: float, style: str) -> str:
    return MISSING if math.isnan(low) else f"{number(low, style)} to {number(high, style)}"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else number(p, ".4f")


def in_words(names: Sequence[str]) -> str:
    """
    >>> in_words(["a", "b", "c"]), in_words(["a"])
    ('a, b and c', 'a')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
