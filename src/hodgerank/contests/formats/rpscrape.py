"""Racing Post results and cards, as the rpscrape tool saves them."""

import re

import numpy as np
import pandas as pd

from hodgerank.contests.formats.native import HOUR, Native
from hodgerank.contests.formats.rpscrape_cards import card_rows
from hodgerank.io.tables import Table
from hodgerank.io.tables.cells import Cells


class Rpscrape(Native):
    signatures: tuple[str, ...] = ("ovr_btn", "region sex_rest", "rating_band sex_rest")
    aliases = (
        "position=pos beaten_lengths=ovr_btn weight_lb=lbs odds=dec "
        "distance_m=dist_m distance_yards=dist_y distance_furlongs=dist_f"
    )
    after_contest = r"btn|time|secs|rpr|ts|prize|comment|sp|dec|bsp|(morning)?wap|(pre|ip)(min|max|vol)"
    unpack_card = staticmethod(card_rows)

    def reshape(self, table: Table) -> Table:
        """Rename the `Name` of old versions, which is the race's."""
        return table.renamed({"name": "race_name"})

    def on_12_hour_clock(self, table: Table, cells: Cells, times: np.ndarray, day: np.ndarray) -> np.ndarray | bool:
        """Decide for each day: old versions write 3:10 for 15:10, and new ones 03:10 for the morning."""
        region = table["region"] if "region" in table else Cells.blank(len(table))
        certain = (times < HOUR) | (times >= 13 * HOUR)
        padded = cells.where(re.compile(r"0\d:\d\d").fullmatch)
        if certain.any():  # a spreadsheet makes 03:10:00 of either spelling
            padded |= cells.where(lambda text: text.startswith("0")) & ~region.is_blank()
        too_early = region.where(lambda text: text.upper() in ("GB", "IRE")) & (times < 10 * HOUR)
        by_day = pd.DataFrame(np.c_[certain, padded, too_early]).groupby(day).transform("any")
        certain, padded, too_early = by_day.to_numpy().T
        return ~certain & (too_early | ~padded)
