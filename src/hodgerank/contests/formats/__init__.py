"""The registry of results formats, and the keys of the `columns` setting."""

# Subclasses of `Format`, imported on use. The last whose signature fits reads a table, or else the first.
FORMATS = [
    "native:Native",
    "rpscrape:Rpscrape",
    "raceform:Raceform",
    "hkracing:Hkracing",
]

# Each field, and the keys that give it in another unit or sense.
FIELDS: dict[str, list[str]] = {
    **{field: [] for field in ["date", "race_id", "horse", "position", "off", "race_number", "course", "ran"]},
    "beaten_lengths": ["lengths_behind_previous"],
    "weight_lb": ["weight_kg"],
    "distance_m": ["distance_yards", "distance_furlongs", "distance_miles"],
    "odds": ["odds_to_one", "probability"],
    "paid_odds": ["paid_odds_to_one", "paid_probability"],
    "closing_odds": ["closing_odds_to_one", "closing_probability"],
}
PRICES = ["paid_odds", "closing_odds"]  # optional in every format, and read as `odds` are
FIELD_OF = {key: field for field, keys in FIELDS.items() for key in [field, *keys]}
MEASURES = [field for field, keys in FIELDS.items() if keys and field not in PRICES]
