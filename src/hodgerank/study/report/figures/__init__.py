"""Draw the report's figures, each the width of a journal's column."""

from hodgerank.progress import tracked
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.bank import draw_bank
from hodgerank.study.report.figures.calibration import draw_calibration, draw_residuals
from hodgerank.study.report.figures.canvas import Rendered, house_style, render
from hodgerank.study.report.figures.coverage import draw_coverage
from hodgerank.study.report.figures.intervals import draw_accuracy, draw_gains
from hodgerank.study.report.figures.ratings import draw_horses, draw_windows
from hodgerank.study.report.figures.search import draw_search
from hodgerank.study.report.names import FIGURES, SEARCH_FIGURE

DRAWINGS = {
    "gains": draw_gains,
    "accuracy": draw_accuracy,
    "coverage": draw_coverage,
    "calibration": draw_calibration,
    "residuals": draw_residuals,
    "bank": draw_bank,
    "windows": draw_windows,
    "horses": draw_horses,
    SEARCH_FIGURE: draw_search,
}


def draw_figures(contents: Contents) -> dict[str, Rendered]:
    names = tracked(
        [name for name in FIGURES if name != SEARCH_FIGURE or contents.search],
        "Drawing the figures",
    )
    with house_style():
        return {
            name: render(DRAWINGS[name](contents), contents.study["simulated"]) for name in names
        }
