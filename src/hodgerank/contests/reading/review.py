"""The rules of racing applied to merged rows, and a count of every row that one of them touched."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.copies import repeats
from hodgerank.contests.reading.mistakes import check_conditions, check_margins, check_odds, stray_weights
from hodgerank.contests.reading.options import COLUMNS, MEASURES
from hodgerank.contests.reading.positions import Outcome, places
from hodgerank.contests.reading.tally import AS_GIVEN, Tally
from hodgerank.errors import InputError
from hodgerank.market.races import usable_runs

NOT_MODELLED = "the race is rated, but not modelled or bet on"
UNADJUSTED = "the race's margins get no allowance for weight"
NO_MARGIN = 999
LONGEST_MARGIN = 500  # lengths; the last of a long steeplechase may be nearly 300 behind
RUN_AGAIN_DAYS, MANY_RUNS = 180, 1000  # in results that long and that many, most horses run again
LONE_DAYS = 180
MOST_WORDS = 200_000  # more are comments, not the levels of a factor


def review(
    rows: pd.DataFrame, sources: Sequence[Source], trusted: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs, and the counts."""
    tally = Tally(rows, sources, trusted)
    read = len(rows)
    tally.count("read", "rows in the files", np.ones(len(rows), dtype=bool), "")
    tally.leave_out("copies of a race in an earlier file", tally["_copy"], "the race counts once")
    tally.leave_out("withdrawn horses", tally["_outcome"] == Outcome.WITHDRAWN, "they are not runners")
    tally.leave_out("void races", tally.any_in_race(tally["_outcome"] == Outcome.VOID), "the race has no result")
    if tally.rows.empty:
        raise InputError(f"{sources[0].path}: every race is void")
    tally.count("read", "runners kept", np.ones(len(tally.rows), dtype=bool), "")

    place = places(tally.rows["position"].array)
    winner = place == 1
    won = winner / np.maximum(tally.in_race(np.add, winner), 1)
    _field_sizes(tally, place)
    crowded = (won > 0) & (won < 1) & tally.any_in_race(place == 2)
    tally.count("doubted", "races with two winners and a second", crowded, "a dead heat, unless two races share an id")
    odds = _odds(tally, won)
    beaten = _margins(tally, place)
    weight, distance = _conditions(tally, beaten)
    _doubt_names(tally)
    _doubt_dates(tally)
    _unify_words(tally)

    kept = tally.rows
    further = [name for name in kept.columns if name not in COLUMNS and not name.startswith("_")]
    measures = dict(zip(MEASURES, [beaten, weight, distance, odds], strict=True))
    runs = pd.DataFrame({**kept[COLUMNS[:4]], "won": won, **measures, **kept[further]}, copy=False)
    if len(kept) < read:
        for name in runs.select_dtypes("category"):
            runs[name] = _without_unused(runs[name].array)
    return runs, tally.table()


def _without_unused(text: pd.Categorical) -> pd.Categorical:
    """`remove_unused_categories` sorts the codes, which takes seconds on millions of rows."""
    used = np.zeros(len(text.categories) + 1, dtype=bool)
    used[text.codes] = True
    if used[:-1].all():
        return text
    renumbered = np.append(np.cumsum(used[:-1]) - 1, -1).astype(text.codes.dtype)
    return pd.Categorical.from_codes(renumbered[text.codes], text.categories[used[:-1]])


def _field_sizes(tally: Tally, place: np.ndarray) -> None:
    """Give every row of a race the `ran` that any of them has."""
    size = ran = np.bincount(tally.race)[tally.race]
    if "ran" in tally.rows:
        ran = tally.rows["ran"] = tally.in_race(np.fmax, tally["ran"])
        tally.count("doubted", "incomplete races, with fewer rows than `ran`", size < ran, NOT_MODELLED)
        tally.count("doubted", "races with more rows than `ran`", size > ran, AS_GIVEN)
        tally.count("read", "in whole races", ~(size < ran), "")
    treatment = "used as given; rows may be missing, or the place may be a code for a non-finisher"
    tally.count("doubted", "places beyond the number of runners", place > np.fmax(size, ran), treatment)


