"""Betfair's files of starting prices, which say only who won."""

from hodgerank.contests.formats.races.native import Native


class Betfair(Native):
    signatures = [("win_market_id", "win_result"), ("event_id", "win_lose")]
    own_aliases = {
        "date": ["local_meeting_date", "event_dt"],
        "race_id": ["win_market_id", "event_id"],
        "horse": ["selection_id", "selection_name"],
        "name": ["selection_name"],
        "won": ["win_result", "win_lose"],
        "odds": ["win_bsp", "bsp"],
    }
    day_first = True
    after_contest = (
        r"place(result|bsp)|(win|place)(preplay|inplay).*|(pp|ip|morning)(wap|max|min|tradedvol)"
    )
    lookalikes = {}
