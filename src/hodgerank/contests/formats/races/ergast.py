"""Formula One results under the names of the Ergast database: places, with no margins or odds."""

from hodgerank.contests.formats.entries import Status
from hodgerank.contests.formats.races.race_format import RaceFormat
from hodgerank.contests.sport import MOTOR_RACING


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
    codes = {
        "R": Status.DID_NOT_FINISH,  # retired
        "N": Status.DID_NOT_FINISH,  # not classified
        "D": Status.DISQUALIFIED,
        "E": Status.DISQUALIFIED,  # excluded
        "F": Status.WITHDRAWN,  # failed to qualify
        "W": Status.WITHDRAWN,
    }
