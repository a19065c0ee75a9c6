"""What the study needs to know of a sport: its words, what a level result means, and its default settings."""

import re
from typing import Any

from hodgerank.settings import Settings

_WORD = re.compile(r"\w+")


class Sport(Settings):
    """A sport. The defaults are those of horse racing."""

    name: str = "horse racing"
    contest: str = "race"
    competitor: str = "horse"
    entrant: str = "runner"
    margin: str = "lengths"  # the unit of `beaten_lengths`
    contest_column: str = "race_id"  # the names that users' tables give the stored `race_id` and `horse`
    competitor_column: str = "horse"
    draws: bool = False  # whether a level result is an outcome of its own, and not a dead heat
    defaults: dict[str, Any] = {}  # noqa: RUF012  # for settings that the user leaves unset

    def say(self, template: str, *values: object) -> str:
        """Put a message's neutral or racing words into the sport's, then fill its `{}` with `values`.

        >>> TENNIS.say("Contests with a new horse: {}", "horse"), RACING.say("contests with one entrant")
        ('Matches with a new player: horse', 'races with one runner')
        """
        nouns = {"contest": self.contest, "competitor": self.competitor, "entrant": self.entrant}
        nouns |= {"race": self.contest, "horse": self.competitor, "runner": self.entrant}
        words = nouns | {f"{old}s": new + ("es" if new.endswith("ch") else "s") for old, new in nouns.items()}
        words |= {old.capitalize(): new.capitalize() for old, new in words.items()}
        text = _WORD.sub(lambda word: words.get(word[0], word[0]), template)
        return text.format(*values) if values else text


def _of_matches(name: str, competitor: str, margin: str, *, draws: bool = False) -> Sport:
    return Sport(
        name=name,
        contest="match",
        competitor=competitor,
        entrant=competitor,
        margin=margin,
        contest_column="match_id",
        competitor_column=competitor,
        draws=draws,
        defaults={"min_book": 1.0},
    )


RACING = Sport()
MOTOR_RACING = Sport(name="motor racing", competitor="driver", entrant="driver", competitor_column="driver")
TENNIS = _of_matches("tennis", "player", "games")
FOOTBALL = _of_matches("football", "team", "goals", draws=True)
MATCHES = _of_matches("matches", "team", "points")  # any other table of matches; its results settle `draws`
