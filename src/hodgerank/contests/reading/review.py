"""Apply the rules common to all contests to the merged rows, and count the rows that each rule affects."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELDS, PRICES
from hodgerank.contests.reading import ReadOptions, Results
from hodgerank.contests.reading.copies import day_numbers, repeats
from hodgerank.contests.reading.interface import Outcome, Source, listed, places
from hodgerank.contests.reading.merge import merge
from hodgerank.contests.reading.tally import DROPPED, Mistake, Tally
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.market.races import usable_runs

NOT_MODELLED = "the contest is rated, but not modelled or bet on"
RUN_AGAIN_DAYS, MANY_RUNS = 180, 1000  # in results that long and that many, most competitors appear again
LONE_DAYS = 180
MOST_WORDS = 200_000  # a column with more holds comments, not the levels of a factor


def review_races(frames: list[dict[str, Any]], sources: list[Source], options: ReadOptions) -> Results:
    """Merge and check the files' rows."""
    rows = merge(frames, sources)
    tally = Tally(rows, sources, options.trust)
    tally.count("read", "rows in the files", np.ones(len(rows), dtype=bool))
    tally.leave_out("copies of a contest in an earlier file", tally["_copy"], "the contest counts once")
    tally.leave_out("rows repeated exactly", tally["_outcome"] == Outcome.REPEATED, "the row counts once")
    tally.leave_out("rows with no name and no result", tally["_outcome"] == Outcome.VACANT, "they took no part")
    tally.leave_out("withdrawn competitors", tally["_outcome"] == Outcome.WITHDRAWN, "they took no part")
    void = tally.any_in_contest(tally["_outcome"] == Outcome.VOID)
    tally.leave_out("void contests", void, "the contest has no result")
    if tally.rows.empty:
        raise InputError(tally.format.sport.say("{}: every contest is void", sources[0].path))
    tally.count("read", "entrants kept", np.ones(len(tally.rows), dtype=bool))

    count_unreadable(tally)

    place = places(tally.rows["position"].array)
    size = ran = np.bincount(tally.contest)[tally.contest]
    if "ran" in tally.rows:
        ran = tally.rows["ran"] = tally.in_contest(np.fmax, tally["ran"])
        tally.warn("incomplete contests, with fewer rows than `ran`", size < ran, NOT_MODELLED)
        tally.warn("contests with more rows than `ran`", size > ran)
        tally.count("read", "in whole contests", ~(size < ran))
    beyond = place > np.fmax(size, ran)
    treatment = "used as given; rows may be missing, or the place may be a code for a non-finisher"
    tally.warn("places beyond the number of entrants", beyond, treatment)
    won = (place == 1) / np.maximum(tally.in_contest(np.add, place == 1), 1)
    crowded = (won > 0) & (won < 1) & tally.any_in_contest(place == 2)
    tally.warn("contests with two winners and a second", crowded, "a dead heat, unless two contests share an id")
    measures = {"odds": _odds(tally, won, size == 1, size < ran), "beaten_lengths": _margins(tally, place, beyond)}
    measures |= tally.format.review(tally, place, measures["beaten_lengths"])
    measures |= {field: _price(tally, field) for field in PRICES if field in tally.rows}
    _check_names(tally)
    check_dates(tally)
    unify_words(tally)

    native = tally.format.columns
    runs = runs_table({**tally.rows, "won": won, **measures}, [*native[:4], "won", *native[4:]])
    return Results(runs, tally.table(), sources, tally.format.sport)


def runs_table(columns: Mapping[str, Any], first: list[str]) -> pd.DataFrame:
    """Return the public columns, with those of `first` in front, and without unused categories."""
    runs = pd.DataFrame({name: columns[name] for name in [*first, *columns] if not name.startswith("_")}, copy=False)
    for name in runs.select_dtypes("category"):
        runs[name] = _without_unused(runs[name].array)
    return runs


