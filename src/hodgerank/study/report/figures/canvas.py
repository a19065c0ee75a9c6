"""Lay out and style the figures."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from hodgerank.io.fonts import ignore_missing_letters
from hodgerank.io.labels import short_name
from hodgerank.study.report.formats import compact

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
VERMILION = "#d55e00"
COLOURS = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00")
INK = "#222222"
GREY = "#777777"
PALE = "#e4e4e4"

# In inches. Margins are set by hand, since matplotlib's layout engines draw each figure twice more.
WIDTH = 3.4
RIGHT = 0.22
BOTTOM = 0.4
GAP = 0.26  # above each panel, for its title
LINE = 0.15  # a row of the legend

POINTS_PER_INCH = 72
LEGEND_LETTERS = 54  # across the figure
TICK_STEPS = [1, 2, 5, 10]
DATE_FORMATS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S"]
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "axes.titlesize": 7,
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "axes.titley": 1,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": PALE,
    "grid.linewidth": 0.4,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.4,
    "xtick.bottom": False,  # even a tick of no length takes time to draw
    "ytick.left": False,
    "axes.facecolor": "none",
    "path.simplify_threshold": 0.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "hodgerank",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 3,
    "ytick.major.pad": 3,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Apply the report's style, ignoring the user's matplotlibrc."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        ignore_missing_letters()  # an SVG's viewer brings its own fonts
        yield


def panels(heights: Sequence[float], left: float = 0.5, legend_rows: int = 0) -> list[Axes]:
    """Create a figure with room for titles and a legend, and return its axes from top to bottom."""
    figure_height = sum(heights) + GAP * len(heights) + BOTTOM + LINE * legend_rows + 0.04
    figure = Figure(figsize=(WIDTH, figure_height))
    floors = figure_height - np.cumsum(np.add(heights, GAP)) - 0.02
    width_share = 1 - (left + RIGHT) / WIDTH
    stack = []
    for floor, height in zip(floors, heights, strict=True):
        box = (left / WIDTH, floor / figure_height, width_share, height / figure_height)
        stack.append(figure.add_axes(box))

    for axes, height in zip(stack, heights, strict=True):
        # Placed here, or each drawing would measure every tick's label to place them.
        axes.xaxis.set_label_coords(0.5, -0.2 / height)
        axes.yaxis.set_label_coords((0.14 - left) / (WIDTH - left - RIGHT), 0.5)
        most_ticks = 3 if height < 1 else 5
        axes.yaxis.set_major_locator(MaxNLocator(most_ticks, steps=TICK_STEPS))
        axes.yaxis.set_major_formatter(tick_label)
        axes.tick_params(labelbottom=axes is stack[-1])
        axes.grid(axis="y")
    return stack


def tick_label(value: float, _position: float) -> str:
    return compact(value)


def labelled_rows(labels: Sequence[str], legend_rows: int = 0, row_height: float = 0.24) -> Axes:
    """Create axes with a row for each label, from the top down, and a horizontal scale."""
    labels = [shortened_label(label, 32) for label in labels]
    left = max(map(_width_in_inches, labels)) + 0.14
    height = row_height * (len(labels) + 0.2)
    (axes,) = panels([height], left, legend_rows)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=TICK_STEPS))
    axes.xaxis.set_major_formatter(tick_label)
    axes.grid(axis="x")
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    return axes


def _width_in_inches(label: str) -> float:
    width, _, _ = text_to_path.get_text_width_height_descent(label, FontProperties(), False)
    return width / POINTS_PER_INCH


def shortened_label(label: str, most: int) -> str:
    """Cut the middle out of a long label, since the names of joint models differ at the end."""
    return short_name(label, most, end=(most - 1) // 2)


def with_legend(axes: Axes, columns: int) -> Figure:
    """Add the legend of these axes at the foot of their figure, and return the figure."""
    figure = cast(Figure, axes.figure)
    handles, labels = axes.get_legend_handles_labels()
    labels = [shortened_label(label, LEGEND_LETTERS // columns) for label in labels]
    figure.legend(handles, labels, loc="lower center", ncols=columns)
    return figure


def set_dates(stack: Sequence[Axes], dates: pd.Series) -> None:
    """Make each of the axes span the dates, and label the lowest."""
    first = dates.min()
    last = dates.max()
    margin = max((last - first) / 50, pd.Timedelta(days=2))
    for axes in stack:
        axes.set_xlim(first - margin, last + margin)
        axes.xaxis.set_ticks([])

    lowest = stack[-1]
    locator = AutoDateLocator(minticks=3, maxticks=7)
    formatter = ConciseDateFormatter(locator, formats=DATE_FORMATS, show_offset=False)
    lowest.xaxis.set(major_locator=locator, major_formatter=formatter)
    lowest.tick_params(axis="x", bottom=True, length=2, width=0.5, color=GREY)
    lowest.set_xlabel(f"{first.day} {first:%b %Y} to {last.day} {last:%b %Y}", color=GREY)


def write_message(axes: Axes, message: str) -> None:
    """Write a message on empty axes."""
    axes.text(0.5, 0.75, message, transform=axes.transAxes, ha="center", color=GREY)


def only_message(message: str) -> Figure:
    """Create a figure that just says why there is nothing to draw."""
    (axes,) = panels([0.6])
    write_message(axes, message)
    axes.set(xticks=[], yticks=[])
    return cast(Figure, axes.figure)
