"""Draw how many races the results hold over time, so that missing and partial months show."""

import pandas as pd
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import BLUE, VERMILION, panels, set_dates, with_legend

SILVER = "#cccccc"
SHORTEST_BY_MONTH = pd.Timedelta(days=180)


def draw_coverage(contents: Contents) -> Figure:
    dates, study = contents.dates, contents.study
    unit, name = ("M", "month") if dates.max() - dates.min() > SHORTEST_BY_MONTH else ("D", "day")
    bins = pd.period_range(dates.min(), dates.max(), freq=unit)
    edges, periods = date2num(bins.union(bins + 1).to_timestamp()), dates.dt.to_period(unit)
    (axes,) = panels([1.1], legend_rows=1)
    train, holdout = (dates.between(*study[key]) for key in ("train", "holdout"))
    # Each layer is drawn over the one before, so a month that is shared shows both of its parts.
    layers = {
        "only rated": (dates.notna(), SILVER),
        "training": (train | holdout, BLUE),
        "holdout": (holdout, VERMILION),
    }
    for label, (chosen, colour) in layers.items():
        counts = periods[chosen].value_counts().reindex(bins, fill_value=0)
        axes.stairs(counts, edges, fill=True, color=colour, linewidth=0, label=label)
    axes.set_title(contents.sport.say(f"Races a {name}"))
    set_dates([axes], dates)
    return with_legend(axes, columns=3)
