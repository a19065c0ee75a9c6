"""Check the odds of races, and drop those that cannot be decimal odds."""

import numpy as np

from hodgerank.contests.formats.audit import NOT_MODELLED, Audit, Mistake
from hodgerank.contests.formats.fields import KEYS_OF, PRICES
from hodgerank.contests.formats.later_prices import DIVIDENDS, check_later_prices

DIVIDEND_STAKES = (2, 10, 100)  # for which the totes of America, Hong Kong and Japan declare
_AS_PROBABILITIES = (
    "For implied probabilities from 0 to 1, set `columns: {{{probability}: {column}}}`"
)
_PROBABILITIES = Mistake(
    "odds", "{contests} whose {key} look to be probabilities", _AS_PROBABILITIES, share=0.5
)
_PERCENTAGES = Mistake(
    "odds",
    "{contests} whose {key} look to be percentages",
    "Divide by 100. " + _AS_PROBABILITIES,
    share=0.5,
    least=10,
)
_WITHOUT_STAKE = Mistake(
    "odds",
    "{contests} whose {key} look to be without the stake",
    "Decimal odds are never under 1. If 2.5 stands for 5/2, set `columns: {{{to_one}: {column}}}`",
    share=0.25,
    least=3,
)


def check_odds(audit: Audit, incomplete: np.ndarray) -> None:
    """Keep the usable odds, and count the races that can be modelled and those that cannot."""
    entries = audit.entries
    _check_kind_of_odds(audit, "odds")
    unpriced = np.isnan(entries["odds"]) & audit.has("odds")
    under_one = entries["odds"] < 1
    entries["odds"] = np.where(under_one, np.nan, entries["odds"])
    modelled = audit.count_modelled()

    won = entries["won"]
    alone = audit.contests.spread(audit.contests.size == 1)
    no_winner = ~audit.any_in_contest(won > 0)
    book = audit.in_contest(np.add, 1 / entries["odds"])
    impossible = ~(modelled | alone | incomplete | no_winner | np.isnan(book))
    audit.note("dead heats for first", (won > 0) & (won < 1), "they share the win equally")
    treatment = "not rated, modelled or bet on"
    audit.note("{contests} with one {entrant}", alone & ~incomplete, treatment)
    audit.warn("{contests} whose book no market could have offered", impossible, NOT_MODELLED)
    audit.warn_of_missing("{contests} with no winner", no_winner, NOT_MODELLED)
    audit.warn_of_missing("{entrants} with no odds", unpriced, NOT_MODELLED)
    audit.warn("odds under 1, which are not decimal odds", under_one, NOT_MODELLED)
    treatment = "modelled; min_book decides on bets"
    audit.warn("books under 100%", modelled & (book < 1 - 1e-9), treatment)


def check_prices(audit: Audit) -> None:
    """Check any prices besides the `odds`."""
    for field in PRICES:
        if field in audit.entries:
            _check_kind_of_odds(audit, field)
    check_later_prices(audit)


def _check_kind_of_odds(audit: Audit, field: str) -> None:
    """Refuse probabilities, percentages, dividends and odds without the stake."""
    key, to_one, probability = KEYS_OF[field]
    words = {"key": key, "to_one": to_one, "probability": probability}
    races = audit.contests
    odds = np.where(audit.entries[field] > 0, audit.entries[field], np.nan)
    book = races.sum(1 / odds)
    priced = races.start[book > 0]
    # A book of ten is near 1.2, or 1.55 if the stake is left out.
    highest = np.maximum(1.35, 1.15 + 0.02 * races.size)

    def refuse_if_common(
        mistake: Mistake, suspect: np.ndarray, proof: np.ndarray | None = None
    ) -> None:
        of_field = mistake._replace(field=field, values=words)
        audit.refuse_if_common(of_field, races.start[suspect], priced, proof)

    # The sum and the largest of the numbers, as the file has them.
    added_stake = audit.read_as(to_one)[races.start]
    can_tell = (races.size > 1) & ~audit.read_as(probability)[races.start]
    total = np.where(can_tell, races.sum(odds) - added_stake * races.size, np.nan)
    largest = races.max(odds) - added_stake
    refuse_if_common(_PROBABILITIES, (total > 0) & (total < highest) & (largest < 1))
    is_odd_book = (book < 1) | (book > highest)
    refuse_if_common(_PERCENTAGES, (total > 98) & (total < 100 * highest) & is_odd_book)

    is_whole = ~np.isnan(book) & (races.size > 1)
    shortest = -races.max(-odds)
    for stake in DIVIDEND_STAKES:
        as_odds = book * stake
        is_dividend = is_whole & (shortest >= stake) & (as_odds > 0.95) & (as_odds < highest)
        refuse_if_common(DIVIDENDS, is_dividend)

    # Only odds under 1 are proof: a high book may be a greedy market's.
    under_one = races.any(odds < 1)
    with_stake = races.sum(1 / (odds + 1))
    suspect = (under_one | (book > highest)) & (with_stake > 0.95) & (with_stake < 2 * highest)
    refuse_if_common(_WITHOUT_STAKE, suspect, proof=races.start[under_one])
    if suspect.sum() >= max(2, len(priced) / 2):
        treatment = "if 2.5 stands for 5/2, give the column as {to_one}"
        audit.warn(_WITHOUT_STAKE.symptom, races.spread(suspect), treatment, **words)