def _odds(tally: Tally, won: np.ndarray) -> np.ndarray:
    """The usable odds. Counts the races that can be modelled, and why the others cannot."""
    check_odds(tally)
    odds = np.where(tally["odds"] >= 1, tally["odds"], np.nan)
    alone = np.bincount(tally.race)[tally.race] == 1
    no_winner = ~tally.any_in_race(won > 0)
    book = tally.in_race(np.add, 1 / odds)
    stated = tally.rows.filter(["ran"])
    modelled = usable_runs(pd.DataFrame({"race_id": tally.race, "won": won, "odds": odds, **stated}, copy=False))
    incomplete = (stated.max(axis=1) > np.bincount(tally.race)[tally.race]).to_numpy()
    impossible = ~(modelled | alone | no_winner | np.isnan(book) | incomplete)
    alone &= ~incomplete
    tally.count("read", "in races that can be modelled", modelled, "")
    tally.count("doubted", "races whose book no market could have offered", impossible, NOT_MODELLED)
    tally.count("noted", "dead heats for first", (won > 0) & (won < 1), "they share the win equally")
    tally.count("noted", "races with one runner", alone, "not rated, modelled or bet on")
    tally.count("doubted", "races with no winner", no_winner, NOT_MODELLED)
    tally.count("doubted", "runners with no odds", np.isnan(tally["odds"]), NOT_MODELLED)
    tally.count("doubted", "odds under 1, which are not decimal odds", tally["odds"] < 1, NOT_MODELLED)
    tally.count("doubted", "plain numbers among fractional odds", tally["_unspelled"], "read as decimal odds")
    tally.count("doubted", "books under 100%", modelled & (book < 1 - 1e-9), "modelled; min_book decides on bets")
    return odds


def _margins(tally: Tally, place: np.ndarray) -> np.ndarray:
    """Lengths behind the winner, NaN for a runner that is not compared."""
    outcome, beaten = tally["_outcome"], tally["beaten_lengths"].copy()
    tally.count("noted", f"margins of {NO_MARGIN}, which stands for none", beaten == NO_MARGIN, "not compared")
    beaten[beaten == NO_MARGIN] = np.nan
    slips = (beaten > LONGEST_MARGIN) & ("beaten_lengths" not in tally.trusted)
    tally.count("doubted", f"margins over {LONGEST_MARGIN} lengths", slips, "the margin is dropped")
    beaten[slips] = np.nan
    stopped, disqualified, given = outcome == Outcome.DID_NOT_FINISH, outcome == Outcome.DISQUALIFIED, ~np.isnan(beaten)
    stopped |= given & ((outcome == Outcome.UNKNOWN_CODE) | _unplaced_with_placeholder(tally, place, beaten))
    tally.count("noted", "non-finishers", stopped, "they lose, and are not compared")
    tally.count("noted", "disqualified horses", disqualified, "they lose, and are compared if they have a margin")
    tally.count("doubted", "unknown position codes", outcome == Outcome.UNKNOWN_CODE, "read as non-finishers")
    unplaced = (outcome == Outcome.NOT_GIVEN) & ~stopped
    tally.count("doubted", "runners with no position", unplaced, "they lose, and keep any margin they have")
    tally.count("doubted", "non-finishers with a margin", stopped & given, "the margin is dropped")
    beaten[stopped] = np.nan

    # A winner is no lengths behind itself, unless another horse passed the post first.
    blank_winner = (place == 1) & ~given & tally.any_in_race(beaten >= 0)
    blank_winner &= ~tally.any_in_race((beaten == 0) & (place != 1) & ~stopped)
    tally.count("noted", "winners with an empty margin", blank_winner, "read as 0")
    beaten[blank_winner] = 0
    won_by = _winning_margins(tally, place, beaten)
    tally.count("noted", "winners with the margin that they won by", won_by, "read as 0")
    beaten[won_by] = 0
    false_zero = (beaten == 0) & (place != 1) & tally.any_in_race((beaten == 0) & (place == 1))
    false_zero &= disqualified | (place > tally.in_race(np.fmin, np.where(beaten > 0, place, np.nan)))
    tally.count("doubted", "beaten runners with a margin of 0", false_zero, "the margin is dropped")
    beaten[false_zero] = np.nan
    tally.count("doubted", "finishers with no margin", (place > 0) & np.isnan(beaten), "not compared")
    tally.count("doubted", "winners with a margin", (place == 1) & (beaten > 0), AS_GIVEN)
    level = (place > 2) & (tally.in_race(np.fmax, beaten) == 0) & (beaten == 0)
    tally.count("doubted", "races in which every margin is 0", tally.any_in_race(level), AS_GIVEN)
    check_margins(tally, place, beaten)
    return beaten


def _unplaced_with_placeholder(tally: Tally, place: np.ndarray, beaten: np.ndarray) -> np.ndarray:
    """Find the runners with no real place whose margin is not behind the placed ones, or is the file's usual one."""
    size = np.bincount(tally.race)[tally.race]
    size = np.fmax(size, tally["ran"]) if "ran" in tally.rows else size
    unplaced = (tally["_outcome"] == Outcome.NOT_GIVEN) | (place > size)
    found = unplaced & (beaten <= tally.in_race(np.fmax, np.where((place <= size) & (beaten > 0), beaten, 0)))
    rows = np.flatnonzero(unplaced & (beaten > 0))
    margins, file = pd.Series(beaten[rows]), tally["_file"][rows]
    alike = margins.groupby([file, margins]).transform("size")
    found[rows[(margins >= 50) & (alike >= 3) & (2 * alike > np.bincount(file)[file])]] = True
    return found


