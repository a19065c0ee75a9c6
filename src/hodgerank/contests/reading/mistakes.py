"""Columns in the wrong unit or sense. In a few races that is a doubt; in many it would ruin a study, and is refused."""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.contests.reading.positions import Outcome
from hodgerank.contests.reading.tally import AS_GIVEN, Tally

LIGHTEST_LB, HEAVIEST_LB = 80, 230  # top weights run from about 110 lb to 180, or 50 kg to 80
SHORTEST_M = 50
CERTAIN_SHARE = 0.02  # of the races with a high book, that must have odds under 1


class Mistake(NamedTuple):
    field: str
    evidence: str
    remedy: str  # in which {column} is the file's name for it
    share: float  # of the cases, from which on it is refused
    least: int = 1


KILOGRAMS = Mistake(
    "weight_lb",
    f"races with every weight under {LIGHTEST_LB} lb",
    "If the weights are kilograms, set `columns: {{weight_kg: {column}}}`; write stones and pounds as 9-7",
    0.1,
)
BODY_WEIGHTS = Mistake(
    "weight_lb",
    f"races with every weight over {HEAVIEST_LB} lb",
    "It should be the weight carried, not the horse's own, and `weight_kg` is for kilograms only",
    0.1,
)
FURLONGS = Mistake(
    "distance_m",
    f"races under {SHORTEST_M} metres",
    "If the distances are furlongs, set `columns: {{distance_furlongs: {column}}}`; for miles, `distance_miles`",
    0.1,
)
NO_STAKE = Mistake(
    "odds",
    "races whose odds look to be without the stake",
    "Decimal odds are never under 1. If 2.5 stands for 5/2, set `columns: {{odds_to_one: {column}}}`",
    0.25,
    3,
)
_AS_PROBABILITY = "For implied probabilities from 0 to 1, set `columns: {{probability: {column}}}`"
PROBABILITIES = Mistake("odds", "races whose odds look to be probabilities", _AS_PROBABILITY, 0.5)
PERCENTAGES = Mistake("odds", "races whose odds look to be percentages", f"Divide by 100. {_AS_PROBABILITY}", 0.5, 10)
GAPS = Mistake(
    "beaten_lengths",
    "margins smaller than that of the horse in front",
    "If the margins are to the horse in front, not to the winner, set `columns: {{lengths_behind_previous: {column}}}`",
    0.2,
    3,
)
TOTALS = Mistake(
    "beaten_lengths",
    "races in which each margin to the horse in front is larger than the last",
    "If the margins are to the winner already, set `columns: {{beaten_lengths: {column}}}`",
    0.9,
    5,
)


def check_conditions(tally: Tally, weight: np.ndarray, distance: np.ndarray) -> None:
    heaviest, lightest = (reduce.reduceat(weight, tally.starts) for reduce in (np.fmax, np.fmin))
    longest = np.fmax.reduceat(distance, tally.starts)
    for mistake, suspect, values in [
        (KILOGRAMS, heaviest < LIGHTEST_LB, heaviest),
        (BODY_WEIGHTS, lightest > HEAVIEST_LB, lightest),
        (FURLONGS, longest < SHORTEST_M, longest),
    ]:
        _refuse_if_common(tally, mistake, tally.starts[suspect], tally.starts[values > 0])
        tally.count("doubted", mistake.evidence, suspect[tally.race], AS_GIVEN)


def stray_weights(tally: Tally, weight: np.ndarray) -> np.ndarray:
    """Slips such as 1260 or 9.7 beside sound weights. Each would be worth tens or hundreds of lengths."""
    stray = (weight < LIGHTEST_LB) | (weight > HEAVIEST_LB)
    return stray & tally.any_in_race(~stray & (weight > 0)) & (KILOGRAMS.field not in tally.trusted)


def highest_book(runners: np.ndarray) -> np.ndarray:
    """With ten runners a book is near 1.2, and near 1.55 if the stake is left out. Bookmakers take more from more."""
    return np.maximum(1.35, 1.15 + 0.02 * runners)


