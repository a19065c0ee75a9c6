"""Draw the calibration plot and the binned residuals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hodgerank.study.report.figures.canvas import (
    BLUE,
    GREY,
    INK,
    PALE,
    VERMILION,
    panels,
    shortened_label,
    with_legend,
)
from hodgerank.study.report.markets import MarketContents

GROUPS = 10
CHANCES = np.array([0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1])
ROOM = 0.01  # beyond the least and the greatest chance, on a plain scale
MARKS: list[dict[str, Any]] = [
    {"marker": "s", "color": INK, "mfc": "none", "ms": 5.5},
    {"marker": "o", "color": BLUE, "mfc": BLUE, "ms": 3},
    {"marker": "^", "color": VERMILION, "mfc": VERMILION, "ms": 3.5},
]


class RootScale:
    """Square roots of chances, from 0. They spread out a race's many outsiders."""

    def place(self, chances: pd.Series) -> pd.Series:
        return np.sqrt(chances)

    def limits(self, places: pd.Series) -> tuple[float, float]:
        return 0, 1.05 * places.max()

    def mark(self, axis: Axis, top: float) -> None:
        shown = CHANCES[np.sqrt(CHANCES) <= top]
        if isinstance(axis, YAxis):
            shown = shown[1:]  # one 0% serves both axes
        axis.set_ticks(np.sqrt(shown), [f"{chance:.0%}" for chance in shown])


class PlainScale:
    """Chances as they are, over just their own range. At a line, they are all near a half."""

    def place(self, chances: pd.Series) -> pd.Series:
        return chances

    def limits(self, places: pd.Series) -> tuple[float, float]:
        return places.min() - ROOM, places.max() + ROOM

    def mark(self, axis: Axis, top: float) -> None:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda chance, _: f"{100 * chance:g}%")


Scale = RootScale | PlainScale


def _scale_of(market: MarketContents) -> Scale:
    return PlainScale() if market.has_lines else RootScale()


def draw_calibration(market: MarketContents) -> Figure:
    (axes,) = panels([2.55], legend_rows=1)
    scale = _scale_of(market)
    drawn = []
    for model, mark in zip(market.featured, MARKS, strict=False):
        groups = merged(_bins_of(market, model))
        forecast = scale.place(groups["probability"])
        rate = groups["win_rate"]
        low = scale.place((rate - groups["band"]).clip(0, 1))
        high = scale.place((rate + groups["band"]).clip(0, 1))
        axes.vlines(forecast, low, high, mark["color"], linewidth=0.6)
        axes.plot(forecast, scale.place(rate), linestyle="none", label=model, clip_on=False, **mark)
        drawn += [forecast, low, high]

    limits = scale.limits(pd.concat(drawn))
    axes.plot(limits, limits, color=GREY, linewidth=0.6, zorder=1)
    scale.mark(axes.xaxis, limits[1])
    scale.mark(axes.yaxis, limits[1])
    axes.set(xlim=limits, ylim=limits)
    axes.set(xlabel="forecast chance of winning", ylabel="share that won")
    axes.grid(axis="x")
    return with_legend(axes, columns=3)


def draw_residuals(market: MarketContents) -> Figure:
    shown = market.residuals[market.residuals["model"].isin(market.featured)]
    scale = _scale_of(market)
    limits = scale.limits(scale.place(shown["probability"]))
    reach = 110 * shown[["residual", "band"]].abs().to_numpy().max()  # in percentage points
    stack = panels([0.68] * len(market.featured), legend_rows=1)
    for axes, model in zip(stack, market.featured, strict=True):
        _plot_residuals(axes, model, _bins_of(market, model), scale)
        axes.set(xticks=[], xlim=limits, ylim=(-reach, reach))

    middle = stack[len(stack) // 2]
    middle.set_ylabel("won less forecast, percentage points")
    lowest = stack[-1]
    scale.mark(lowest.xaxis, limits[1])
    lowest.set_xlabel("forecast chance of winning")
    return with_legend(lowest, columns=3)


def _plot_residuals(axes: Axes, model: str, bins: pd.DataFrame, scale: Scale) -> None:
    forecast = scale.place(bins["probability"])
    residual = 100 * bins["residual"]
    band = 100 * bins["band"]
    outside = bins["outside"]
    inside = ~outside
    axes.fill_between(forecast, -band, band, color=PALE, linewidth=0, label="±2 s.e.")
    axes.plot(
        forecast[inside], residual[inside], "o", color=BLUE, ms=1.8, mew=0, label="bin inside"
    )
    axes.plot(forecast[outside], residual[outside], "x", color=VERMILION, ms=3, label="bin outside")
    axes.set_title(f"{shortened_label(model, 32)}: {outside.sum()} of {len(bins)} outside")


def _bins_of(market: MarketContents, model: str) -> pd.DataFrame:
    return market.residuals[market.residuals["model"] == model]


def merged(bins: pd.DataFrame) -> pd.DataFrame:
    """Merge neighbouring bins into `GROUPS`.

    Each has a band of two standard errors, as they would be if the forecasts were right.
    """
    group = np.arange(len(bins)) * min(GROUPS, len(bins)) // len(bins)
    size = np.bincount(group, bins["entrants"])
    forecast = np.bincount(group, bins["probability"] * bins["entrants"]) / size
    rate = np.bincount(group, bins["win_rate"] * bins["entrants"]) / size
    band = 2 * np.sqrt(forecast * (1 - forecast) / size)
    return pd.DataFrame({"probability": forecast, "win_rate": rate, "band": band})
