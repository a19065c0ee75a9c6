"""Render a figure as SVG and PDF."""

import io
import re
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from hodgerank.io.fonts import choose_font
from hodgerank.study.report.figures.canvas import RIGHT, VERMILION, WIDTH
from hodgerank.study.report.names import CREATOR


class Rendered(NamedTuple):
    svg: bytes
    pdf: bytes


def render(figure: Figure, simulated: bool) -> Rendered:
    """Render a figure, marked if it is `simulated`. The same figure always gives the same bytes."""
    if simulated:
        right = 1 - RIGHT / WIDTH
        top = 1 - 0.03 / figure.get_figheight()
        mark = "SIMULATED DATA"
        figure.text(right, top, mark, ha="right", va="top", color=VERMILION, weight="bold")

    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Creator": CREATOR, "Date": None})
    short_svg = re.sub(rb'<path d="[^"]*"', _rounded_path, svg.getvalue())

    for text in figure.findobj(Text):
        outline(text)
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"Creator": CREATOR, "CreationDate": None})
    return Rendered(short_svg, pdf.getvalue())


def _rounded_path(path: re.Match[bytes]) -> bytes:
    """Cut an SVG path's coordinates to hundredths of a point."""
    on_one_line = b" ".join(path[0].split())
    return re.sub(rb"(\.\d\d)\d+", rb"\1", on_one_line)


def outline(text: Text) -> None:
    """Draw text as outlines.

    Publishers refuse Type 3 fonts, and embedding TrueType doubles the time.
    """
    text.set_path_effects([Normal()])
    if not choose_font(text):
        # No font has the name's letters, so the competitor goes by its number in the table.
        number, _, _ = text.get_text().partition(":")
        text.set_text(number)
