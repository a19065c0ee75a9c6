"""Formula One results under the names of the Ergast database: places, with no margins and no odds."""

from hodgerank.contests.reading.interface import Format, Outcome
from hodgerank.contests.sport import MOTOR_RACING


class Ergast(Format):
    sport = MOTOR_RACING
    signatures = (
        "driverId positionText",
        "driverRef positionText",
        "driverId raceId",
        "driverRef raceId",
    )
    own_aliases = "horse=driverRef horse=driverId position=positionText"
    after_contest = r"position(order)?|points|laps|time|milliseconds|fastestlap.*|rank|status(id)?"
    codes = {
        **dict.fromkeys("RN", Outcome.DID_NOT_FINISH),
        **dict.fromkeys("DE", Outcome.DISQUALIFIED),
        **dict.fromkeys("FW", Outcome.WITHDRAWN),
    }
