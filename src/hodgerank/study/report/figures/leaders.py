"""Draw the leading competitors' ratings over time."""

from matplotlib.figure import Figure

from hodgerank.io.labels import short_name
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import (
    COLOURS,
    panels,
    set_dates,
    with_legend,
    write_message,
)

MARKERS = ("o", "s", "^", "D", "v")  # one for each colour
MOST_MARKS = 40  # on a line


def draw_leaders(contents: Contents) -> Figure:
    rating = contents.lead
    leaders = contents.competitors.top.head(len(COLOURS))
    everyone = contents.competitors.histories
    histories = everyone[everyone["competitor"].isin(leaders["id"])].dropna(subset=rating)

    (axes,) = panels([1.9], legend_rows=len(leaders))
    axes.set_ylabel(f"{short_name(rating, 28)} rating")
    for leader, colour, marker in zip(leaders.to_dict("records"), COLOURS, MARKERS, strict=False):
        entries = histories[histories["competitor"] == leader["id"]]
        axes.plot(
            entries["date"],
            entries[rating],
            label=f"No. {leader['rank']:.0f}: {short_name(leader['name'], 28)}",
            color=colour,
            linewidth=0.7,
            marker=marker,
            markersize=2.4,
            markevery=len(entries) // MOST_MARKS + 1,
        )
    if histories.empty:
        write_message(axes, contents.sport.say("No {competitor} has a rating to compare"))
        axes.set(xticks=[], yticks=[])
    else:
        set_dates([axes], histories["date"])
    return with_legend(axes, columns=1)