def _winning_margins(tally: Tally, place: np.ndarray, beaten: np.ndarray) -> np.ndarray:
    """The winners that have the second's margin, in files where most do. A rare one was promoted by the stewards."""
    winners = np.flatnonzero((place == 1) & ~np.isnan(beaten))
    second = np.fmin.reduceat(np.where(place == 2, beaten, np.nan), tally.starts)[tally.race[winners]]
    same, file = (beaten[winners] == second) & (second > 0), tally["_file"][winners]
    usual = 2 * np.bincount(file, same) > np.bincount(file, second > 0)
    won_by = np.zeros(len(beaten), dtype=bool)
    won_by[winners[same & usual[file]]] = True
    return won_by


def _conditions(tally: Tally, beaten: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and distances. Zero stands for missing, and a distance given once serves its whole race."""
    weight, distance = (np.where(tally[name] > 0, tally[name], np.nan) for name in ["weight_lb", "distance_m"])
    check_conditions(tally, weight, distance)
    stray = stray_weights(tally, weight)
    tally.count("doubted", "weights that no horse carries", stray, "the weight is dropped")
    weight[stray] = np.nan
    longest = tally.in_race(np.fmax, distance)
    tally.count("doubted", "races with no distance", np.isnan(longest), UNADJUSTED)
    tally.count("doubted", "races with more than one distance", longest > tally.in_race(np.fmin, distance), AS_GIVEN)
    tally.count("doubted", "compared runners with no weight", np.isnan(weight) & ~np.isnan(beaten), UNADJUSTED)
    return weight, np.where(np.isnan(distance), longest, distance)


def _doubt_dates(tally: Tally) -> None:
    """A mistyped year puts a race far from all others, and may move the default holdout with it."""
    days = np.unique(tally["date"][tally.starts])
    gaps = np.diff(days) > np.timedelta64(LONE_DAYS, "D")
    lone = days[np.r_[True, gaps] & np.r_[gaps, True]] if 2 * gaps.sum() < len(gaps) else days[:0]
    treatment = "used as given; the year may be mistyped"
    tally.count("doubted", f"race days over {LONE_DAYS} days from any other", np.isin(tally["date"], lone), treatment)


def _unify_words(tally: Tally) -> None:
    """In a further column, `TURF` and `turf.` take the commonest spelling. Codes such as `b` and `B` stay apart."""
    changed = np.zeros(len(tally.rows), dtype=bool)
    for name in tally.rows.select_dtypes("category").columns.difference(COLUMNS):
        text = tally.rows[name].array
        words = text.categories.tolist() if len(text.categories) <= MOST_WORDS else []
        keys = [unicodedata.normalize("NFKC", word).casefold().rstrip(".") if word[2:] else word for word in words]
        if len(set(keys)) < len(keys):
            uses = pd.Series(np.bincount(text.codes[text.codes >= 0], minlength=len(keys)))
            commonest = np.append(uses.groupby(np.array(keys)).transform("idxmax"), -1)[text.codes]
            changed |= commonest != text.codes
            tally.rows[name] = _without_unused(pd.Categorical.from_codes(commonest, dtype=text.dtype))
    tally.count("noted", "further columns' words in another letter case", changed, "given the commonest spelling")


def _look_alike(names: list[str]) -> np.ndarray:
    """Which names are the same as another, but for the changes that a typist or a spreadsheet makes."""
    bare = "\n".join(["", *names, ""]).casefold().replace(" ", "").replace(".0\n", "\n")
    keys = re.sub(r"\n0+", "\n", bare).split("\n")[1:-1]
    return np.zeros(len(keys), dtype=bool) if len(set(keys)) == len(keys) else pd.Index(keys).duplicated(False)


def _doubt_names(tally: Tally) -> None:
    horses = tally.rows["horse"].cat
    codes = horses.codes.to_numpy(np.int64)
    lookalike = _look_alike(horses.categories.tolist())
    tally.count(
        "doubted", "names that differ only in case, spacing or zeros", lookalike[codes], "kept as different horses"
    )
    if "horse_id" in tally.rows:
        ids = pd.Series(tally.rows["horse_id"].array.codes).where(lambda ids: ids >= 0)
        namesakes = (ids > ids.groupby(codes).transform("min")).to_numpy()
        tally.count(
            "doubted", "names with more than one horse_id", namesakes, "one horse, unless `columns` gives horse_id"
        )
    days = tally["date"].astype("datetime64[D]").view(np.int64)
    if np.ptp(days) > RUN_AGAIN_DAYS and len(codes) > MANY_RUNS and len(lookalike) > 0.9 * len(codes):
        treatment = "used as given; a horse needs the same name or id in every race to be rated"
        tally.count("doubted", "horses with one run, as nearly all have", np.bincount(codes)[codes] == 1, treatment)
    again = repeats(days * len(lookalike) + codes)
    tally.count("doubted", "horses in a second race on one day", again, AS_GIVEN)
