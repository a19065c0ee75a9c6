"""Draw the windows' statistics and the leading horses' ratings over time."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from hodgerank.io.labels import short_name
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.coverage import gaps
from hodgerank.study.report.figures.canvas import (
    BLUE,
    COLOURS,
    panels,
    set_dates,
    with_legend,
    write_message,
)

WINDOW_PANELS = {
    "vertices": "Horses",
    "edges": "Pairs that met",
    "cyclicity": "Cyclicity",
    "seconds": "Seconds to solve",
}
HORSE_STYLES = tuple(zip(COLOURS, "os^Dv", strict=True))
MOST_MARKS = 40  # on a line
HOLDOUT_TINT = "#eef3f8"


def broken_at_gaps(windows: pd.DataFrame) -> pd.DataFrame:
    """Insert an empty row in each gap in the results, so that no line crosses it."""
    return pd.concat([windows, pd.DataFrame({"date": gaps(windows["date"])["first"]})]).sort_values(
        "date"
    )


def draw_windows(contents: Contents) -> Figure:
    windows = broken_at_gaps(contents.windows[["date", *WINDOW_PANELS]])
    stack = panels([0.5] * len(WINDOW_PANELS), legend_rows=1)
    for axes, (column, title) in zip(stack, WINDOW_PANELS.items(), strict=True):
        axes.plot(windows["date"], windows[column], color=BLUE, linewidth=0.8)
        axes.axvspan(
            *pd.to_datetime(contents.study["holdout"]),
            color=HOLDOUT_TINT,
            zorder=0,
            label="holdout",
        )
        axes.set_title(contents.sport.say(title))
        if column == "seconds":
            axes.set_ylim(0, 1.1 * windows[column].max() or 1)
    set_dates(stack, windows["date"])
    return with_legend(stack[-1], columns=1)


def draw_horses(contents: Contents) -> Figure:
    top, histories = contents.competitors.top[: len(HORSE_STYLES)], contents.competitors.histories
    histories = histories[histories["horse"].isin(top["id"])].dropna(subset=contents.lead)
    (axes,) = panels([1.9], legend_rows=len(top))
    axes.set_ylabel(f"{short_name(contents.lead, 28)} rating")
    for horse, (colour, marker) in zip(top.to_dict("records"), HORSE_STYLES, strict=False):
        runs = histories[histories["horse"] == horse["id"]]
        label, every = (
            f"No. {horse['rank']:.0f}: {short_name(horse['name'], 28)}",
            len(runs) // MOST_MARKS + 1,
        )
        style: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "markevery": every,
            "ms": 2.4,
            "lw": 0.7,
        }
        axes.plot(runs["date"], runs[contents.lead], label=label, **style)
    if histories.empty:
        write_message(axes, contents.sport.say("No horse has a rating to compare"))
        axes.set(xticks=[], yticks=[])
    else:
        set_dates([axes], histories["date"])
    return with_legend(axes, columns=1)
