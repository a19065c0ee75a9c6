"""The figure files, for those who plan a study and must not load what draws them."""

CREATOR = "the report stage of hodgerank"  # in each figure's metadata
SEARCH_FIGURE = "search"
FIGURES = ("gains", "accuracy", "calibration", "residuals", "bank", "windows", "horses", SEARCH_FIGURE)
SUFFIXES = (".svg", ".pdf")


def figure_files(searched: bool) -> list[str]:
    return [name + suffix for name in FIGURES if searched or name != SEARCH_FIGURE for suffix in SUFFIXES]
