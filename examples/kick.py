"""Chances in matches by kickscore, whose skills drift in time: `pip install kickscore`."""

import kickscore
import pandas as pd
from kickscore.kernel import Constant, Exponential


def rate(past, card, variance=0.3, years_to_change=10.0, margin=0.39, years=3, iterations=10):
    """Fit the last `years` of matches. `margin` sets how often they are drawn: 0 is never."""
    past = past[past["date"] > past["date"].max() - pd.DateOffset(years=years)]
    model = kickscore.TernaryModel(margin) if margin else kickscore.BinaryModel()
    model.add_item("(home)", Constant(1.0))
    for name in {*past["competitor"], *card["competitor"]}:
        model.add_item(name, Exponential(variance, years_to_change))

    for (time, first, second), won in zip(matches(past), past["won"][::2], strict=True):
        if won != 0.5:
            model.observe(*((first, second) if won else (second, first)), t=time)
        elif margin:
            model.observe(first, second, t=time, tie=True)
    model.fit(max_iter=iterations)

    forecasts = [model.probabilities(first, second, t=t) for t, first, second in matches(card)]
    chances = [chance for each in forecasts for chance in (each[0], each[-1])]
    return pd.DataFrame({"probability": chances}, card.index)


def matches(entries):
    """Return each match's time in years, and the items of its two sides."""
    pairs = zip(entries["competitor"], entries["home"], strict=True)
    sides = [[name, "(home)"] if home else [name] for name, home in pairs]
    times = [day.toordinal() / 365.25 for day in entries["date"][::2]]
    return zip(times, sides[::2], sides[1::2], strict=True)
