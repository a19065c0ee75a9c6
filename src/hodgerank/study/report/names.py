"""The names of the figure files, kept apart so that planning a study does not import matplotlib."""

CREATOR = "the report stage of hodgerank"  # in each figure's metadata
SEARCH_FIGURE = "search"
FIGURES = (
    "gains",
    "accuracy",
    "horses",
    "coverage",
    "calibration",
    "residuals",
    "bank",
    "windows",
    SEARCH_FIGURE,
)
SUFFIXES = (".svg", ".pdf")


def figure_files(searched: bool) -> list[str]:
    return [
        name + suffix
        for name in FIGURES
        if searched or name != SEARCH_FIGURE
        for suffix in SUFFIXES
    ]
