"""Draw how far each value of each searched setting is behind the winner."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hodgerank.study.report.contents import Contents
from hodgerank.study.report.figures.canvas import BLUE, GREY, PALE, VERMILION, labelled_rows, with_legend
from hodgerank.study.report.formats import number, setting

LONGEST_LABEL = 30
LEAST_SPAN = (
    0.1  # of the scale, as a share of the winner's R², so that a small difference looks small
)


def row_label(key: str, candidate: pd.Series) -> str:
    """Label a setting's value, or name the candidate that has it if the value is too long to show."""
    label = f"{key} = {setting(candidate[key])}"
    return (
        label
        if len(label) <= LONGEST_LABEL and label.isascii()
        else f"{key} of candidate {candidate['candidate']}"
    )


def draw_search(contents: Contents) -> Figure:
    """Draw a row for each value of each setting, with the best candidate that has the value."""
    assert contents.search
    candidates = contents.search.candidates
    best = {
        key: candidates.groupby(key, dropna=False).head(1).sort_values(key)
        for key in contents.search.settings
    }
    labels = [
        row_label(key, row)
        for key, rows in best.items()
        for _, row in rows.astype(object).iterrows()
    ]
    axes = labelled_rows(labels, legend_rows=1, row_height=0.13 + 0.3 / len(labels))

    rows, r2 = pd.concat(best.values(), ignore_index=True), candidates["validation_r2"].iloc[0]
    axes.axvline(0, color=GREY, linewidth=0.8)
    for boundary in np.cumsum(list(map(len, best.values())))[:-1]:
        axes.axhline(boundary - 0.5, color=PALE, linewidth=0.8)
    losers, chosen = rows[~rows["chosen"]], rows[rows["chosen"]]
    axes.plot(chosen["behind"], chosen.index, "o", color=VERMILION, label="chosen")
    axes.plot(
        losers["behind"], losers.index, "o", color=BLUE, mfc="white", label="not chosen", zorder=3
    )
    if losers["behind_low"].notna().any():
        axes.hlines(
            losers.index, losers["behind_low"], losers["behind_high"], BLUE, label="95% interval"
        )
    reach = rows[["behind", "behind_low", "behind_high"]].to_numpy()
    low, high = min(np.nanmin(reach), -LEAST_SPAN * abs(r2), -1e-4), np.nanmax(reach)
    axes.set_xlim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    axes.locator_params(axis="x", nbins=3)
    axes.set_xlabel(f"R² less the winner's {number(r2, '.4f')}")
    return with_legend(axes, columns=3)