def check_odds(tally: Tally) -> None:
    """A high book may be a greedy market's, so only odds under 1 make it certain."""
    odds = np.where(tally["odds"] > 0, tally["odds"], np.nan)
    book, with_stake = (np.add.reduceat(1 / prices, tally.starts) for prices in (odds, odds + 1))
    under_one = np.logical_or.reduceat(odds < 1, tally.starts)
    highest = highest_book(np.bincount(tally.race))
    suspect = (under_one | (book > highest)) & (with_stake > 0.95) & (with_stake < 2 * highest)
    priced = tally.starts[book > 0]
    roles = np.array([source.fields.get("odds", [""])[0] for source in tally.sources])[tally["_file"][tally.starts]]
    total = np.add.reduceat(odds - (roles == "odds_to_one")[tally.race], tally.starts)
    several = (np.bincount(tally.race) > 1) & (total > 0) & (roles != "probability")
    fractions = several & (total < highest) & (np.maximum.reduceat(odds, tally.starts) - (roles == "odds_to_one") < 1)
    percentages = several & (total > 98) & (total < 100 * highest) & ((book < 1) | (book > highest))
    _refuse_if_common(tally, PROBABILITIES, tally.starts[fractions], priced)
    _refuse_if_common(tally, PERCENTAGES, tally.starts[percentages], priced)
    if common := _common(tally, NO_STAKE, tally.starts[suspect], priced):
        certain = np.isin(common[0], tally.starts[under_one])
        if certain.mean() >= CERTAIN_SHARE:
            _refuse(tally, NO_STAKE, common[0][np.argsort(~certain, kind="stable")], common[1])
    if suspect.sum() >= max(2, len(priced) / 2):
        treatment = "if 2.5 stands for 5/2, give the column as odds_to_one under `columns`"
        tally.count("doubted", NO_STAKE.evidence, suspect[tally.race], treatment)


def check_margins(tally: Tally, place: np.ndarray, beaten: np.ndarray) -> None:
    timed = np.flatnonzero((place > 0) & ~np.isnan(beaten))
    timed = timed[np.argsort(tally.race[timed] * 10_000 + place[timed], kind="stable")]
    behind_another = (np.diff(tally.race[timed]) == 0) & (np.diff(place[timed]) > 0)
    rows, gaps = timed[1:][behind_another], np.diff(beaten[timed])[behind_another]
    after_second = place[timed[:-1]][behind_another] > 1  # the second's margin is the same in either sense
    _refuse_if_common(tally, GAPS, rows[after_second & (gaps < 0)], rows[after_second])
    disordered = np.zeros(len(beaten), dtype=bool)
    disordered[rows[gaps < 0]] = True
    tally.count("doubted", GAPS.evidence, disordered, AS_GIVEN)

    added = np.array([("lengths_behind_previous", s.column(GAPS.field)) in s.fields.values() for s in tally.sources])
    if added.any():
        unplaced = (tally["_outcome"] == Outcome.DISQUALIFIED) & added[tally["_file"]]
        treatment = "they are not compared, and the margins of those that finished behind them may be too short"
        tally.count("doubted", "disqualified horses among margins to the horse in front", unplaced, treatment)
        race = tally.race[rows]
        shrinks = np.bincount(race[1:], (np.diff(race) == 0) & (np.diff(gaps) < -1e-6), len(tally.starts)) > 0
        judged = (np.bincount(race, minlength=len(tally.starts)) >= 5) & added[tally["_file"][tally.starts]]
        _refuse_if_common(tally, TOTALS, tally.starts[judged & ~shrinks], tally.starts[judged])


def _common(tally: Tally, mistake: Mistake, suspect: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, int] | None:
    """The suspect rows and the number of cases in the first file, month or whole in which the mistake is common."""
    if mistake.field in tally.trusted or len(suspect) < mistake.least:
        return None
    file = tally["_file"][cases]
    month = (tally["date"][cases] - tally["date"][0]) // np.timedelta64(30, "D")
    is_suspect = np.isin(cases, suspect, kind="table")
    # Among hundreds of months, or of small files, some will look wrong by chance.
    in_part = 1 if len(tally.sources) == 1 else 2
    for group, least in [(file, in_part), (month, 4), (np.zeros_like(file), 1)]:
        found, out_of = np.bincount(group, is_suspect), np.bincount(group)
        for bad in np.flatnonzero(found >= np.maximum(mistake.share * out_of, least * mistake.least))[:1]:
            return cases[is_suspect & (group == bad)], out_of[bad]
    return None


def _refuse_if_common(tally: Tally, mistake: Mistake, suspect: np.ndarray, cases: np.ndarray) -> None:
    if common := _common(tally, mistake, suspect, cases):
        _refuse(tally, mistake, *common)


def _refuse(tally: Tally, mistake: Mistake, suspect: np.ndarray, cases: int) -> None:
    row = tally.rows.iloc[suspect[0]]
    source = tally.sources[row["_file"]]
    column = source.column(mistake.field)
    raise SettingNeeded(
        f"{source.path}, line {row['_line']}, column {column}: {mistake.evidence} ({len(suspect):,} of {cases:,}, "
        f"as in race {row['race_id']!r}). {mistake.remedy.format(column=column)}. "
        f"If the values are right, set `trust: [{mistake.field}]`"
    )
