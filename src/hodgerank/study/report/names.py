"""The names of the report's files, kept apart so that planning a study imports no matplotlib."""

CREATOR = "the report stage of hodgerank"  # in each figure's metadata
PAGE = "report.html"
FIGURE_FOLDER = "figures"

# Users know this figure's files, and its section of the page, by the one name in every sport.
LEADERS_FIGURE = "horses"
SEARCH_FIGURE = "search"
FIGURES = (
    "gains",
    "accuracy",
    LEADERS_FIGURE,
    "coverage",
    "calibration",
    "residuals",
    "bank",
    "windows",
    SEARCH_FIGURE,
)
SUFFIXES = (".svg", ".pdf")


def figure_names(searched: bool) -> list[str]:
    """List the figures of a study with or without a search."""
    return [name for name in FIGURES if searched or name != SEARCH_FIGURE]


def figure_files(searched: bool) -> list[str]:
    """List the files in `FIGURE_FOLDER` of a study with or without a search."""
    return [name + suffix for name in figure_names(searched) for suffix in SUFFIXES]
