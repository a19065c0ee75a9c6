"""The table of outcomes, on which models are fitted and bets placed: a row for each runner, and one for a draw.

With the two terms below, the conditional logit of a match is Davidson's (1970) model of ties, with home advantage.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.sport import Sport
from hodgerank.market.names import AT_HOME, CLOSING, DRAW, IS_DRAW, ODDS, PAID


def outcome_table(runs: pd.DataFrame, sport: Sport) -> pd.DataFrame:
    """Return the runs of whole contests with any terms for home and draw, and each match's draw as its third row.

    A draw is named `DRAW`. It has the match's text and its own prices, and no ratings or other numbers. Where the
    sport has draws, the index is new.
    """
    if sport.matches and "home" in runs:
        runs = runs.assign(**{AT_HOME: runs["home"].fillna(0)})
    if not sport.draws:
        return runs
    table = runs.iloc[np.arange(len(runs)).reshape(-1, 2)[:, [0, 1, 0]].ravel()].reset_index(
        drop=True
    )
    is_draw, drawn = np.arange(len(table)) % 3 == 2, table["won"].to_numpy() == 0.5
    numbers = table.select_dtypes("floating")
    columns = {name: np.where(is_draw, np.nan, values) for name, values in numbers.items()}
    for name in numbers.columns.intersection([ODDS, CLOSING, PAID]):
        columns[name] = np.where(
            is_draw, table.get(name.replace(ODDS, "draw_odds"), np.nan), table[name]
        )
    columns["won"] = np.where(is_draw, drawn, table["won"] == 1).astype(float)
    columns["horse"] = pd.Categorical(table["horse"].astype(str).mask(is_draw, DRAW))
    return pd.DataFrame({**table, **columns, IS_DRAW: is_draw.astype(float)})
