"""What the study needs to know of a sport: its words, its rules and its default settings."""

from typing import Any, Final, Literal

from hodgerank.settings import Settings
from hodgerank.words import plural

# The default ratings, except in horse racing with margins and odds.
WITH_FORECAST = ["hodge", "elo", "form"]

# A level result is an outcome of its own, or returns the stakes, or divides them.
DrawRule = Literal["outcome", "void", "dead_heat"]
OUTCOME: Final = "outcome"
VOID: Final = "void"
DEAD_HEAT: Final = "dead_heat"


class Sport(Settings):
    """A sport's words, rules and defaults. A format names its sport."""

    name: str

    # Words.
    contest: str
    competitor: str
    entrant: str  # a competitor in one contest
    entry: str  # one appearance of a competitor
    margin: str  # the unit of margins
    contest_column: str  # the column of contests' ids, in users' tables
    competitor_column: str

    # Rules.
    two_sided: bool = False  # every contest has two sides, of which one may be at home
    draw_rule: DrawRule = DEAD_HEAT  # for two sides, reading settles it
    in_sets: bool = False  # a match is won by sets, so its winner may have scored less
    factors_in_rating: bool = True  # a factor, such as a driver's car, is part of the rating shown
    final_odds: bool = False  # the results' odds are fixed at the start, too late to bet at
    thesis: bool = False  # the thesis's figures can stand beside a study's

    defaults: dict[str, Any] = {}  # noqa: RUF012  # for settings that the user leaves unset

    @property
    def draws(self) -> bool:
        """Whether a level result is an outcome of its own."""
        return self.draw_rule == OUTCOME

    @property
    def words(self) -> dict[str, str]:
        """The value of each placeholder that `say` fills."""
        words = {
            "contest": self.contest,
            "contests": plural(self.contest),
            "competitor": self.competitor,
            "competitors": plural(self.competitor),
            "entrant": self.entrant,
            "entrants": plural(self.entrant),
            "entry": self.entry,
            "entries": plural(self.entry),
        }
        capitals = {key.capitalize(): word.capitalize() for key, word in words.items()}
        others = {
            "margin_unit": self.margin,
            "contest_column": self.contest_column,
            "competitor_column": self.competitor_column,
        }
        return words | capitals | others

    def say(self, template: str, /, **values: object) -> str:
        """Fill a message's placeholders with the sport's words and with `values`.

        A user's text belongs in `values`, and never in the template, so it stays as it was written.

        >>> TENNIS.say("{Contests} with a new {competitor}: {name}", name="Race {horse}")
        'Matches with a new player: Race {horse}'
        """
        return template.format(**self.words, **values)


def _of_matches(
    name: str, competitor: str, margin: str, *, draws: DrawRule = VOID, **defaults: Any
) -> Sport:
    usual = {"min_book": 1.0, "ratings": WITH_FORECAST, "decay_days": 365, "factor_ridge": 4}
    return Sport(
        name=name,
        contest="match",
        competitor=competitor,
        entrant=competitor,
        entry="match",
        margin=margin,
        contest_column="match_id",
        competitor_column=competitor,
        two_sided=True,
        draw_rule=draws,
        defaults=usual | defaults,
    )


RACING = Sport(
    name="horse racing",
    contest="race",
    competitor="horse",
    entrant="runner",
    entry="run",
    margin="lengths",
    contest_column="race_id",
    competitor_column="horse",
    factors_in_rating=False,
    final_odds=True,
    thesis=True,
)
MOTOR_RACING = Sport(
    name="motor racing",
    contest="race",
    competitor="driver",
    entrant="driver",
    entry="race",
    margin="places",
    contest_column="race_id",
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
).model_copy(update={"in_sets": True})
FOOTBALL = _of_matches(
    "football",
    "team",
    "goals",
    draws=OUTCOME,
    elo_k=30,
    factors=["division"],
    after_race=["shots", "shots_on_target"],
    ridge=0.03,
    market_share=0.9,
    form_decay_days=240,
)
# Any other table of matches.
MATCHES = _of_matches("matches", "team", "points", elo_k=30)

# By their names in the setting `sport`.
SPORT_OF_SETTING = {
    "racing": RACING,
    "motor_racing": MOTOR_RACING,
    "tennis": TENNIS,
    "football": FOOTBALL,
    "matches": MATCHES,
}
SPORTS = {sport.name: sport for sport in SPORT_OF_SETTING.values()}
