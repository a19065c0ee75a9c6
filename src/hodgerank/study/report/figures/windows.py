"""Draw the size, cyclicity and solve time of each day's window."""

import pandas as pd
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
from hodgerank.study.report.coverage import gaps
from hodgerank.study.report.figures.canvas import BLUE, only_message, panels, set_dates, with_legend

TITLES = {
    "vertices": "{Competitors}",
    "edges": "Pairs that met",
    "cyclicity": "Cyclicity",
    "seconds": "Seconds to solve",
}
HOLDOUT_TINT = "#eef3f8"


def draw_windows(contents: Contents) -> Figure:
    # The workflow names the figures' files before it knows the ratings, so this one always exists.
    if contents.windows.empty:
        return only_message("No window was solved")
    windows = broken_at_gaps(contents.windows[["date", *TITLES]])
    holdout_first, holdout_last = pd.to_datetime(contents.study["holdout"])
    stack = panels([0.5] * len(TITLES), legend_rows=1)
    for axes, (column, title) in zip(stack, TITLES.items(), strict=True):
        axes.plot(windows["date"], windows[column], color=BLUE, linewidth=0.8)
        axes.axvspan(holdout_first, holdout_last, color=HOLDOUT_TINT, zorder=0, label="holdout")
        axes.set_title(contents.sport.say(title))
        if column == "seconds":
            axes.set_ylim(0, 1.1 * windows[column].max() or 1)
    set_dates(stack, windows["date"])
    return with_legend(stack[-1], columns=1)


def broken_at_gaps(windows: pd.DataFrame) -> pd.DataFrame:
    """Insert an empty row in each gap in the results, so that no line crosses it."""
    empty_rows = pd.DataFrame({"date": gaps(windows["date"])["first"]})
    return pd.concat([windows, empty_rows]).sort_values("date")
