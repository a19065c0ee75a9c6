"""The rules of racing applied to merged rows, and a count of every row that one of them touched."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.races import usable_runs
from hodgerank.racing.results.native import COLUMNS, MEASURES
from hodgerank.racing.results.positions import Outcome

NOT_MODELLED = "the race is rated, but not modelled or bet on"
UNADJUSTED = "the race's margins get no allowance for weight"
AS_GIVEN = "used as given"


class _Tally:
    """Rows whose races are contiguous, and the counts made on them so far."""

    def __init__(self, rows: pd.DataFrame, files: Sequence[Path]) -> None:
        self.files = files
        self.counts: list[tuple[str, str, int, int, str, str]] = []
        self._hold(rows)

    def _hold(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        opens_race = np.diff(rows["race_id"].cat.codes.to_numpy(), prepend=-1) != 0
        self.starts, self.race = np.flatnonzero(opens_race), np.cumsum(opens_race) - 1

    def __getitem__(self, column: str) -> np.ndarray:
        return self.rows[column].to_numpy()

    def in_race(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """For each row, the reduction of `values` over its race."""
        return reduction.reduceat(values, self.starts)[self.race]

    def any_in_race(self, holds: np.ndarray) -> np.ndarray:
        return self.in_race(np.logical_or, holds)

    def count(self, status: str, what: str, chosen: np.ndarray, treatment: str) -> None:
        if not chosen.any():
            return
        row = self.rows.iloc[chosen.argmax()]
        example = f"{self.files[row['_file']].name}, line {row['_line']}: {row['horse']} in race {row['race_id']}"
        races = int(np.logical_or.reduceat(chosen, self.starts).sum())
        self.counts.append((status, what, races, int(chosen.sum()), treatment, example if treatment else ""))

    def leave_out(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        self.count("left out", what, chosen, treatment)
        if chosen.any():
            self._hold(self.rows[~chosen].reset_index(drop=True))


def review(rows: pd.DataFrame, files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs, and the counts."""
    tally = _Tally(rows, files)
    tally.count("read", "rows in the files", np.ones(len(rows), dtype=bool), "")
    tally.leave_out("copies of a race in an earlier file", tally["_copy"], "the race counts once")
    tally.leave_out("withdrawn horses", tally["_outcome"] == Outcome.WITHDRAWN, "they are not runners")
    tally.leave_out("void races", tally.any_in_race(tally["_outcome"] == Outcome.VOID), "the race has no result")
    if tally.rows.empty:
        raise InputError(f"{', '.join(map(str, files))}: every race is void")
    tally.count("read", "runners kept", np.ones(len(tally.rows), dtype=bool), "")

    positions = tally.rows["position"].cat
    place = pd.to_numeric(positions.categories.where(positions.categories.str.isdigit())).to_numpy(float)[
        positions.codes
    ]
    winner = place == 1
    won = winner / np.maximum(tally.in_race(np.add, winner), 1)
    odds = _odds(tally, won)
    beaten = _margins(tally, place)
    weight, distance = _conditions(tally, beaten)
    _doubt_names(tally)

    kept = tally.rows
    further = [name for name in kept.columns if name not in COLUMNS and not name.startswith("_")]
    measures = dict(zip(MEASURES, [beaten, weight, distance, odds], strict=True))
    runs = pd.DataFrame({**kept[COLUMNS[:4]], "won": won, **measures, **kept[further]}, copy=False)
    if len(kept) < len(rows):
        for name in runs.select_dtypes("category"):
            runs[name] = runs[name].cat.remove_unused_categories()
    by_status = sorted(tally.counts, key=lambda count: ["read", "left out", "noted", "doubted"].index(count[0]))
    return runs, pd.DataFrame(by_status, columns=["status", "what", "races", "runs", "treatment", "example"])


