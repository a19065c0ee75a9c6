"""The names that tables of matches commonly give to their dates and sides."""

# The usual names of each pair of sides' columns, the best first.
_SIDE_NAMES = {
    ("home", "away"): [
        ("home_team", "away_team"),
        ("team_home", "team_away"),
        ("home_team_name", "away_team_name"),
        ("home_name", "away_name"),
        ("home_team_id", "away_team_id"),
        ("hteam", "ateam"),
        ("home_neutral", "visitor_neutral"),
        ("home", "visitor"),
        ("home_team", "visitor_team"),
        ("home_team", "visiting_team"),
        ("home_team", "vis_team"),
        ("home_team_id", "visitor_team_id"),
    ],
    ("first", "second"): [
        ("player1", "player2"),
        ("team1", "team2"),
        ("player_a", "player_b"),
        ("team_a", "team_b"),
        ("fighter1", "fighter2"),
        ("r_fighter", "b_fighter"),
        ("red_fighter", "blue_fighter"),
        ("white", "black"),
        ("white_id", "black_id"),
    ],
    ("winner", "loser"): [("winner_name", "loser_name"), ("w_team_id", "l_team_id")],
}


def usual_names() -> dict[str, list[str]]:
    """Return the names for each key of `columns`, the best first."""
    dates = ["gameday", "game_date", "match_date", "event_date", "schedule_date", "utc_date"]
    names = {"date": [*dates, "game_date_est", "start_date", "date_time"]}
    for fields, pairs in _SIDE_NAMES.items():
        for field, columns in zip(fields, zip(*pairs, strict=True), strict=True):
            names[field] = list(dict.fromkeys(columns))
    return names