def count_unreadable(tally: Tally) -> None:
    """Count the rows in which a cell was taken as missing."""
    for field in dict.fromkeys(field for source in tally.sources for field in source.unreadable):
        files = {file: s.unreadable[field] for file, s in enumerate(tally.sources) if field in s.unreadable}
        places = np.concatenate([(file << 32) + odd.lines.astype(np.int64) for file, odd in files.items()])
        rows = np.isin((tally["_file"].astype(np.int64) << 32) + tally["_line"], places)
        texts = sum((odd.texts for odd in files.values()), Counter[str]())
        tally.warn(f"unreadable values of {field}", rows, "taken as missing: {}", listed(texts, 10))


def _without_unused(text: pd.Categorical) -> pd.Categorical:
    """Remove unused categories. pandas' own method sorts the codes, which takes seconds on millions of rows."""
    used = np.zeros(len(text.categories) + 1, dtype=bool)
    used[text.codes] = True
    if used[:-1].all():
        return text
    renumbered = np.append(np.cumsum(used[:-1]) - 1, -1).astype(text.codes.dtype)
    return pd.Categorical.from_codes(renumbered[text.codes], text.categories[used[:-1]])


def _odds(tally: Tally, won: np.ndarray, alone: np.ndarray, incomplete: np.ndarray) -> np.ndarray:
    """Return the usable odds, and count the contests that can be modelled and those that cannot."""
    _check_kind_of_odds(tally, "odds")
    odds = np.where(tally["odds"] >= 1, tally["odds"], np.nan)
    no_winner, book = ~tally.any_in_contest(won > 0), tally.in_contest(np.add, 1 / odds)
    runs = pd.DataFrame({"race_id": tally.contest, "won": won, "odds": odds, **tally.rows.filter(["ran"])}, copy=False)
    modelled = usable_runs(runs)
    impossible = ~(modelled | alone | incomplete | no_winner | np.isnan(book))
    tally.count("read", "in contests that can be modelled", modelled)
    tally.note("dead heats for first", (won > 0) & (won < 1), "they share the win equally")
    tally.note("contests with one entrant", alone & ~incomplete, "not rated, modelled or bet on")
    tally.warn("contests whose book no market could have offered", impossible, NOT_MODELLED)
    tally.warn("contests with no winner", no_winner, NOT_MODELLED)
    tally.warn("entrants with no odds", np.isnan(tally["odds"]) & tally.has("odds"), NOT_MODELLED)
    tally.warn("odds under 1, which are not decimal odds", tally["odds"] < 1, NOT_MODELLED)
    tally.warn("books under 100%", modelled & (book < 1 - 1e-9), "modelled; min_book decides on bets")
    return odds


def _price(tally: Tally, field: str) -> np.ndarray:
    """Return the usable values of one of `PRICES`, and count the entrants that lack one."""
    _check_kind_of_odds(tally, field)
    treatment = "a bet is paid at `odds`" if field == "paid_odds" else "a bet has no closing-line value"
    tally.note(f"entrants with no {field}", np.isnan(tally[field]), treatment)
    tally.warn(f"{field} under 1, which are not decimal odds", tally[field] < 1, treatment)
    return np.where(tally[field] >= 1, tally[field], np.nan)


