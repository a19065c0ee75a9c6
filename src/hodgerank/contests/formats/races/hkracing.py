"""Kaggle's hkracing, which keeps the runs and the races in two files."""

from hodgerank.contests.formats.races.native import Native


class Hkracing(Native):
    signatures = [("lengths_behind",), ("win_combination1",)]
    aliases = {
        "horse": ["horse_id"],
        "position": ["result", "position_no"],
        "beaten_lengths": ["lengths_behind"],
        "weight_lb": ["actual_weight"],
        "distance_m": ["distance"],
        "odds": ["win_odds"],
        "race_number": ["race_no"],
        "course": ["venue"],
    }
    after_contest = (
        r"(positionsec|behindsec|(sec)?time|(win|place)(combination|dividend))\d"
        r"|finishtime|placeodds"
    )
    split_files = ("runs", "races")
