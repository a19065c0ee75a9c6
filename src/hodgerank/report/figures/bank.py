"""Kelly's bank through the holdout, and how far it fell."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from hodgerank.market.names import ODDS, beside_odds
from hodgerank.report.contents import Contents
from hodgerank.report.figures.canvas import (
    BLUE,
    GREEN,
    INK,
    PURPLE,
    VERMILION,
    add_legend,
    panels,
    say,
    set_dates,
)
from hodgerank.report.formats import compact

COLOURS = (BLUE, VERMILION, GREEN, PURPLE)
LINEAR_GROWTH = 10  # a bank that grows more than this many times is drawn on a log scale


def shown_ratings(contents: Contents) -> list[str]:
    return list(dict.fromkeys([contents.lead, *contents.study["ratings"]]))[: len(COLOURS)]


def race_times(dates: pd.Series) -> np.ndarray:
    """The start, then each race, spread evenly through its day."""
    day = dates.groupby(dates)
    times = dates + pd.to_timedelta((day.cumcount() + 1) / day.transform("size"), unit="D")
    return np.concatenate([dates.to_numpy()[:1], times.to_numpy()])


def drawdown(bank: np.ndarray) -> np.ndarray:
    """
    >>> drawdown(np.array([100, 50, 200, 150]))
    array([ 0., 50.,  0., 25.])
    """
    return 100 * (1 - bank / np.maximum.accumulate(bank))


def draw_bank(contents: Contents) -> Figure:
    colours = dict(zip(shown_ratings(contents), COLOURS, strict=False))
    styles = {ODDS: (INK, "-", 1.6)} | {beside_odds(rating): (colour, "-", 1) for rating, colour in colours.items()}
    styles |= {rating: (colour, (0, (2, 1.2)), 0.6) for rating, colour in colours.items()}
    start, times = contents.study["bank"], race_times(contents.bank["date"])
    banks = {model: np.r_[start, contents.bank[f"kelly_{model}"]] for model in styles}
    bets = contents.betting.query("strategy == 'kelly'").set_index("model")["bets"]

    money, fall = stack = panels([1.5, 0.75], legend_rows=len(colours) + 1)
    for model, (colour, dashes, width) in styles.items():
        style = {"color": colour, "linestyle": dashes, "linewidth": width, "drawstyle": "steps-post"}
        money.plot(times, banks[model], label=model if bets[model] else f"{model} (no bet)", **style)
        fall.plot(times, drawdown(banks[model]), **style)
    peak = max(bank.max() for bank in banks.values())
    if peak > LINEAR_GROWTH * start:
        money.set(yscale="log", ylim=(start / 20, peak * 2), title="Bank, on a log scale")
        money.yaxis.set(major_locator=LogLocator(numticks=6), minor_locator=NullLocator())
    else:
        money.set(ylim=(-0.03 * peak, 1.06 * peak), title="Bank")
    money.yaxis.set_major_formatter(lambda value, _: compact(value))
    fall.set(title="Drawdown from the peak", ylim=(104, -4))
    fall.set_yticks([0, 50, 100], ["0%", "50%", "100%"])
    if not bets[list(styles)].any():
        say(money, "No bet was placed")
    set_dates(stack, contents.bank["date"])
    add_legend(money, columns=2)
    return money.figure
