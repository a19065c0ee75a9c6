"""Draw the windows' statistics and the leading horses' ratings over time."""

import pandas as pd
from matplotlib.figure import Figure

from hodgerank.io.labels import short_name
from hodgerank.report.contents import Contents
from hodgerank.report.figures.canvas import BLUE, COLOURS, panels, set_dates, with_legend, write_message

WINDOW_PANELS = {
    "vertices": "Horses",
    "edges": "Pairs that met",
    "cyclicity": "Cyclicity",
    "seconds": "Seconds to solve",
}
HORSE_STYLES = tuple(zip(COLOURS, "os^Dv", strict=True))
LONGEST_GAP = pd.Timedelta(days=21)
HOLDOUT_TINT = "#eef3f8"


def broken_at_gaps(windows: pd.DataFrame) -> pd.DataFrame:
    """Insert an empty row in each long break in racing, so that no line crosses it."""
    gaps = windows["date"].diff()
    resumed = windows.loc[gaps > max(LONGEST_GAP, 3 * gaps.median()), ["date"]]
    return pd.concat([windows, resumed - LONGEST_GAP / 2]).sort_values("date")


def draw_windows(contents: Contents) -> Figure:
    windows = broken_at_gaps(contents.windows[["date", *WINDOW_PANELS]])
    stack = panels([0.5] * len(WINDOW_PANELS), legend_rows=1)
    for axes, (column, title) in zip(stack, WINDOW_PANELS.items(), strict=True):
        axes.plot(windows["date"], windows[column], color=BLUE, linewidth=0.8)
        axes.axvspan(*pd.to_datetime(contents.study["holdout"]), color=HOLDOUT_TINT, zorder=0, label="holdout")
        axes.set_title(contents.sport.say(title))
        if column == "seconds":
            axes.set_ylim(0, 1.1 * windows[column].max() or 1)
    set_dates(stack, windows["date"])
    return with_legend(stack[-1], columns=1)


def draw_horses(contents: Contents) -> Figure:
    top, histories = contents.leaders.top["horse"][: len(HORSE_STYLES)], contents.leaders.histories
    (axes,) = panels([1.9], legend_rows=len(top))
    axes.set_ylabel(f"{short_name(contents.lead, 28)} rating")
    for place, (horse, (colour, marker)) in enumerate(zip(top, HORSE_STYLES, strict=False), 1):
        runs = histories[histories["horse"] == horse]
        label = f"No. {place}: {short_name(horse, 28)}"
        axes.plot(runs["date"], runs[contents.lead], color=colour, marker=marker, ms=2.4, lw=0.7, label=label)
    if top.empty:
        write_message(axes, contents.sport.say("No horse has a rating to compare"))
        axes.set(xticks=[], yticks=[])
    else:
        set_dates([axes], histories.loc[histories["horse"].isin(top), "date"])
    return with_legend(axes, columns=1)
