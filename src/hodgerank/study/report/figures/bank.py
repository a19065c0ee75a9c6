"""Draw the Kelly bank through the holdout, and its drawdown."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hodgerank.market.betting import drawdown, ledger_name
from hodgerank.market.names import MARKET, ODDS, beside_odds, model_name
from hodgerank.market.strategies import KELLY
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import (
    COLOURS,
    INK,
    panels,
    set_dates,
    with_legend,
    write_message,
)
from hodgerank.study.report.findings import label
from hodgerank.study.report.formats import compact

STRETCHES = 200
LINEAR_GROWTH = 10  # a bank that grows more than this many times is drawn on a log scale


def shown_models(contents: Contents) -> list[str]:
    """List the models with the odds that there are colours for: the lead rating's, then joint ones, then the rest."""
    models = contents.study["models"]
    beside = [model for model in contents.tested["model"] if MARKET in models[model]]
    beside.sort(key=lambda model: (model != beside_odds(contents.lead), len(models[model]) == 2))
    return beside[: len(COLOURS)]


def race_times(dates: pd.Series) -> np.ndarray:
    """Return a time for the start and for each race, spread evenly through its day."""
    day = dates.groupby(dates)
    times = dates + pd.to_timedelta((day.cumcount() + 1) / day.transform("size"), unit="D")
    return np.concatenate([dates.to_numpy()[:1], times.to_numpy()])


def extremes(values: np.ndarray) -> np.ndarray:
    """Thin a line to the indices of its ends and of each stretch's minimum and maximum."""
    stretches = pd.Series(values).groupby(np.arange(len(values)) * STRETCHES // len(values))
    return np.unique(np.r_[0, stretches.idxmin(), stretches.idxmax(), len(values) - 1])


def draw_bank(contents: Contents) -> Figure:
    if not contents.priced:
        (empty,) = panels([0.6])
        write_message(empty, "Without odds, no bet was placed")
        empty.set(xticks=[], yticks=[])
        return cast(Figure, empty.figure)
    colours = dict(zip(shown_models(contents), COLOURS, strict=False))
    models, start, times = (
        contents.study["models"],
        contents.study["bank"],
        race_times(contents.bank["date"]),
    )
    beside, fall, alone = stack = panels([1.2, 0.6, 0.6], legend_rows=1 + len(colours) // 3)

    def plot(axes: Axes, model: str, **style: Any) -> None:
        bank = np.r_[start, contents.bank[ledger_name(KELLY, model)]]
        values = 100 * drawdown(bank) if axes is fall else bank
        kept = extremes(values)
        axes.plot(times[kept], values[kept], drawstyle="steps-post", **style)

    for axes in (beside, fall):
        plot(axes, ODDS, color=INK, linewidth=1.6, label="odds only")
        for model, colour in colours.items():
            plot(
                axes,
                model,
                color=colour,
                linewidth=0.8,
                label=label(model, model_name(models[model][:-1])),
            )
    for model, colour in colours.items():
        if (
            without_odds := model_name([term for term in models[model] if term != MARKET])
        ) in models:
            plot(alone, without_odds, color=colour, linewidth=0.8)

    scale_money(beside, start, "Bank: the odds and a rating")
    scale_money(alone, start, "Bank: a rating alone")
    deepest = max(fall.dataLim.ymax, 1)
    fall.set(title="Its drawdown, in % of the peak", ylim=(1.05 * deepest, -0.06 * deepest))
    fall.yaxis.set_major_formatter("{x:g}%")
    set_dates(stack, contents.bank["date"])
    return with_legend(beside, columns=3)


def scale_money(axes: Axes, start: float, title: str) -> None:
    low, high = axes.dataLim.intervaly
    if high > LINEAR_GROWTH * start:
        limits = max(low, start / 100) / 2, high * 2
        powers = np.arange(np.ceil(np.log10(limits[0])), np.log10(limits[1]))
        axes.set(
            ylim=limits,
            yscale="log",
            yticks=10 ** powers[:: len(powers) // 4 + 1],
            title=f"{title} (log)",
        )
        axes.yaxis.set(major_formatter=lambda value, _: compact(value), minor_locator=NullLocator())
    else:
        margin = max(0.06 * (high - low), 0.01 * start)
        axes.set(ylim=(low - margin, high + margin), title=title)
    if low == high:
        write_message(axes, "No bet was placed")
