"""Draw the Kelly bank through the holdout, and its drawdown."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hodgerank.market.betting import drawdown, ledger_name
from hodgerank.market.names import MARKET, ODDS, model_name
from hodgerank.market.strategies import KELLY
from hodgerank.study.report.figures.canvas import (
    COLOURS,
    INK,
    only_message,
    panels,
    set_dates,
    tick_label,
    with_legend,
    write_message,
)
from hodgerank.study.report.findings import label
from hodgerank.study.report.markets import MarketContents

STRETCHES = 200
LINEAR_GROWTH = 10  # a bank that grows more than this many times is drawn on a log scale


def draw_bank(market: MarketContents) -> Figure:
    if not market.priced:
        return only_message("Without odds, no bet was placed")
    models = market.study["models"]
    start = market.study["bank"]
    times = _contest_times(market.bank["date"])
    colours = dict(zip(_shown_models(market), COLOURS, strict=False))
    stack = panels([1.2, 0.6, 0.6], legend_rows=1 + len(colours) // 3)
    beside, fall, alone = stack

    styles: dict[str, dict[str, Any]] = {
        ODDS: {"color": INK, "linewidth": 1.6, "label": "odds only"}
    }
    for model, colour in colours.items():
        baseline = model_name(models[model][:-1])
        styles[model] = {"color": colour, "linewidth": 0.8, "label": label(model, baseline)}
    for model, style in styles.items():
        bank = _kelly_bank(market, model)
        _plot_steps(beside, times, bank, **style)
        _plot_steps(fall, times, 100 * drawdown(bank), **style)

    for model, colour in colours.items():
        without_odds = model_name([term for term in models[model] if term != MARKET])
        if without_odds in models:
            bank = _kelly_bank(market, without_odds)
            _plot_steps(alone, times, bank, color=colour, linewidth=0.8)

    _scale_money(beside, start, "Bank: the odds and a rating")
    if alone.lines:
        _scale_money(alone, start, "Bank: a rating alone")
    else:
        alone.set(yticks=[])
        write_message(alone, "No rating forecasts this market alone")
    deepest = max(fall.dataLim.ymax, 1)
    fall.set(title="Its drawdown, in % of the peak", ylim=(1.05 * deepest, -0.06 * deepest))
    fall.yaxis.set_major_formatter("{x:g}%")
    set_dates(stack, market.bank["date"])
    return with_legend(beside, columns=3)


def _shown_models(market: MarketContents) -> list[str]:
    """List the models with the odds: the lead rating's, then joint ones, then the rest."""
    models = market.study["models"]

    def priority(model: str) -> int:
        if model in market.featured:
            return 0
        return 1 if len(models[model]) > 2 else 2

    with_odds = [model for model in market.tested["model"] if MARKET in models[model]]
    return sorted(with_odds, key=priority)


def _kelly_bank(market: MarketContents, model: str) -> np.ndarray:
    """Return a model's bank at the start and after each contest."""
    return np.append(market.study["bank"], market.bank[ledger_name(KELLY, model)])


def _contest_times(dates: pd.Series) -> np.ndarray:
    """Return a time for the start and for each contest, spread evenly through its day."""
    by_day = dates.groupby(dates)
    share_of_day = (by_day.cumcount() + 1) / by_day.transform("size")
    times = dates + pd.to_timedelta(share_of_day, unit="D")
    return np.concatenate([dates.to_numpy()[:1], times.to_numpy()])


def _plot_steps(axes: Axes, times: np.ndarray, values: np.ndarray, **style: Any) -> None:
    kept = extremes(values)
    axes.plot(times[kept], values[kept], drawstyle="steps-post", **style)


def extremes(values: np.ndarray) -> np.ndarray:
    """Thin a line to the indices of its ends and of each stretch's minimum and maximum."""
    stretch = np.arange(len(values)) * STRETCHES // len(values)
    by_stretch = pd.Series(values).groupby(stretch)
    ends = [0, len(values) - 1]
    return np.unique(np.concatenate([ends, by_stretch.idxmin(), by_stretch.idxmax()]))


def _scale_money(axes: Axes, start: float, title: str) -> None:
    low, high = axes.dataLim.intervaly
    if high > LINEAR_GROWTH * start:
        bottom = max(low, start / 100) / 2
        top = high * 2
        powers = np.arange(np.ceil(np.log10(bottom)), np.log10(top))
        every = len(powers) // 4 + 1
        ticks = 10 ** powers[::every]
        axes.set(ylim=(bottom, top), yscale="log", yticks=ticks, title=f"{title} (log)")
        axes.yaxis.set(major_formatter=tick_label, minor_locator=NullLocator())
    else:
        margin = max(0.06 * (high - low), 0.01 * start)
        axes.set(ylim=(low - margin, high + margin), title=title)
    if low == high:
        write_message(axes, "No bet was placed")
