"""What the study needs to know of a sport: its words, what a level result means, and its default settings."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hodgerank.errors import InputError
from hodgerank.settings import Settings

_WORD = re.compile(
    r"""(?<![\w`'"/.-])\w+(?![\w`/]|[.-]\w)"""
)  # not in a quoted name, a path or an id
WITH_FORECAST = [
    "hodge",
    "elo",
    "form",
]  # the default ratings, except in horse racing with margins and odds


class Sport(Settings):
    """A sport. The defaults are those of horse racing."""

    name: str = "horse racing"
    contest: str = "race"
    competitor: str = "horse"
    entrant: str = "runner"
    margin: str = "lengths"  # the unit of `beaten_lengths`
    contest_column: str = (
        "race_id"  # the names that users' tables give the stored `race_id` and `horse`
    )
    competitor_column: str = "horse"
    draws: bool = False  # whether a level result is an outcome of its own, and not a dead heat
    defaults: dict[str, Any] = {}  # noqa: RUF012  # for settings that the user leaves unset

    @property
    def matches(self) -> bool:
        """Whether every contest has two sides, on adjacent rows."""
        return self.contest == "match"

    @property
    def is_racing(self) -> bool:
        """Whether this is horse racing, the sport of the thesis."""
        return self.competitor == "horse"

    def column(self, name: str) -> str:
        """Return the name that the user's tables give a column.

        >>> [TENNIS.column(name) for name in ("horse", "ruin_race_id", "races_bet", "kelly_horse_rank")]
        ['player', 'ruin_match_id', 'matches_bet', 'kelly_horse_rank']
        """
        ids = {"race_id": self.contest_column, "ruin_race_id": f"ruin_{self.contest_column}"}
        counts = {
            each: "_".join(map(self.say, each.split("_")))
            for each in ("races", "races_bet", "runners")
        }
        if name.startswith("left out: ") or "*" in name:  # a reason, or crossed factors
            return self.say(name)
        return (ids | counts | {"horse": self.competitor_column}).get(name, name)

    @contextmanager
    def speaking(self) -> Iterator[None]:
        """Put the messages that the package logs, and any `InputError`, into the sport's words."""

        def reword(record: logging.LogRecord) -> bool:
            record.msg = self.say(str(record.msg))
            return True

        loggers = [
            logging.getLogger(name)
            for name in logging.root.manager.loggerDict
            if name.startswith("hodgerank")
        ]
        for logger in loggers:
            logger.addFilter(reword)
        try:
            yield
        except InputError as error:
            error.args = (self.say(str(error)),)
            raise
        finally:
            for logger in loggers:
                logger.removeFilter(reword)

    def say(self, template: str, *values: object) -> str:
        """Put a message's neutral or racing words into the sport's, then fill its `{}` with `values`.

        >>> TENNIS.say("Contests with a new horse: {}", "horse"), RACING.say("contests with one entrant")
        ('Matches with a new player: horse', 'races with one runner')
        """
        words = _words(self.contest, self.competitor, self.entrant)
        text = _WORD.sub(lambda word: words.get(word[0], word[0]), template)
        return text.format(*values) if values else text


@cache
def _words(contest: str, competitor: str, entrant: str) -> dict[str, str]:
    nouns = {"contest": contest, "competitor": competitor, "entrant": entrant}
    nouns |= {"race": contest, "horse": competitor, "runner": entrant}
    words = nouns | {
        f"{old}s": new + ("es" if new.endswith("ch") else "s") for old, new in nouns.items()
    }
    return words | {old.capitalize(): new.capitalize() for old, new in words.items()}


def _of_matches(
    name: str, competitor: str, margin: str, *, draws: bool = False, **defaults: Any
) -> Sport:
    return Sport(
        name=name,
        contest="match",
        competitor=competitor,
        entrant=competitor,
        margin=margin,
        contest_column="match_id",
        competitor_column=competitor,
        draws=draws,
        defaults={"min_book": 1.0, "ratings": WITH_FORECAST, "decay_days": 365, "factor_ridge": 4}
        | defaults,
    )


RACING = Sport()
MOTOR_RACING = Sport(
    name="motor racing",
    competitor="driver",
    entrant="driver",
    competitor_column="driver",
    defaults={
        "ratings": WITH_FORECAST,
        "elo_k": 80,
        "factors": ["constructorid", "grid"],
        "ridge": 2,
        "factor_ridge": 0.5,
    },
)
TENNIS = _of_matches(
    "tennis", "player", "games", elo_k=45, factors=["player*surface", "world_rank", "world_points"]
)
FOOTBALL = _of_matches(
    "football",
    "team",
    "goals",
    draws=True,
    elo_k=30,
    factors=["division"],
    after_race=["shots", "shots_on_target"],
    ridge=0.03,
    market_share=0.9,
    form_decay_days=240,
)
MATCHES = _of_matches(
    "matches", "team", "points", elo_k=30
)  # any other table of matches; its results settle `draws`
SPORTS = (RACING, MOTOR_RACING, TENNIS, FOOTBALL, MATCHES)


def in_any_sport(*columns: str) -> set[str]:
    """Return every name that users' tables may give some stored columns."""
    return {sport.column(name) for sport in SPORTS for name in columns}
