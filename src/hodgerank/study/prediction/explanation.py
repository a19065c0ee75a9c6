"""Say what raised and lowered each runner's chance."""

import numpy as np
import pandas as pd

from hodgerank.market.names import IS_DRAW
from hodgerank.market.races import Races

MOST_NAMED = 3
SMALLEST_NAMED = 0.005  # in log chance, which would print as a factor of 1.00


def explanation(
    effects: pd.DataFrame, races: Races, is_draw: pd.Series | None = None
) -> pd.DataFrame:
    """Return the columns that `explain` adds to a forecast.

    Args:
        effects: A column for each cause, with its part of each runner's log chance, up to a constant for the race.
        races: The races of those rows.
        is_draw: Whether each row is a draw. The sides' rows do not name the cause that only sets a draw's chance.

    >>> explanation(pd.DataFrame({"odds": [1.0, 0.0], "jockey": [0.0, 0.2]}), Races.of_sizes(np.array([2])))
          raised_by    lowered_by  effect_odds  effect_jockey
    0    odds ×1.65  jockey ×0.90          0.5           -0.1
    1  jockey ×1.11    odds ×0.61         -0.5            0.1
    """
    effects = pd.DataFrame(
        races.centred(effects.fillna(0).to_numpy()), effects.index, effects.columns
    )
    effects = effects.loc[:, effects.abs().max() > 1e-9]

    named = (
        effects.assign(**{IS_DRAW: effects[IS_DRAW] * is_draw}) if IS_DRAW in effects else effects
    )
    causes = [cause.replace("_", " ") for cause in named]

    def largest(row: np.ndarray, sign: int) -> str:
        order = np.argsort(-sign * row, kind="stable")[:MOST_NAMED]
        return "; ".join(
            f"{causes[at]} ×{np.exp(row[at]):.2f}"
            for at in order
            if sign * row[at] > SMALLEST_NAMED
        )

    signs = {"raised_by": 1, "lowered_by": -1}
    words = {name: [largest(row, sign) for row in named.to_numpy()] for name, sign in signs.items()}
    return pd.DataFrame(words, effects.index).join(
        effects.rename(columns=lambda cause: f"effect_{cause}".replace(" ", "_"))
    )
