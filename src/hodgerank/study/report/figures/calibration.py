"""Draw the calibration plot and the binned residuals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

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
MARKS: list[dict[str, Any]] = [
    {"marker": "s", "color": INK, "mfc": "none", "ms": 5.5},
    {"marker": "o", "color": BLUE, "mfc": BLUE, "ms": 3},
    {"marker": "^", "color": VERMILION, "mfc": VERMILION, "ms": 3.5},
]


def draw_calibration(market: MarketContents) -> Figure:
    (axes,) = panels([2.55], legend_rows=1)
    top = 0.0
    for model, mark in zip(market.featured, MARKS, strict=False):
        groups = merged(_bins_of(market, model))
        forecast = np.sqrt(groups["probability"])
        rate = groups["win_rate"]
        low = np.sqrt(np.clip(rate - groups["band"], 0, 1))
        high = np.sqrt(np.clip(rate + groups["band"], 0, 1))
        axes.vlines(forecast, low, high, mark["color"], linewidth=0.6)
        axes.plot(forecast, np.sqrt(rate), linestyle="none", label=model, clip_on=False, **mark)
        top = max(top, 1.05 * forecast.max(), 1.05 * high.max())

    axes.plot([0, top], [0, top], color=GREY, linewidth=0.6, zorder=1)
    _mark_chances(axes.xaxis, top)
    _mark_chances(axes.yaxis, top, bottom=0.01)  # one 0% serves both
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.set(xlabel="forecast chance of winning", ylabel="share that won")
    axes.grid(axis="x")
    return with_legend(axes, columns=3)


def draw_residuals(market: MarketContents) -> Figure:
    shown = market.residuals[market.residuals["model"].isin(market.featured)]
    top = 1.03 * np.sqrt(shown["probability"].max())
    reach = 110 * shown[["residual", "band"]].abs().to_numpy().max()  # in percentage points
    stack = panels([0.68] * len(market.featured), legend_rows=1)
    for axes, model in zip(stack, market.featured, strict=True):
        _plot_residuals(axes, model, _bins_of(market, model))
        axes.set(xticks=[], xlim=(0, top), ylim=(-reach, reach))

    middle = stack[len(stack) // 2]
    middle.set_ylabel("won less forecast, percentage points")
    lowest = stack[-1]
    _mark_chances(lowest.xaxis, top)
    lowest.set_xlabel("forecast chance of winning")
    return with_legend(lowest, columns=3)


def _plot_residuals(axes: Axes, model: str, bins: pd.DataFrame) -> None:
    forecast = np.sqrt(bins["probability"])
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


def _mark_chances(axis: Axis, top: float, bottom: float = 0) -> None:
    """Label an axis of chances on a square-root scale, which spreads out the many outsiders."""
    positions = np.sqrt(CHANCES)
    in_range = (positions >= bottom) & (positions <= top)
    labels = [f"{chance:.0%}" for chance in CHANCES[in_range]]
    axis.set_ticks(positions[in_range], labels)
