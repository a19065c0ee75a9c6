"""The registry of results formats, and the keys of the `columns` setting."""

# Subclasses of `Format`, imported on use. The last that fits a table's header reads it, or else the first.
FORMATS = [
    "native:Native",
    "rpscrape:Rpscrape",
    "raceform:Raceform",
    "hkracing:Hkracing",
    "hkjc:Hkjc",
    "betfair:Betfair",
    "ergast:Ergast",
    "matches:Matches",
    "tennis_data:TennisData",
    "football_data:FootballData",
]

MEASURES = ["beaten_lengths", "weight_lb", "distance_m", "odds"]
SIDES = [
    ("home", "away"),
    ("first", "second"),
    ("winner", "loser"),
]  # of a table with a row for each match
PRICES = ["paid_odds", "closing_odds"]  # optional in every format, and read as `odds` are
KINDS_OF_ODDS = ["odds", *PRICES]
MATCH_FIELDS = [
    *(side for pair in SIDES for side in pair),
    *(f"{side}_{part}" for pair in SIDES for part in ["score", *KINDS_OF_ODDS] for side in pair),
    *(f"draw_{kind}" for kind in KINDS_OF_ODDS),
    "neutral",
]

# Each field, and the keys that give it in another unit or sense.
FIELDS: dict[str, list[str]] = {
    **{
        field: []
        for field in ["date", "race_id", "horse", "name", "off", "race_number", "course", "ran"]
    },
    "position": ["won"],
    "beaten_lengths": ["lengths_behind_previous"],
    "weight_lb": ["weight_kg"],
    "distance_m": ["distance_yards", "distance_furlongs", "distance_miles"],
    "odds": ["odds_to_one", "probability"],
    "paid_odds": ["paid_odds_to_one", "paid_probability"],
    "closing_odds": ["closing_odds_to_one", "closing_probability"],
    **{field: [] for field in MATCH_FIELDS},
}
FIELD_OF = {key: field for field, keys in FIELDS.items() for key in [field, *keys]}
