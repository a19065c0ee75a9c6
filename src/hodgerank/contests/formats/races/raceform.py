"""Kaggle's raceform: rpscrape's columns, with race ids that may be reused."""

from hodgerank.contests.formats.fields import Choice
from hodgerank.contests.formats.keys import first_rows
from hodgerank.contests.formats.races.rpscrape import Rpscrape
from hodgerank.io.tables import Table


class Raceform(Rpscrape):
    signatures = [("ovr_btn", "race_id")]
    aliases = {"weight_lb": ["wgt"], "distance_m": ["dist"], "odds": ["sp"]}

    def has_unique_ids(self, table: Table, fields: dict[str, Choice]) -> bool:
        if "course" not in fields or "off" not in fields:
            return True
        first = first_rows(table[fields["contest_id"].column].codes)
        for field in ("date", "course", "off"):
            codes = table[fields[field].column].codes
            if (codes != codes[first]).any():
                return False
        return True
