"""Check the merged rows of races in any sport, and count the rows that each rule affects."""

from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELDS, PRICES
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.audit import DROPPED, NOT_MODELLED, Audit, Mistake
from hodgerank.contests.reading.common_checks import (
    check_dates,
    count_unreadable,
    runs_table,
    unify_case,
)
from hodgerank.contests.reading.copies import day_numbers, repeats
from hodgerank.contests.reading.interface import Outcome, SourceFile, places
from hodgerank.contests.reading.merge import merge
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.contests.reading.common_checks import Checked, usable_runs

RUN_AGAIN_DAYS, MANY_RUNS = (
    180,
    1000,
)  # over so many days and runs, most competitors should appear again


def check_races(
    frames: list[dict[str, Any]], sources: list[SourceFile], options: ReadOptions
) -> Checked:
    """Merge and check the files' rows."""
    rows = merge(frames, sources)
    audit = Audit(rows, sources, options.trust)
    audit.count_all("rows in the files")
    audit.leave_out(
        "copies of a contest in an earlier file", audit["_copy"], "the contest counts once"
    )
    audit.leave_out(
        "rows repeated exactly", audit["_outcome"] == Outcome.REPEATED, "the row counts once"
    )
    audit.leave_out(
        "rows with no name and no result", audit["_outcome"] == Outcome.VACANT, "they took no part"
    )
    audit.leave_out(
        "withdrawn competitors", audit["_outcome"] == Outcome.WITHDRAWN, "they took no part"
    )
    void = audit.any_in_contest(audit["_outcome"] == Outcome.VOID)
    audit.leave_out("void contests", void, "the contest has no result")
    if audit.rows.empty:
        raise InputError(audit.format.say("{}: every contest is void", sources[0].path))
    audit.count_all("entrants kept")
    count_unreadable(audit)

    place = places(audit.rows["position"].array)
    size = ran = np.bincount(audit.contest)[audit.contest]
    if "ran" in audit.rows:
        ran = audit.rows["ran"] = audit.in_contest(np.fmax, audit["ran"])
        audit.warn("incomplete contests, with fewer rows than `ran`", size < ran, NOT_MODELLED)
        audit.warn("contests with more rows than `ran`", size > ran)
        audit.count("read", "in whole contests", ~(size < ran))
    beyond = place > np.fmax(size, ran)
    treatment = "used as given; rows may be missing, or the place may be a code for a non-finisher"
    audit.warn("places beyond the number of entrants", beyond, treatment)
    won = (place == 1) / np.maximum(audit.in_contest(np.add, place == 1), 1)
    crowded = (won > 0) & (won < 1) & audit.any_in_contest(place == 2)
    audit.warn(
        "contests with two winners and a second",
        crowded,
        "a dead heat, unless two contests share an id",
    )
    measures = {
        "odds": _odds(audit, won, size == 1, size < ran),
        "beaten_lengths": _margins(audit, place, beyond),
    }
    measures |= audit.format.check(audit, place, measures["beaten_lengths"])
    measures |= {field: _price(audit, field) for field in PRICES if field in audit.rows}
    _check_names(audit)
    check_dates(audit)
    unify_case(audit)

    runs = runs_table({**audit.rows, "won": won, **measures}, audit.format)
    return Checked(runs, audit.table(), sources, audit.format.sport)


def _odds(audit: Audit, won: np.ndarray, alone: np.ndarray, incomplete: np.ndarray) -> np.ndarray:
    """Return the usable odds, and count the contests that can be modelled and those that cannot."""
    _check_kind_of_odds(audit, "odds")
    odds = np.where(audit["odds"] >= 1, audit["odds"], np.nan)
    no_winner, book = ~audit.any_in_contest(won > 0), audit.in_contest(np.add, 1 / odds)
    runs = pd.DataFrame(
        {"race_id": audit.contest, "won": won, "odds": odds, **audit.rows.filter(["ran"])},
        copy=False,
    )
    modelled = usable_runs(runs)
    impossible = ~(modelled | alone | incomplete | no_winner | np.isnan(book))
    audit.count("read", "in contests that can be modelled", modelled)
    audit.note("dead heats for first", (won > 0) & (won < 1), "they share the win equally")
    audit.note("contests with one entrant", alone & ~incomplete, "not rated, modelled or bet on")
    audit.warn("contests whose book no market could have offered", impossible, NOT_MODELLED)
    audit.warn("contests with no winner", no_winner, NOT_MODELLED)
    audit.warn("entrants with no odds", np.isnan(audit["odds"]) & audit.has("odds"), NOT_MODELLED)
    audit.warn("odds under 1, which are not decimal odds", audit["odds"] < 1, NOT_MODELLED)
    audit.warn(
        "books under 100%", modelled & (book < 1 - 1e-9), "modelled; min_book decides on bets"
    )
    return odds