def _check_kind_of_odds(tally: Tally, field: str) -> None:
    """Refuse probabilities, percentages and odds without the stake, where they are given as another kind of odds."""
    to_one, probability = FIELDS[field]
    odds, starts, size = np.where(tally[field] > 0, tally[field], np.nan), tally.starts, np.bincount(tally.contest)
    book, with_stake, total = (np.add.reduceat(values, starts) for values in (1 / odds, 1 / (odds + 1), odds))
    highest = np.maximum(1.35, 1.15 + 0.02 * size)  # a book of ten is near 1.2, or 1.55 if the stake is left out
    priced, stake = starts[book > 0], tally.read_as(to_one)[starts]
    total = np.where((size > 1) & ~tally.read_as(probability)[starts], total - stake * size, np.nan)  # as written

    fix = f"For implied probabilities from 0 to 1, set `columns: {{{probability}: NAME}}`"
    fractions = (total > 0) & (total < highest) & (np.maximum.reduceat(odds, starts) - stake < 1)
    mistake = Mistake(field, f"contests whose {field} look to be probabilities", fix, share=0.5)
    tally.refuse_if_common(mistake, starts[fractions], priced)
    percentages = (total > 98) & (total < 100 * highest) & ((book < 1) | (book > highest))
    mistake = Mistake(field, f"contests whose {field} look to be percentages", f"Divide by 100. {fix}", 0.5, least=10)
    tally.refuse_if_common(mistake, starts[percentages], priced)

    under_one = np.logical_or.reduceat(odds < 1, starts)  # only these are proof: a high book may be a greedy market's
    suspect = (under_one | (book > highest)) & (with_stake > 0.95) & (with_stake < 2 * highest)
    sign = f"contests whose {field} look to be without the stake"
    fix = f"Decimal odds are never under 1. If 2.5 stands for 5/2, set `columns: {{{to_one}: NAME}}`"
    tally.refuse_if_common(Mistake(field, sign, fix, share=0.25, least=3), starts[suspect], priced, starts[under_one])
    if suspect.sum() >= max(2, len(priced) / 2):
        tally.warn(sign, suspect[tally.contest], f"if 2.5 stands for 5/2, give the column as {to_one}")


