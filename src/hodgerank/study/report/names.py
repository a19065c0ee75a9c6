"""The names of the report's files, kept apart so that planning a study imports no matplotlib."""

CREATOR = "the report stage of hodgerank"  # in each figure's metadata
PAGE = "report.html"
FIGURE_FOLDER = "figures"
SUFFIXES = (".svg", ".pdf")

SEARCH_FIGURE = "search"
STUDY_FIGURES = ("leaders", "coverage", "windows", SEARCH_FIGURE)
MARKET_FIGURES = ("gains", "accuracy", "calibration", "residuals", "bank")
FORMER_FIGURE = "horses"  # `leaders`, in version 0.3.0. A study deletes it, since it would be stale


def study_figures(searched: bool) -> list[str]:
    """Name the figures that are of no one market, in a study with or without a search."""
    return [name for name in STUDY_FIGURES if searched or name != SEARCH_FIGURE]


def figure_stem(name: str, prefix: str = "") -> str:
    """Return a figure's path in `outdir`, less its suffix. `prefix` is its market's."""
    return f"{prefix}{FIGURE_FOLDER}/{name}"
