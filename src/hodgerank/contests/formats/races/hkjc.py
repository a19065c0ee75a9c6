"""The Hong Kong Jockey Club's results in Chinese, as in sleepingarhat/hkjc-horse-racing-results."""

import re

import numpy as np

from hodgerank.contests.formats.fields import Choice
from hodgerank.contests.formats.races.native import Native
from hodgerank.contests.formats.source import SourceFile
from hodgerank.io.tables import Table

_DEAD_HEAT = "平頭馬"
_NO_MARGIN = ["多個馬位", "多個馬身", "遙遙落後", "未能完成賽事", "退出"]
_MARGINS = {
    "鼻位": "nse",
    "短馬頭位": "shd",
    "頭位": "hd",
    "頸位": "nk",
    _DEAD_HEAT: "dht",
    **dict.fromkeys(_NO_MARGIN, "ml"),
}
_WORDS = re.compile("|".join(_MARGINS))


class Hkjc(Native):
    signatures = [("place", "lbw", "actual_wt_lbs")]
    aliases = {
        "horse": ["horse_name"],
        "position": ["place"],
        "beaten_lengths": ["lbw"],
        "weight_lb": ["actual_wt_lbs"],
    }
    after_contest = r"(race)?finishtime|sectionaltimes.*|runningposition"
    companions = r"(commentary|dividends|sectional_times|video_links)_[-\d]{10}|(\d{4}_)?fixtures"

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Translate the places and margins. The file's `course` is the track at a venue."""
        table = table.map("place", lambda text: text.replace(_DEAD_HEAT, "").strip())
        table = table.map("lbw", lambda text: _WORDS.sub(lambda word: _MARGINS[word[0]], text))
        if "venue" in table:
            table = table.renamed({"course": "track"})
        return super().translate(table, fields)

    def withdrawn(self, table: Table, source: SourceFile) -> np.ndarray:
        """Also find the horses that have no place, and dashes for odds."""
        marked = super().withdrawn(table, source)
        if source.is_card or "odds" not in source.fields:
            return marked
        return marked | (table["place"].is_blank() & table[source.column("odds")].equals("---"))
