"""Say what raised and lowered each outcome's chance."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.win import IS_DRAW

MOST_NAMED = 3
SMALLEST_KEPT = 1e-9  # a cause that moves no log chance by more gets no column
SMALLEST_NAMED = 0.005  # in log chance, which would print as a factor of 1.00


def explanation(effects: pd.DataFrame, books: Groups, has_entry: np.ndarray) -> pd.DataFrame:
    """Return the columns that `explain` adds to a forecast.

    Args:
        effects: A column for each cause, with its part of each outcome's log chance, up to a
            constant for the book.
        books: The books of those outcomes.
        has_entry: Whether each outcome has an entry. One that has does not name the cause that only
            sets the chance of a draw.

    >>> effects = pd.DataFrame({"odds": [1.0, 0.0], "surface": [0.0, 0.2]})
    >>> explanation(effects, Groups.of_sizes(np.array([2])), np.array([True, True]))
           raised_by     lowered_by  effect_odds  effect_surface
    0     odds ×1.65  surface ×0.90          0.5            -0.1
    1  surface ×1.11     odds ×0.61         -0.5             0.1
    """
    centred = books.centred(effects.fillna(0).to_numpy())
    effects = pd.DataFrame(centred, effects.index, effects.columns)
    effects = effects.loc[:, effects.abs().max() > SMALLEST_KEPT]

    named = effects.copy()
    if IS_DRAW in named:
        named.loc[has_entry, IS_DRAW] = 0
    causes = [cause.replace("_", " ") for cause in named]
    words = {
        "raised_by": [_largest(causes, row, 1) for row in named.to_numpy()],
        "lowered_by": [_largest(causes, row, -1) for row in named.to_numpy()],
    }
    figures = effects.rename(columns=lambda cause: f"effect_{cause}".replace(" ", "_"))
    return pd.DataFrame(words, effects.index).join(figures)


def _largest(causes: list[str], effects: np.ndarray, sign: int) -> str:
    """Name the causes with the largest effects of one sign, each with its factor."""
    sizes = sign * effects
    phrases = []
    for place in np.argsort(-sizes, kind="stable")[:MOST_NAMED]:
        if sizes[place] > SMALLEST_NAMED:
            phrases.append(f"{causes[place]} ×{np.exp(effects[place]):.2f}")
    return "; ".join(phrases)
