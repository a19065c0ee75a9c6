"""Draw how many contests the results hold over time, so that missing and partial months show."""

import pandas as pd
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import BLUE, VERMILION, panels, set_dates, with_legend

SILVER = "#cccccc"
SHORTEST_BY_MONTH = pd.Timedelta(days=180)
FREQUENCIES = {"month": "M", "day": "D"}


def draw_coverage(contents: Contents) -> Figure:
    dates = contents.dates
    unit = "month" if dates.max() - dates.min() > SHORTEST_BY_MONTH else "day"
    bins = pd.period_range(dates.min(), dates.max(), freq=FREQUENCIES[unit])
    edges = date2num(bins.union(bins + 1).to_timestamp())
    contest_bins = dates.dt.to_period(FREQUENCIES[unit])

    in_training = dates.between(*contents.study["train"])
    in_holdout = dates.between(*contents.study["holdout"])
    # Each layer is drawn over the one before, so a month that is shared shows both of its parts.
    layers = [
        ("only rated", SILVER, contest_bins),
        ("training", BLUE, contest_bins[in_training | in_holdout]),
        ("holdout", VERMILION, contest_bins[in_holdout]),
    ]
    (axes,) = panels([1.1], legend_rows=1)
    for label, colour, chosen in layers:
        counts = chosen.value_counts().reindex(bins, fill_value=0)
        axes.stairs(counts, edges, fill=True, color=colour, linewidth=0, label=label)
    axes.set_title(contents.sport.say("{Contests} a {unit}", unit=unit))
    set_dates([axes], dates)
    return with_legend(axes, columns=3)
