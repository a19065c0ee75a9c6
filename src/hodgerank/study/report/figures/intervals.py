"""Draw what each rating adds to the odds, and how well it forecasts alone."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hodgerank.market.names import ODDS, UNIFORM
from hodgerank.study.report import thesis
from hodgerank.study.report.figures.canvas import (
    BLUE,
    GREY,
    VERMILION,
    labelled_rows,
    only_message,
    with_legend,
)
from hodgerank.study.report.findings import label
from hodgerank.study.report.markets import MarketContents

ESTIMATE: dict[str, Any] = {"color": BLUE, "mfc": "white", "ms": 4.5, "mew": 1.2, "zorder": 3}


def draw_gains(market: MarketContents) -> Figure:
    gains = market.tested
    if gains.empty:
        return only_message("No rating forecasts this market")
    names = [label(model, baseline) for model, baseline in gains.index]
    axes = labelled_rows(names, legend_rows=2, row_height=0.24 + 0.24 / len(gains))
    _plot_estimates(axes, gains)
    if market.like_thesis:
        _plot_thesis(axes, gains["model"], "delta_r2")
    _plot_intervals(axes, gains, "delta_r2", linewidth=2.4, label="95% interval")
    if market.tries > 1:
        allowing = f"allowing for {market.tries} tries"
        _plot_intervals(axes, gains, "joint", linewidth=0.7, label=allowing)

    if gains["baseline"].nunique() > 1:
        axes.set_xlabel("gain in R² from the last term")
    else:
        base = "the odds" if market.priced else gains["baseline"].iloc[0]
        axes.set_xlabel(f"gain in holdout R² over {base} alone")
    return with_legend(axes, columns=2)


def draw_accuracy(market: MarketContents) -> Figure:
    models = market.with_model([ODDS, *market.study["ratings"]])
    alone = market.comparisons.loc[[(model, UNIFORM) for model in models]]
    axes = labelled_rows(models, legend_rows=2)
    _plot_estimates(axes, alone)
    if market.like_thesis:
        _plot_thesis(axes, alone["model"], "r2")
    _plot_intervals(axes, alone, "delta_r2", linewidth=2.4, label="95% interval")
    axes.set_xlabel("holdout R² alone (0 is guessing)")
    return with_legend(axes, columns=2)


def _plot_estimates(axes: Axes, comparisons: pd.DataFrame) -> None:
    rows = np.arange(len(comparisons))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.plot(comparisons["delta_r2"], rows, "o", label="this study", **ESTIMATE)


def _plot_thesis(axes: Axes, models: pd.Series, measure: str) -> None:
    """Mark the thesis's figure of that name just above the row of each model that has one."""
    printed = [thesis.MODELS.get(model, {}).get(measure, np.nan) for model in models]
    if np.isfinite(printed).any():
        rows = np.arange(len(models))
        axes.plot(printed, rows - 0.27, "v", color=VERMILION, label="D'Souza (2020)")


def _plot_intervals(axes: Axes, comparisons: pd.DataFrame, name: str, **style: Any) -> None:
    """Draw a line from `NAME_low` to `NAME_high` in each row, if any has an interval."""
    low = comparisons[f"{name}_low"]
    high = comparisons[f"{name}_high"]
    if low.notna().any():
        axes.hlines(np.arange(len(comparisons)), low, high, BLUE, **style)
