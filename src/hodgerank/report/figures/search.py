"""Draw the validation R² against each searched setting."""

import numpy as np
from matplotlib.figure import Figure

from hodgerank.report.contents import Contents
from hodgerank.report.figures.canvas import BLUE, GREY, PALE, VERMILION, labelled_rows, with_legend
from hodgerank.report.formats import setting

LONGEST_LABEL = 30


def row_label(key: str, value: object, candidate: int) -> str:
    """Label a setting's value, or name a candidate that has it if the value is too long to show."""
    label = f"{key} = {setting(value)}"
    return label if len(label) <= LONGEST_LABEL and label.isascii() else f"{key} of candidate {candidate}"


def draw_search(contents: Contents) -> Figure:
    """Draw a row for each value of each setting, with a mark for every candidate that has the value."""
    assert contents.search
    candidates, keys = contents.search.candidates, contents.search.settings
    rows = [(key, value, group) for key in keys for value, group in candidates.groupby(key, dropna=False)]
    labels = [row_label(key, value, group["candidate"].iloc[0]) for key, value, group in rows]
    axes = labelled_rows(labels, legend_rows=1, row_height=0.13 + 0.3 / len(rows))

    scores = [group["validation_r2"].to_numpy() for *_, group in rows]
    places = np.repeat(np.arange(len(rows)), [len(score) for score in scores])
    best, of_key = np.array([score.max() for score in scores]), np.array([key for key, *_ in rows])
    chosen = np.flatnonzero([group["chosen"].any() for *_, group in rows])
    axes.plot(np.concatenate(scores), places, "|", color=GREY, ms=4, label="candidate")
    for number, key in enumerate(keys):
        own = np.flatnonzero(of_key == key)
        axes.plot(best[own], own, "o-", color=BLUE, lw=0.7, label=None if number else "best with the value")
        if number:
            axes.axhline(own[0] - 0.5, color=PALE, linewidth=0.8)
    axes.plot(best[chosen], chosen, "o", color=VERMILION, mfc="none", ms=7, mew=1, label="chosen")
    axes.margins(x=0.08)
    axes.locator_params(axis="x", nbins=3)
    axes.set_xlabel("validation R²")
    return with_legend(axes, columns=3)
