"""Draw the leading competitors' ratings over time, up to the day of the standings."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hodgerank.io.labels import short_name
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import (
    COLOURS,
    only_message,
    panels,
    set_dates,
    with_legend,
)
from hodgerank.study.report.trends import LONGEST_BREAK, spells

MARKERS = ("o", "s", "^", "D", "v")  # one for each colour


def draw_leaders(contents: Contents) -> Figure:
    competitors = contents.competitors
    rating = competitors.lead
    leaders = competitors.top.head(len(COLOURS))
    everyone = competitors.histories
    histories = everyone[everyone["competitor"].isin(leaders["id"])].dropna(subset=rating)
    if histories.empty:
        return only_message(contents.sport.say("No {competitor} has a rating to compare"))

    today = pd.Timestamp(competitors.date)
    first_day = histories["date"].min()
    (axes,) = panels([1.9], legend_rows=len(leaders))
    axes.set_ylabel(f"{short_name(rating, 28)} rating")
    for leader, colour, marker in zip(leaders.to_dict("records"), COLOURS, MARKERS, strict=False):
        own = histories[histories["competitor"] == leader["id"]].set_index("date")[rating]
        now = pd.Series(leader[f"now {rating}"], [today])
        name = leader["name"]
        if name.isdecimal():
            name = f"{contents.sport.competitor} {name}"
        label = f"No. {leader['rank']:.0f}: {short_name(name, 28)}"
        _plot_leader(axes, own, now, today - first_day, label, color=colour, marker=marker)
    set_dates([axes], pd.Series([first_day, today]))
    return with_legend(axes, columns=1)


def _plot_leader(
    axes: Axes, past: pd.Series, now: pd.Series, span: pd.Timedelta, label: str, **style: Any
) -> None:
    """Draw a line for each spell of entries, and a hollow mark for the rating now."""
    lines = spells(past, span)
    for line in lines:
        axes.plot(line, linewidth=0.9, markersize=1.6, **style)
    if lines and now.index[0] - past.index[-1] <= LONGEST_BREAK:
        axes.plot(pd.concat([lines[-1].tail(1), now]), ":", color=style["color"], linewidth=0.7)
    axes.plot(now, label=label, markersize=4, mfc="white", mew=1, zorder=3, **style)
