"""Lay out and style the figures, and render them as SVG and PDF."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from hodgerank.io.fonts import choose_font, ignore_missing_letters
from hodgerank.io.labels import short_name
from hodgerank.study.report.formats import compact
from hodgerank.study.report.names import CREATOR

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
BLUE, VERMILION = COLOURS[:2]
INK, GREY, PALE = "#222222", "#777777", "#e4e4e4"

# In inches. Margins are set by hand, since matplotlib's layout engines draw each figure twice more.
WIDTH, RIGHT, BOTTOM, GAP, LINE = 3.4, 0.22, 0.4, 0.26, 0.15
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
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"major.size": 0, "major.pad": 3}.items()
    },
}


class Rendered(NamedTuple):
    svg: bytes
    pdf: bytes


@contextmanager
def house_style() -> Iterator[None]:
    """Apply the report's style, ignoring the user's matplotlibrc."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        ignore_missing_letters()  # an SVG's viewer brings its own fonts
        yield


def panels(heights: Sequence[float], left: float = 0.5, legend_rows: int = 0) -> list[Axes]:
    """Create a figure and return its axes from top to bottom, with room for their titles and a legend."""
    tall = sum(heights) + GAP * len(heights) + BOTTOM + LINE * legend_rows + 0.04
    figure = Figure(figsize=(WIDTH, tall))
    floors = tall - np.cumsum(np.add(heights, GAP)) - 0.02
    stack = [
        figure.add_axes((left / WIDTH, floor / tall, 1 - (left + RIGHT) / WIDTH, height / tall))
        for floor, height in zip(floors, heights, strict=True)
    ]
    for axes, height in zip(stack, heights, strict=True):
        # Placed here, or each drawing would measure every tick's label to place them.
        axes.xaxis.set_label_coords(0.5, -0.2 / height)
        axes.yaxis.set_label_coords((0.14 - left) / (WIDTH - left - RIGHT), 0.5)
        axes.yaxis.set_major_locator(MaxNLocator(3 if height < 1 else 5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda value, _: compact(value))
        axes.tick_params(labelbottom=axes is stack[-1])
        axes.grid(axis="y")
    return stack


def labelled_rows(labels: Sequence[str], legend_rows: int = 0, row_height: float = 0.24) -> Axes:
    """Create axes with a row for each label, from the top down, and a horizontal scale."""
    labels = [shortened_label(label, 32) for label in labels]
    widest = max(
        text_to_path.get_text_width_height_descent(label, FontProperties(), False)[0]
        for label in labels
    )
    (axes,) = panels([row_height * (len(labels) + 0.2)], widest / 72 + 0.14, legend_rows)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda value, _: compact(value))
    axes.grid(axis="x")
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    return axes


def shortened_label(label: str, most: int) -> str:
    """Cut the middle out of a long label, since the names of joint models differ at the end."""
    return short_name(label, most, end=(most - 1) // 2)


def with_legend(axes: Axes, columns: int) -> Figure:
    """Add the legend of these axes at the foot of their figure, and return the figure."""
    figure = cast(Figure, axes.figure)
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles,
        [shortened_label(label, 54 // columns) for label in labels],
        loc="lower center",
        ncols=columns,
    )
    return figure


def set_dates(stack: Sequence[Axes], dates: pd.Series) -> None:
    first, last = dates.min(), dates.max()
    margin = max((last - first) / 50, pd.Timedelta(days=2))
    for axes in stack:
        axes.set_xlim(first - margin, last + margin)
        axes.xaxis.set_ticks([])
    locator = AutoDateLocator(minticks=3, maxticks=7)
    formatter = ConciseDateFormatter(
        locator, formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S"], show_offset=False
    )
    stack[-1].xaxis.set(major_locator=locator, major_formatter=formatter)
    stack[-1].tick_params(axis="x", bottom=True, length=2, width=0.5, color=GREY)
    stack[-1].set_xlabel(f"{first.day} {first:%b %Y} to {last.day} {last:%b %Y}", color=GREY)


def write_message(axes: Axes, message: str) -> None:
    """Write a message on empty axes."""
    axes.text(0.5, 0.75, message, transform=axes.transAxes, ha="center", color=GREY)


def render(figure: Figure, simulated: bool) -> Rendered:
    """Render a figure as SVG and PDF. The same figure always gives the same bytes."""
    if simulated:
        top = 1 - 0.03 / figure.get_figheight()
        figure.text(
            1 - RIGHT / WIDTH,
            top,
            "SIMULATED DATA",
            ha="right",
            va="top",
            color=VERMILION,
            weight="bold",
        )
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Creator": CREATOR, "Date": None})
    for text in figure.findobj(Text):
        outline(text)
    figure.savefig(pdf, format="pdf", metadata={"Creator": CREATOR, "CreationDate": None})
    return Rendered(re.sub(rb'<path d="[^"]*"', rounded_path, svg.getvalue()), pdf.getvalue())


def rounded_path(path: re.Match[bytes]) -> bytes:
    """Cut an SVG path's coordinates to hundredths of a point."""
    return re.sub(rb"(\.\d\d)\d+", rb"\1", b" ".join(path[0].split()))


def outline(text: Text) -> None:
    """Draw text as outlines, since publishers refuse Type 3 fonts and embedding TrueType doubles the time."""
    text.set_path_effects([Normal()])
    if not choose_font(text):
        text.set_text(
            text.get_text().partition(":")[0]
        )  # label the horse by its number in the table
