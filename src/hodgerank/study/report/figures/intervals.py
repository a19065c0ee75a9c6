"""Draw what each rating adds to the odds, and how well it forecasts alone."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hodgerank.market.names import ODDS, UNIFORM
from hodgerank.study.report import thesis
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import BLUE, GREY, VERMILION, labelled_rows, with_legend
from hodgerank.study.report.findings import label


def draw_gains(contents: Contents) -> Figure:
    gains = contents.tested
    names = [label(*pair) for pair in gains.index]
    axes = labelled_rows(names, legend_rows=2, row_height=0.24 + 0.24 / len(gains))
    draw_estimates(axes, gains, "delta_r2" if contents.like_thesis else None)
    if len(gains) > 1 and gains["joint_low"].notna().any():
        tries = f"allowing for {len(gains)} tries"
        axes.hlines(
            range(len(gains)),
            gains["joint_low"],
            gains["joint_high"],
            BLUE,
            linewidth=0.7,
            label=tries,
        )
    joint, base = (
        gains["baseline"].nunique() > 1,
        "the odds" if contents.priced else gains["baseline"].iloc[0],
    )
    axes.set_xlabel(
        "gain in R² from the last term" if joint else f"gain in holdout R² over {base} alone"
    )
    return with_legend(axes, columns=2)


def draw_accuracy(contents: Contents) -> Figure:
    models = [ODDS] * contents.priced + contents.study["ratings"]
    axes = labelled_rows(models, legend_rows=2)
    alone = contents.comparisons.loc[[(model, UNIFORM) for model in models]]
    draw_estimates(axes, alone, "r2" if contents.like_thesis else None)
    axes.set_xlabel("holdout R² alone (0 is guessing)")
    return with_legend(axes, columns=2)


def draw_estimates(axes: Axes, comparisons: pd.DataFrame, thesis_figure: str | None) -> None:
    """Draw each gain and its interval, and beside it the thesis's figure of that name, if any."""
    rows = np.arange(len(comparisons))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.plot(
        comparisons["delta_r2"],
        rows,
        "o",
        color=BLUE,
        mfc="white",
        ms=4.5,
        mew=1.2,
        label="this study",
        zorder=3,
    )
    printed = [
        thesis.MODELS.get(model, {}).get(thesis_figure or "", np.nan)
        for model in comparisons["model"]
    ]
    if np.isfinite(printed).any():
        axes.plot(printed, rows - 0.27, "v", color=VERMILION, label="D'Souza (2020)")
    if comparisons["delta_r2_low"].notna().any():
        low, high = comparisons["delta_r2_low"], comparisons["delta_r2_high"]
        axes.hlines(rows, low, high, BLUE, linewidth=2.4, label="95% interval")
