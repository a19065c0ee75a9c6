"""Kaggle's raceform: rpscrape's columns, with race ids that may be reused."""

from hodgerank.contests.formats.rpscrape import Rpscrape
from hodgerank.contests.reading.copies import first_rows
from hodgerank.contests.reading.interface import Choice
from hodgerank.io.tables import Table


class Raceform(Rpscrape):
    signatures = ("ovr_btn race_id",)
    aliases = "weight_lb=wgt distance_m=dist odds=sp"

    def has_unique_ids(self, table: Table, fields: dict[str, Choice]) -> bool:
        if not fields.keys() >= {"course", "off"}:
            return True
        first = first_rows(table[fields["race_id"].column].codes)
        keys = (table[fields[field].column].codes for field in ["date", "course", "off"])
        return all((codes == codes[first]).all() for codes in keys)
