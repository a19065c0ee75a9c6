"""Draw the calibration plot and the binned residuals."""

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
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

GROUPS = 10
CHANCES = np.array([0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1])


def shown_bins(contents: Contents) -> dict[str, pd.DataFrame]:
    return {
        model: contents.residuals[contents.residuals["model"] == model]
        for model in contents.featured
    }


def merged(bins: pd.DataFrame) -> pd.DataFrame:
    """Merge neighbouring bins into `GROUPS`, each with a band of two standard errors under the forecasts."""
    group = np.arange(len(bins)) * min(GROUPS, len(bins)) // len(bins)
    runners = np.bincount(group, bins["runners"])
    forecast, rate = (
        np.bincount(group, bins[name] * bins["runners"]) / runners
        for name in ("probability", "win_rate")
    )
    band = 2 * np.sqrt(forecast * (1 - forecast) / runners)
    return pd.DataFrame({"probability": forecast, "win_rate": rate, "band": band})


def mark_chances(axis: Axis, top: float, bottom: float = 0) -> None:
    """Label an axis of chances on a square-root scale, which spreads out the many outsiders."""
    marked = CHANCES[(np.sqrt(CHANCES) >= bottom) & (np.sqrt(CHANCES) <= top)]
    axis.set_ticks(np.sqrt(marked), [f"{chance:.0%}" for chance in marked])


def draw_calibration(contents: Contents) -> Figure:
    (axes,) = panels([2.55], legend_rows=1)
    top = 0.0
    styles = [("s", INK, "none", 5.5), ("o", BLUE, BLUE, 3), ("^", VERMILION, VERMILION, 3.5)]
    for (model, bins), (marker, colour, fill, size) in zip(
        shown_bins(contents).items(), styles, strict=False
    ):
        groups = merged(bins)
        forecast, rate = np.sqrt(groups["probability"]), groups["win_rate"]
        low, high = (np.sqrt(np.clip(rate + side * groups["band"], 0, 1)) for side in (-1, 1))
        axes.vlines(forecast, low, high, colour, linewidth=0.6)
        axes.plot(
            forecast,
            np.sqrt(rate),
            marker,
            color=colour,
            mfc=fill,
            ms=size,
            label=model,
            clip_on=False,
        )
        top = max(top, 1.05 * forecast.max(), 1.05 * high.max())
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.6, zorder=1)
    mark_chances(axes.xaxis, top)
    mark_chances(axes.yaxis, top, bottom=0.01)  # one 0% serves both
    axes.set(
        xlim=(0, top), ylim=(0, top), xlabel="forecast chance of winning", ylabel="share that won"
    )
    axes.grid(axis="x")
    return with_legend(axes, columns=3)


def draw_residuals(contents: Contents) -> Figure:
    shown = shown_bins(contents)
    stack = panels([0.68] * len(shown), legend_rows=1)
    top = 1.03 * np.sqrt(max(bins["probability"].max() for bins in shown.values()))
    reach = 110 * max(bins[["residual", "band"]].abs().to_numpy().max() for bins in shown.values())
    for axes, (model, bins) in zip(stack, shown.items(), strict=True):
        forecast, residual, band = (
            np.sqrt(bins["probability"]),
            100 * bins["residual"],
            100 * bins["band"],
        )
        outside = bins["outside"]
        axes.fill_between(forecast, -band, band, color=PALE, linewidth=0, label="±2 s.e.")
        axes.plot(
            forecast[~outside],
            residual[~outside],
            "o",
            color=BLUE,
            ms=1.8,
            mew=0,
            label="bin inside",
        )
        axes.plot(
            forecast[outside], residual[outside], "x", color=VERMILION, ms=3, label="bin outside"
        )
        axes.set(
            title=f"{shortened_label(model, 32)}: {outside.sum()} of {len(bins)} outside", xticks=[]
        )
        axes.set(xlim=(0, top), ylim=(-reach, reach))
    mark_chances(stack[-1].xaxis, top)
    stack[len(stack) // 2].set_ylabel("won less forecast, percentage points")
    stack[-1].set_xlabel("forecast chance of winning")
    return with_legend(stack[-1], columns=3)