def _price(audit: Audit, field: str) -> np.ndarray:
    """Return the usable values of one of `PRICES`, and count the entrants that lack one."""
    _check_kind_of_odds(audit, field)
    treatment = (
        "a bet is paid at `odds`" if field == "paid_odds" else "a bet has no closing-line value"
    )
    audit.note(f"entrants with no {field}", np.isnan(audit[field]), treatment)
    audit.warn(f"{field} under 1, which are not decimal odds", audit[field] < 1, treatment)
    return np.where(audit[field] >= 1, audit[field], np.nan)


def _check_kind_of_odds(audit: Audit, field: str) -> None:
    """Refuse probabilities, percentages and odds without the stake, where they are given as another kind of odds."""
    to_one, probability = FIELDS[field]
    odds, starts, size = (
        np.where(audit[field] > 0, audit[field], np.nan),
        audit.starts,
        np.bincount(audit.contest),
    )
    book, with_stake, total = (
        np.add.reduceat(values, starts) for values in (1 / odds, 1 / (odds + 1), odds)
    )
    highest = np.maximum(
        1.35, 1.15 + 0.02 * size
    )  # a book of ten is near 1.2, or 1.55 if the stake is left out
    priced, stake = starts[book > 0], audit.read_as(to_one)[starts]
    total = np.where(
        (size > 1) & ~audit.read_as(probability)[starts], total - stake * size, np.nan
    )  # as written

    fix = f"For implied probabilities from 0 to 1, set `columns: {{{probability}: NAME}}`"
    fractions = (total > 0) & (total < highest) & (np.maximum.reduceat(odds, starts) - stake < 1)
    mistake = Mistake(field, f"contests whose {field} look to be probabilities", fix, share=0.5)
    audit.refuse_if_common(mistake, starts[fractions], priced)
    percentages = (total > 98) & (total < 100 * highest) & ((book < 1) | (book > highest))
    mistake = Mistake(
        field,
        f"contests whose {field} look to be percentages",
        f"Divide by 100. {fix}",
        0.5,
        least=10,
    )
    audit.refuse_if_common(mistake, starts[percentages], priced)

    under_one = np.logical_or.reduceat(
        odds < 1, starts
    )  # only these are proof: a high book may be a greedy market's
    suspect = (under_one | (book > highest)) & (with_stake > 0.95) & (with_stake < 2 * highest)
    symptom = f"contests whose {field} look to be without the stake"
    fix = (
        f"Decimal odds are never under 1. If 2.5 stands for 5/2, set `columns: {{{to_one}: NAME}}`"
    )
    mistake = Mistake(field, symptom, fix, share=0.25, least=3)
    audit.refuse_if_common(mistake, starts[suspect], priced, starts[under_one])
    if suspect.sum() >= max(2, len(priced) / 2):
        audit.warn(
            symptom, suspect[audit.contest], f"if 2.5 stands for 5/2, give the column as {to_one}"
        )


