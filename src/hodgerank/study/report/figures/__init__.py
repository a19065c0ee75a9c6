"""Draw the report's figures, each the width of a journal's column."""

from functools import partial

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
from hodgerank.study.report.names import SEARCH_FIGURE, figure_stem, study_figures

STUDY_DRAWINGS = {
    "leaders": draw_leaders,
    "coverage": draw_coverage,
    "windows": draw_windows,
    SEARCH_FIGURE: draw_search,
}
MARKET_DRAWINGS = {
    "gains": draw_gains,
    "accuracy": draw_accuracy,
    "calibration": draw_calibration,
    "residuals": draw_residuals,
    "bank": draw_bank,
}


def draw_figures(contents: Contents) -> dict[str, Rendered]:
    """Draw and render each of the study's figures, by its `figure_stem`."""
    drawings = {}
    for name in study_figures(searched=contents.search is not None):
        drawings[figure_stem(name)] = partial(STUDY_DRAWINGS[name], contents)
    for market in contents.markets:
        for name, draw in MARKET_DRAWINGS.items():
            drawings[figure_stem(name, market.prefix)] = partial(draw, market)

    figures = {}
    with house_style():
        for stem in tracked(list(drawings), "Drawing the figures"):
            figures[stem] = render(drawings[stem](), contents.simulated)
    return figures
