"""Draw the report's figures, each the width of a journal's column."""

from hodgerank.progress import tracked
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.bank import draw_bank
from hodgerank.study.report.figures.calibration import draw_calibration, draw_residuals
from hodgerank.study.report.figures.canvas import house_style
from hodgerank.study.report.figures.coverage import draw_coverage
from hodgerank.study.report.figures.intervals import draw_accuracy, draw_gains
from hodgerank.study.report.figures.leaders import draw_leaders
from hodgerank.study.report.figures.rendering import Rendered, render
from hodgerank.study.report.figures.search import draw_search
from hodgerank.study.report.figures.windows import draw_windows
from hodgerank.study.report.names import LEADERS_FIGURE, SEARCH_FIGURE, figure_names

DRAWINGS = {
    "gains": draw_gains,
    "accuracy": draw_accuracy,
    LEADERS_FIGURE: draw_leaders,
    "coverage": draw_coverage,
    "calibration": draw_calibration,
    "residuals": draw_residuals,
    "bank": draw_bank,
    "windows": draw_windows,
    SEARCH_FIGURE: draw_search,
}


def draw_figures(contents: Contents) -> dict[str, Rendered]:
    """Draw and render each of the study's figures, by name."""
    names = figure_names(searched=contents.search is not None)
    figures = {}
    with house_style():
        for name in tracked(names, "Drawing the figures"):
            figure = DRAWINGS[name](contents)
            figures[name] = render(figure, contents.simulated)
    return figures
