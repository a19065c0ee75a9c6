"""Formula One results under the names of the Ergast database: places, with no margins or odds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hodgerank.contests.formats.entries import FileEntries, Status, took_part
from hodgerank.contests.formats.keys import repeats
from hodgerank.contests.formats.races.positions import places
from hodgerank.contests.formats.races.race_format import RaceFormat
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import MOTOR_RACING
from hodgerank.io.tables import Cells, Table


class Ergast(RaceFormat):
    sport = MOTOR_RACING
    signatures = [
        ("driverId", "positionText"),
        ("driverRef", "positionText"),
        ("driverId", "raceId"),
        ("driverRef", "raceId"),
    ]
    own_aliases = {"horse": ["driverRef", "driverId"], "position": ["positionText"]}
    after_contest = r"position(order)?|points|laps|time|milliseconds|fastestlap.*|rank|status(id)?"
    split_files = ("results", "races")
    fills_folder = True
    left_out = (*RaceFormat.left_out, Status.SECOND_ENTRY)
    codes = {
        "R": Status.DID_NOT_FINISH,  # retired
        "N": Status.DID_NOT_FINISH,  # not classified
        "D": Status.DISQUALIFIED,
        "E": Status.DISQUALIFIED,  # excluded
        "F": Status.WITHDRAWN,  # failed to qualify
        "W": Status.WITHDRAWN,
    }

    def joined(
        self, entries: Table, contests: Table, read: Callable[[str, str], Table | None]
    ) -> Table:
        """Add each race's date and circuit, and the names of drivers and constructors."""
        of_races = {name: name for name in ("raceId", "date", "year", "round", "circuitId")}
        table = entries.join(_only(contests, of_races | {"name": "race_name"}), "raceId")

        drivers = read("drivers", "driverId")
        if drivers and "driverId" in table:
            names = drivers["forename"].spread() + " " + drivers["surname"].spread()
            columns = [("driverId", drivers["driverId"]), ("name", Cells.of(names))]
            table = table.join(replace(drivers, columns=columns), "driverId")
        constructors = read("constructors", "constructorId")
        if constructors and "constructorId" in table:
            kept = {"constructorId": "constructorId", "name": "constructorid_name"}
            table = table.join(_only(constructors, kept), "constructorId")
        return table

    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        """Keep a driver's best place in a race. Until 1964, one could take over another car."""
        entries = super().read_entries(table, source)
        if "resultId" not in table:  # only the source's own rows are known to be distinct
            return entries
        names = entries.columns["competitor"]
        key = entries.columns["contest_id"].codes.astype(np.int64) * len(names.texts) + names.codes
        best_first = np.argsort(places(entries.columns["position"].categorical()), kind="stable")
        rows = best_first[took_part(entries.status[best_first])]
        is_second = repeats(key[rows]) & ~repeats(table["resultId"].codes[rows])
        entries.status[rows[is_second]] = Status.SECOND_ENTRY
        return entries


def _only(table: Table, new_names: dict[str, str]) -> Table:
    columns = [(new, table[old]) for old, new in new_names.items() if old in table]
    return replace(table, columns=columns)
