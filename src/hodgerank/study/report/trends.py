"""Turn a competitor's ratings into a line that can be read. chart.js follows the same rule."""

import pandas as pd

LONGEST_BREAK = pd.Timedelta(days=180)  # no line crosses a longer time without an entry
STRETCHES = 40  # across a chart. Entries in the same stretch make one point


def spells(ratings: pd.Series, span: pd.Timedelta) -> list[pd.Series]:
    """Split ratings at each long break, and average those that are close in time.

    Args:
        ratings: One competitor's ratings, by date and in order.
        span: The time that the chart covers.
    """
    dates = ratings.index.to_series()
    spell = (dates.diff() > LONGEST_BREAK).cumsum()
    since_start = dates - dates.groupby(spell).transform("first")
    stretch = since_start // max(span / STRETCHES, pd.Timedelta(days=1))
    points = pd.DataFrame({"date": dates, "rating": ratings}).groupby([spell, stretch]).mean()
    return [part.set_index("date")["rating"] for _, part in points.groupby(level=0)]
