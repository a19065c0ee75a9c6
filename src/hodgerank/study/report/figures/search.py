"""Draw how far each value of each searched setting is behind the winner."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import (
    BLUE,
    GREY,
    PALE,
    VERMILION,
    labelled_rows,
    with_legend,
)
from hodgerank.study.report.formats import number, setting

LONGEST_LABEL = 30
# The scale spans at least this share of the winner's R², so that a small difference looks small.
LEAST_SPAN = 0.1


def draw_search(contents: Contents) -> Figure:
    """Draw a row for each value of each setting, with the best candidate that has the value."""
    assert contents.search
    candidates = contents.search.candidates
    blocks = []
    labels = []
    for key in contents.search.settings:
        best = candidates.groupby(key, dropna=False).head(1).sort_values(key)
        blocks.append(best)
        labels += [_row_label(key, row) for _, row in best.astype(object).iterrows()]

    axes = labelled_rows(labels, legend_rows=1, row_height=0.13 + 0.3 / len(labels))
    axes.axvline(0, color=GREY, linewidth=0.8)
    block_ends = np.cumsum([len(block) for block in blocks])
    for end in block_ends[:-1]:
        axes.axhline(end - 0.5, color=PALE, linewidth=0.8)

    rows = pd.concat(blocks, ignore_index=True)
    _plot_candidates(axes, rows)
    _set_scale(axes, rows, winner_r2=candidates["validation_r2"].iloc[0])
    return with_legend(axes, columns=3)


def _row_label(key: str, candidate: pd.Series) -> str:
    """Label a setting's value, or name the candidate that has it if the value cannot be shown."""
    label = f"{key} = {setting(candidate[key])}"
    if len(label) <= LONGEST_LABEL and label.isascii():
        return label
    return f"{key} of candidate {candidate['candidate']}"


def _plot_candidates(axes: Axes, rows: pd.DataFrame) -> None:
    chosen = rows[rows["chosen"]]
    axes.plot(chosen["behind"], chosen.index, "o", color=VERMILION, label="chosen")
    rest = rows[~rows["chosen"]]
    axes.plot(
        rest["behind"], rest.index, "o", color=BLUE, mfc="white", label="not chosen", zorder=3
    )
    if rest["behind_low"].notna().any():
        axes.hlines(rest.index, rest["behind_low"], rest["behind_high"], BLUE, label="95% interval")


def _set_scale(axes: Axes, rows: pd.DataFrame, winner_r2: float) -> None:
    drawn = rows[["behind", "behind_low", "behind_high"]].to_numpy()
    low = min(np.nanmin(drawn), -LEAST_SPAN * abs(winner_r2), -1e-4)
    high = np.nanmax(drawn)
    margin = 0.05 * (high - low)
    axes.set_xlim(low - margin, high + margin)
    axes.locator_params(axis="x", nbins=3)
    axes.set_xlabel(f"R² less the winner's {number(winner_r2, '.4f')}")
