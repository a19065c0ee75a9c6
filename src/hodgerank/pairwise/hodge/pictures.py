"""Pictures of a ranking and of a decomposition.

They use no pyplot, so they need no screen and change no state.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.io.fonts import choose_font, ignore_missing_letters
from hodgerank.io.labels import short_name
from hodgerank.pairwise.hodge.checks import check_count

log = logging.getLogger(__name__)

MAX_RANKED = 500  # items in a picture of a ranking
MAX_DRAWN = 30  # items in a picture of a decomposition
MAX_NUMBERED = 21  # pairs, if each is to have its value written on it
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
BLUE = "#0072b2"
PARTS = {"flow": "#333333", "gradient": BLUE, "curl": "#d55e00", "harmonic": "#009e73"}


def plot_ranking(table: pd.DataFrame, top: int = 30, component: int = 0) -> Figure:
    """Draw the best items' scores, with their intervals if the table has them.

    Args:
        table: The result of `rank`.
        top: How many items to show, up to 500.
        component: Which component to show; 0 is the largest.

    Returns:
        A Matplotlib figure.
    """
    check_count("top", top, 1)
    members = table[table["component"].isin([component])].sort_values("rank", kind="stable")
    shown = members.head(top)
    if not 0 < len(shown) <= MAX_RANKED:
        raise InputError(
            f"a picture shows 1 to {MAX_RANKED} items of component {component}, not {len(shown):,}"
        )
    figure = Figure(figsize=(7, 1.2 + 0.23 * len(shown)), layout="constrained")
    axes = figure.subplots()
    rows = np.arange(len(shown))
    has_intervals = "score_low" in shown
    if has_intervals:
        low, high = shown["score_low"], shown["score_high"]
        axes.hlines(rows, low, high, color=BLUE, alpha=0.4, linewidth=3)
    axes.plot(shown["score"], rows, "o", color=BLUE, markersize=5)
    labels = [
        f"{short_name(item, 40)}  {place}"
        for item, place in zip(shown["item"], shown["rank"], strict=True)
    ]
    axes.set_yticks(rows, labels, **AS_TEXT)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.set_xlabel("score and its interval" if has_intervals else "score")

    title = f"All {len(members)} items"
    if len(shown) < len(members):
        title = f"Top {len(shown)} of {len(members):,} items"
    if table["component"].nunique() > 1:
        title += f" in component {component}"
    axes.set_title(title)
    axes.grid(color="0.92")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return _with_fonts(figure)


def plot_decomposition(edges: pd.DataFrame) -> Figure:
    """Draw a flow beside its three parts, with arrows that point to the better item.

    Args:
        edges: The result of `decompose`, or some of its rows, with up to 30 items.

    Returns:
        A Matplotlib figure of four panels.
    """
    codes, items = pd.concat([edges["a"], edges["b"]]).factorize()
    if not 0 < len(items) <= MAX_DRAWN:
        raise InputError(
            f"a picture of a complex shows up to {MAX_DRAWN} items, not {len(items):,}: pick some "
            "pairs"
        )
    ends = codes.reshape(2, -1).T
    angles = 2 * np.pi * np.argsort(_circle_order(ends, len(items))) / len(items)
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    scale = edges[list(PARTS)].abs().to_numpy().max() or 1.0
    figure = Figure(figsize=(10, 9), layout="constrained")
    figure.suptitle("flow = gradient + curl + harmonic. Arrows point to the better item.")
    weight = edges["weight"] / edges["weight"].max()
    squares = edges[list(PARTS)].pow(2).mul(weight, axis=0).sum()
    for axes, (part, colour) in zip(figure.subplots(2, 2).flat, PARTS.items(), strict=True):
        has_share = part != "flow" and squares["flow"] > 0
        share = f": {squares[part] / squares['flow']:.1%} of the squared flow" if has_share else ""
        axes.set_title(part + share, color=colour)
        _draw_items(axes, points, items)
        for (start, end), value in zip(points[ends], edges[part], strict=True):
            _draw_edge(axes, start, end, value, scale, colour, numbered=len(edges) <= MAX_NUMBERED)
    return _with_fonts(figure)


def save_picture(figure: Figure, path: Path) -> None:
    with written_aside(path) as scratch, warnings.catch_warnings():
        ignore_missing_letters()
        figure.savefig(scratch, dpi=150)


def _with_fonts(figure: Figure) -> Figure:
    missing = [text.get_text() for text in figure.findobj(Text) if not choose_font(text)]
    if missing:
        log.warning(
            "No installed font has the characters of %r, so the picture shows boxes: try Noto "
            "fonts.",
            missing[0],
        )
    return figure


def _circle_order(ends: np.ndarray, count: int) -> list[int]:
    """Order the items depth first, which tends to put items that met side by side."""
    order = []
    stack = list(reversed(range(count)))
    while stack:
        item = stack.pop()
        if item not in order:
            order.append(item)
            own_pairs = ends[(ends == item).any(axis=1)]
            stack.extend(sorted(own_pairs.ravel(), reverse=True))
    return order


def _draw_items(axes: Axes, points: np.ndarray, items: pd.Index) -> None:
    axes.plot(*points.T, "o", color="0.2", markersize=6)
    for (x, y), item in zip(points, items, strict=True):
        side = "center" if abs(x) < 0.05 else "left" if x > 0 else "right"
        axes.text(
            1.08 * x, 1.12 * y, short_name(item, 16), ha=side, va="center", fontsize=9, **AS_TEXT
        )
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()


def _draw_edge(
    axes: Axes,
    start: np.ndarray,
    end: np.ndarray,
    value: float,
    scale: float,
    colour: str,
    *,
    numbered: bool,
) -> None:
    axes.plot(*zip(start, end, strict=True), color="0.85", linewidth=0.8, zorder=0)
    if abs(value) > 1e-5 * scale:
        worse, better = (start, end) if value > 0 else (end, start)
        width = (0.5 + 3 * abs(value) / scale) * (1 if numbered else 0.5)
        style = {
            "arrowstyle": "-|>",
            "color": colour,
            "linewidth": width,
            "shrinkA": 6,
            "shrinkB": 6,
            "mutation_scale": 13,
        }
        axes.annotate("", tuple(better), tuple(worse), arrowprops=style)
        if numbered:
            box = {"color": "white", "pad": 1}
            x, y = 0.56 * start + 0.44 * end
            axes.text(x, y, f"{abs(value):.3g}", ha="center", va="center", bbox=box, zorder=4)