def _margins(tally: Tally, place: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Return the margins behind the winner, NaN for an entrant who is not compared."""
    outcome = tally["_outcome"]
    unplaced = beyond | (outcome == Outcome.NOT_GIVEN)
    margin = tally.format.screen_margins(tally, unplaced)
    given, disqualified = ~np.isnan(margin), outcome == Outcome.DISQUALIFIED
    stopped = (outcome == Outcome.DID_NOT_FINISH) | (given & (outcome == Outcome.UNKNOWN_CODE))
    if unplaced.any():  # one who finished out of the places is behind all who are placed
        stopped |= unplaced & (margin <= tally.in_contest(np.fmax, np.where((place > 0) & ~beyond & given, margin, 0)))
    tally.note("non-finishers", stopped, "they lose, and are not compared")
    tally.note("disqualified competitors", disqualified, "they lose, and are compared if they have a margin")
    tally.warn("unknown position codes", outcome == Outcome.UNKNOWN_CODE, "read as non-finishers")
    treatment = "they lose, and keep any margin they have"
    tally.warn("entrants with no position", (outcome == Outcome.NOT_GIVEN) & ~stopped, treatment)
    tally.warn("non-finishers with a margin", stopped & given, DROPPED)
    margin[stopped] = np.nan
    if (coded := stopped & beyond).any():  # the ratings would take 99 for a place
        tally.rows["position"] = pd.Categorical(np.where(coded, "DNF", tally["position"]))

    if (negative := margin < 0).any():
        fix = "A margin is the distance behind the winner. If a number is a code, say so under `values`"
        mistake = Mistake("beaten_lengths", "negative margins", fix, share=0.1, least=3)
        tally.refuse_if_common(mistake, np.flatnonzero(negative), np.flatnonzero(~np.isnan(margin)))
        tally.warn("negative margins", negative, "margins count from the demoted competitor; -1 or less is dropped")
        margin[margin <= -1] = np.nan

    # A winner's margin is 0, unless another entrant finished first and was demoted.
    zero = (margin == 0) & (place != 1)
    blank_winner = (place == 1) & ~given & tally.any_in_contest(~np.isnan(margin)) & ~tally.any_in_contest(zero)
    tally.note("winners with an empty margin", blank_winner, "read as 0")
    margin[blank_winner] = 0
    won_by = _winning_margins(tally, place, margin)
    tally.note("winners with the margin that they won by", won_by, "read as 0")
    margin[won_by] = 0
    if (zero := zero & tally.any_in_contest((margin == 0) & (place == 1))).any():
        zero &= disqualified | (place > tally.in_contest(np.fmin, np.where(margin > 0, place, np.nan)))
        tally.warn("beaten entrants with a margin of 0", zero, DROPPED)
        margin[zero] = np.nan
    tally.warn(
        "finishers with no margin",
        (place > 0) & np.isnan(margin) & ~stopped & tally.has("beaten_lengths"),
        "not compared",
    )
    tally.warn("winners with a margin", (place == 1) & (margin > 0))
    level = (place > 2) & (tally.in_contest(np.fmax, margin) == 0) & (margin == 0)
    tally.warn("contests in which every margin is 0", tally.any_in_contest(level))
    return margin - np.fmin(tally.in_contest(np.fmin, margin), 0) if negative.any() else margin


def _winning_margins(tally: Tally, place: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Find the winners that have the second's margin, in files where most do. A rare one was promoted."""
    winners = np.flatnonzero((place == 1) & ~np.isnan(margin))
    second = np.fmin.reduceat(np.where(place == 2, margin, np.nan), tally.starts)[tally.contest[winners]]
    same, file = (margin[winners] == second) & (second > 0), tally["_file"][winners]
    usual = 2 * np.bincount(file, same) > np.bincount(file, second > 0)
    won_by = np.zeros(len(margin), dtype=bool)
    won_by[winners[same & usual[file]]] = True
    return won_by


def check_dates(tally: Tally) -> None:
    """Warn of a day far from all others: a mistyped year may move the default holdout."""
    days = np.unique(tally["date"][tally.starts])
    gaps = np.diff(days) > np.timedelta64(LONE_DAYS, "D")
    lone = days[np.r_[True, gaps] & np.r_[gaps, True]] if 2 * gaps.sum() < len(gaps) else days[:0]
    treatment = "used as given; the year may be mistyped"
    tally.warn(f"contest days over {LONE_DAYS} days from any other", np.isin(tally["date"], lone), treatment)


def unify_words(tally: Tally) -> None:
    """Give a further column's `GOOD` and `good.` the commonest spelling. Codes such as `b` and `B` stay apart."""
    changed = np.zeros(len(tally.rows), dtype=bool)
    for name in tally.rows.select_dtypes("category").columns.difference([*tally.format.columns, "name"]):
        text = tally.rows[name].array
        words = text.categories.tolist() if len(text.categories) <= MOST_WORDS else []
        keys = [key if word[2:] else word for word, key in zip(words, fold_names(words), strict=True)]
        if len(set(keys)) < len(keys):
            uses = pd.Series(np.bincount(text.codes[text.codes >= 0], minlength=len(keys)))
            commonest = np.append(uses.groupby(np.array(keys)).transform("idxmax"), -1)[text.codes]
            changed |= commonest != text.codes
            tally.rows[name] = _without_unused(pd.Categorical.from_codes(commonest, dtype=text.dtype))
    tally.note("further columns' words in another letter case", changed, "given the commonest spelling")


def _check_names(tally: Tally) -> None:
    """Warn of one competitor under several names, and of several under one."""
    codes, names = tally.rows["horse"].cat.codes.to_numpy(np.int64), tally.rows["horse"].cat.categories.tolist()
    keys = fold_names(names, loosely=True)
    if len(set(keys)) < len(keys):
        alike = pd.Index(keys).duplicated(False)[codes]
        tally.warn(
            "names that differ only in case, accents, punctuation or zeros", alike, "kept as different competitors"
        )
    if "horse_id" in tally.rows:
        ids = pd.Series(tally.rows["horse_id"].array.codes).where(lambda ids: ids >= 0)
        namesakes = (ids > ids.groupby(codes).transform("min")).to_numpy()
        tally.warn("names with more than one horse_id", namesakes, "one competitor, unless `columns` gives horse_id")
    days = day_numbers(tally["date"])
    if np.ptp(days) > RUN_AGAIN_DAYS and len(codes) > MANY_RUNS and len(names) > 0.9 * len(codes):
        treatment = "used as given; a competitor needs the same name or id in every contest to be rated"
        tally.warn("competitors with one run, as nearly all have", np.bincount(codes)[codes] == 1, treatment)
    tally.warn("competitors in a second contest on one day", repeats(days * len(names) + codes))