def _margins(audit: Audit, place: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Return the margins behind the winner, NaN for an entrant who is not compared."""
    outcome = audit["_outcome"]
    unplaced = beyond | (outcome == Outcome.NOT_GIVEN)
    margin = audit.format.screen_margins(audit, unplaced)
    given, disqualified = ~np.isnan(margin), outcome == Outcome.DISQUALIFIED
    stopped = (outcome == Outcome.DID_NOT_FINISH) | (given & (outcome == Outcome.UNKNOWN_CODE))
    if unplaced.any():  # one who finished out of the places is behind all who are placed
        stopped |= unplaced & (
            margin <= audit.in_contest(np.fmax, np.where((place > 0) & ~beyond & given, margin, 0))
        )
    audit.note("non-finishers", stopped, "they lose, and are not compared")
    audit.note(
        "disqualified competitors",
        disqualified,
        "they lose, and are compared if they have a margin",
    )
    audit.warn("unknown position codes", outcome == Outcome.UNKNOWN_CODE, "read as non-finishers")
    treatment = "they lose, and keep any margin they have"
    audit.warn("entrants with no position", (outcome == Outcome.NOT_GIVEN) & ~stopped, treatment)
    audit.warn("non-finishers with a margin", stopped & given, DROPPED)
    margin[stopped] = np.nan
    if (coded := stopped & beyond).any():  # the ratings would take 99 for a place
        audit.rows["position"] = pd.Categorical(np.where(coded, "DNF", audit["position"]))

    if (negative := margin < 0).any():
        fix = "A margin is the distance behind the winner. If a number is a code, say so under `values`"
        mistake = Mistake("beaten_lengths", "negative margins", fix, share=0.1, least=3)
        audit.refuse_if_common(mistake, np.flatnonzero(negative), np.flatnonzero(~np.isnan(margin)))
        audit.warn(
            "negative margins",
            negative,
            "margins count from the demoted competitor; -1 or less is dropped",
        )
        margin[margin <= -1] = np.nan

    # A winner's margin is 0, unless another entrant finished first and was demoted.
    zero = (margin == 0) & (place != 1)
    blank_winner = (
        (place == 1)
        & ~given
        & audit.any_in_contest(~np.isnan(margin))
        & ~audit.any_in_contest(zero)
    )
    audit.note("winners with an empty margin", blank_winner, "read as 0")
    margin[blank_winner] = 0
    won_by = _winning_margins(audit, place, margin)
    audit.note("winners with the margin that they won by", won_by, "read as 0")
    margin[won_by] = 0
    if (zero := zero & audit.any_in_contest((margin == 0) & (place == 1))).any():
        zero &= disqualified | (
            place > audit.in_contest(np.fmin, np.where(margin > 0, place, np.nan))
        )
        audit.warn("beaten entrants with a margin of 0", zero, DROPPED)
        margin[zero] = np.nan
    lacking = (place > 0) & np.isnan(margin) & ~stopped & audit.has("beaten_lengths")
    audit.warn("finishers with no margin", lacking, "not compared")
    audit.warn("winners with a margin", (place == 1) & (margin > 0))
    level = (place > 2) & (audit.in_contest(np.fmax, margin) == 0) & (margin == 0)
    audit.warn("contests in which every margin is 0", audit.any_in_contest(level))
    return margin - np.fmin(audit.in_contest(np.fmin, margin), 0) if negative.any() else margin


def _winning_margins(audit: Audit, place: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Find the winners that have the second's margin, in files where most do. A rare one was promoted."""
    winners = np.flatnonzero((place == 1) & ~np.isnan(margin))
    second = np.fmin.reduceat(np.where(place == 2, margin, np.nan), audit.starts)[
        audit.contest[winners]
    ]
    same, file = (margin[winners] == second) & (second > 0), audit["_file"][winners]
    usual = 2 * np.bincount(file, same) > np.bincount(file, second > 0)
    won_by = np.zeros(len(margin), dtype=bool)
    won_by[winners[same & usual[file]]] = True
    return won_by


def _check_names(audit: Audit) -> None:
    """Warn of one competitor under several names, and of several under one."""
    codes, names = (
        audit.rows["horse"].cat.codes.to_numpy(np.int64),
        audit.rows["horse"].cat.categories.tolist(),
    )
    keys = fold_names(names, loosely=True)
    if len(set(keys)) < len(keys):
        what = "names that differ only in case, accents, punctuation or zeros"
        audit.warn(what, pd.Index(keys).duplicated(False)[codes], "kept as different competitors")
    if "horse_id" in audit.rows:
        ids = pd.Series(audit.rows["horse_id"].array.codes).where(lambda ids: ids >= 0)
        namesakes = (ids > ids.groupby(codes).transform("min")).to_numpy()
        audit.warn(
            "names with more than one horse_id",
            namesakes,
            "one competitor, unless `columns` gives horse_id",
        )
    days = day_numbers(audit["date"])
    if np.ptp(days) > RUN_AGAIN_DAYS and len(codes) > MANY_RUNS and len(names) > 0.9 * len(codes):
        treatment = (
            "used as given; a competitor needs the same name or id in every contest to be rated"
        )
        audit.warn(
            "competitors with one run, as nearly all have",
            np.bincount(codes)[codes] == 1,
            treatment,
        )
    audit.warn("competitors in a second contest on one day", repeats(days * len(names) + codes))