def _odds(tally: _Tally, won: np.ndarray) -> np.ndarray:
    """The usable odds. Counts the races that can be modelled, and why the others cannot."""
    odds = np.where(tally["odds"] >= 1, tally["odds"], np.nan)
    alone = np.bincount(tally.race)[tally.race] == 1
    no_winner = ~tally.any_in_race(won > 0)
    book = tally.in_race(np.add, 1 / odds)
    modelled = usable_runs(pd.DataFrame({"race_id": tally.race, "won": won, "odds": odds}, copy=False))
    tally.count("read", "in races with two or more runners, a winner and all odds", modelled, "")
    tally.count("noted", "dead heats for first", (won > 0) & (won < 1), "they share the win equally")
    tally.count("noted", "races with one runner", alone, "not rated, modelled or bet on")
    tally.count("doubted", "races with no winner", no_winner, NOT_MODELLED)
    tally.count("doubted", "runners with no odds", np.isnan(tally["odds"]), NOT_MODELLED)
    tally.count("doubted", "odds under 1, which are not decimal odds", tally["odds"] < 1, NOT_MODELLED)
    tally.count("doubted", "books under 100%", modelled & (book < 1 - 1e-9), "modelled; min_book decides on bets")
    return odds


def _margins(tally: _Tally, place: np.ndarray) -> np.ndarray:
    """Lengths behind the winner, NaN for a runner that is not compared."""
    outcome, beaten = tally["_outcome"], tally["beaten_lengths"].copy()
    stopped, disqualified, given = outcome == Outcome.DID_NOT_FINISH, outcome == Outcome.DISQUALIFIED, ~np.isnan(beaten)
    tally.count("noted", "non-finishers", stopped, "they lose, and are not compared")
    tally.count("noted", "disqualified horses", disqualified, "they lose, and are compared if they have a margin")
    tally.count("doubted", "unknown position codes", outcome == Outcome.UNKNOWN_CODE, "read as non-finishers")
    tally.count(
        "doubted", "runners with no position", outcome == Outcome.NOT_GIVEN, "they lose, and keep any margin they have"
    )
    tally.count("doubted", "non-finishers with a margin", stopped & given, "the margin is dropped")
    beaten[stopped] = np.nan

    # A winner is no lengths behind itself, unless another horse passed the post first.
    blank_winner = (place == 1) & ~given & tally.any_in_race(beaten > 0)
    blank_winner &= ~tally.any_in_race((beaten == 0) & (place != 1) & ~stopped)
    tally.count("noted", "winners with an empty margin", blank_winner, "read as 0")
    beaten[blank_winner] = 0
    tally.count("doubted", "finishers with no margin", (place > 0) & np.isnan(beaten), "not compared")
    tally.count("doubted", "winners with a margin", (place == 1) & (beaten > 0), AS_GIVEN)

    timed = np.flatnonzero((place > 0) & ~np.isnan(beaten))
    timed = timed[np.argsort(tally.race[timed] * 10_000 + place[timed], kind="stable")]
    behind_another = (np.diff(tally.race[timed]) == 0) & (np.diff(place[timed]) > 0)
    disordered = np.zeros(len(beaten), dtype=bool)
    disordered[timed[1:]] = behind_another & (np.diff(beaten[timed]) < 0)
    tally.count("doubted", "margins smaller than that of the horse in front", disordered, AS_GIVEN)
    return beaten


def _conditions(tally: _Tally, beaten: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and distances. Zero stands for missing, and a distance given once serves its whole race."""
    weight, distance = (np.where(tally[name] > 0, tally[name], np.nan) for name in ["weight_lb", "distance_m"])
    longest = tally.in_race(np.fmax, distance)
    tally.count("doubted", "races with no distance", np.isnan(longest), UNADJUSTED)
    tally.count("doubted", "races with more than one distance", longest > tally.in_race(np.fmin, distance), AS_GIVEN)
    tally.count("doubted", "compared runners with no weight", np.isnan(weight) & ~np.isnan(beaten), UNADJUSTED)
    return weight, np.where(np.isnan(distance), longest, distance)


def _likeness(name: str) -> str:
    """What is left of a name after the changes that a typist or a spreadsheet makes."""
    return name.casefold().replace(" ", "").removesuffix(".0").lstrip("0")


def _doubt_names(tally: _Tally) -> None:
    horses = tally.rows["horse"].cat
    codes = horses.codes.to_numpy(np.int64)
    lookalike = pd.Index([_likeness(name) for name in horses.categories.tolist()]).duplicated(False)
    tally.count(
        "doubted", "names that differ only in case, spacing or zeros", lookalike[codes], "kept as different horses"
    )
    days = tally["date"].astype("datetime64[D]").view(np.int64)
    again = pd.Index(days * len(lookalike) + codes).duplicated()
    tally.count("doubted", "horses in a second race on one day", again, AS_GIVEN)
