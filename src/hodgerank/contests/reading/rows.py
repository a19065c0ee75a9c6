"""One table's runners, in the native columns and units."""

import re
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.racing_spellings import is_dead_heat
from hodgerank.contests.reading.cards import marked_non_runners, tell_non_runners
from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.measures import behind_winner, read_measure, with_dead_heats
from hodgerank.contests.reading.merge import check_field_sizes
from hodgerank.contests.reading.options import MEASURES
from hodgerank.contests.reading.positions import Outcome, is_non_runner, places, read_position
from hodgerank.io.tables import Table
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import snake_case
from hodgerank.io.tables.spellings import MISSING, seconds_of_day

YEARS = (1700, 2200)
HOUR = 3600
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_WHOLE = re.compile(r"\d+[.,]0")
_NOT_FACTORS = ["date", "race_id", "horse", "position", "beaten_lengths", "odds"]


def read_rows(table: Table, source: Source, *, card: bool) -> pd.DataFrame:
    """The native columns, `off` and `ran` if given, the further columns as text, and private ones that start with _."""
    read = [name for name in [*MEASURES, "ran"] if name in source.fields and not (card and name == "beaten_lengths")]
    table = table.with_number_columns(*map(source.column, read))
    day = table.dates(source.column("date"))
    first, last = (np.datetime64(f"{year}-01-01") for year in (YEARS[0], YEARS[1] + 1))
    table.refuse((day < first) | (day >= last), source.column("date"), f"is not in the years {YEARS[0]} to {YEARS[1]}")
    off = _off_times(table, source, day) if "off" in source.fields else None
    race = _ids(table, source.column("race_id")) if "race_id" in source.fields else _made_ids(table, source, day, off)
    rows: dict[str, Any] = {"date": day, "race_id": race, "horse": _ids(table, source.column("horse"))}
    rows["position"], outcome = _positions(table, source, race, card)

    # Files put anything in the measures of a horse that did not run.
    ran = outcome < Outcome.WITHDRAWN
    if card:
        tell_non_runners(rows["horse"][~ran], race[~ran])
    runners = table.take(ran)
    unspelled = np.zeros(len(table), dtype=bool)
    for name in MEASURES:
        rows[name] = np.full(len(table), np.nan)
        if name in source.fields and ran.any() and not (card and name == "beaten_lengths"):
            values, is_number = read_measure(runners, source.fields[name])
            rows[name][ran] = values
            if source.fields[name].role == "odds" and (values[~is_number] > 0).any():
                unspelled[ran] = is_number
    if "beaten_lengths" in source.fields and not card:
        rows["beaten_lengths"] = _margins(table, source, rows, outcome)

    if off is not None:
        rows["off"] = off
    if "ran" in source.fields:
        rows["ran"] = np.full(len(table), np.nan)
        rows["ran"][ran] = runners.numbers(source.column("ran"), required=False, what="a number of runners")
    rows |= _further(table, source, taken=[*rows, "ran", "won"])  # `won` is worked out from the positions
    private = {"_outcome": outcome, "_line": table.lines.astype(np.int32), "_unspelled": unspelled}
    return pd.DataFrame(rows | private, copy=False)


def _ids(table: Table, column: str) -> pd.Categorical:
    """Names as they were before a spreadsheet or a word processor made 7 into 7.0, or curled an apostrophe."""
    cells = table[column]
    joined = "".join(cells.texts)
    if "E+" in joined:
        problem = "is an id that a spreadsheet has rounded: export the column as text"
        table.refuse(cells.where(_ROUNDED.fullmatch), column, problem)
    if all(map(_WHOLE.fullmatch, cells.texts)):
        cells = cells.respelled([text[:-2] for text in cells.texts])
    elif "\u2019" in joined:
        cells = cells.respelled([text.replace("\u2019", "'") for text in cells.texts])
    return table.with_cells(column, cells).text(column)


def _made_ids(table: Table, source: Source, day: np.ndarray, off: pd.Categorical | None) -> pd.Categorical:
    """Such as 20200603-kempton-aw-1300, whether the course is written `Kempton (AW)` or `kempton-aw`."""
    parts = []
    if "course" in source.fields:
        course = table.text(source.column("course"))
        names = [snake_case(name).replace("_", "-") for name in course.categories]
        parts.append(Cells(course.codes, np.array(names)))
    if "race_number" in source.fields or off is None:
        column, label = source.column("race_number"), table.labels(source.column("race_number"))
    else:
        column, label = source.column("off"), off
    table.refuse(label.isna(), column, "gives no value, and with no race_id one is needed to tell races apart")
    parts.append(Cells(label.codes, np.array([text.replace(":", "") for text in label.categories])))

    race = pd.factorize(day)[0]
    for part in parts:
        race = pd.factorize(race * len(part.texts) + part.codes)[0]
    first = np.unique(race, return_index=True)[1]
    days = np.strings.replace(day[first].astype("datetime64[D]").astype(str), "-", "")
    ids = map("-".join, zip(days.tolist(), *(part.texts[part.codes[first]].tolist() for part in parts), strict=True))
    return pd.Categorical(pd.Index(list(ids), dtype=str)).take(race)


def _positions(table: Table, source: Source, race: pd.Categorical, card: bool) -> tuple[pd.Categorical, np.ndarray]:
    """Of a card's positions, only non-runners count."""
    column = source.column("position")
    cells = table[column] if "position" in source.fields else Cells.blank(len(table))
    withdrawn = np.zeros(len(table), dtype=bool)
    if card:
        withdrawn = marked_non_runners(table, source)
    elif "odds" in source.fields and (unplaced := cells.where(lambda text: text.lower() in MISSING)).any():
        withdrawn = table[source.column("odds")].where(is_non_runner) & unplaced
    if withdrawn.any():
        cells = Cells.of(np.where(withdrawn, "NR", cells.texts[cells.codes]))
    read = [read_position(text) for text in cells.texts]
    if card:
        read = [each if each and each[1] == Outcome.WITHDRAWN else ("", Outcome.NOT_GIVEN) for each in read]
    unread = np.array([each is None for each in read])[cells.codes]
    runs = np.array([each is None or each[1] < Outcome.WITHDRAWN for each in read])[cells.codes]
    check_field_sizes(
        race,
        np.flatnonzero(runs),
        lambda row: f"{table.path}, line {table.lines[row]}, column {source.column('race_id')}",
    )
    table.refuse(unread, column, "is not a place, or a code such as PU, F, DSQ or NR")
    plain, outcomes = zip(*filter(None, read), strict=True)
    return pd.Categorical(plain).take(cells.codes), np.array(outcomes, dtype=np.int8)[cells.codes]


def _margins(table: Table, source: Source, rows: dict[str, Any], outcome: np.ndarray) -> np.ndarray:
    role, column = source.fields["beaten_lengths"]
    margins = rows["beaten_lengths"]
    unplaced = (outcome == Outcome.UNKNOWN_CODE) & (margins > 0)
    table.refuse(unplaced, source.column("position"), "is not a place or a known code, yet the horse has a margin")
    if role == "lengths_behind_previous":
        return behind_winner(margins, rows["race_id"].codes, places(rows["position"]))
    if (level := table[column].where(is_dead_heat)).any():
        return with_dead_heats(margins, level, rows["race_id"].codes, places(rows["position"]))
    return margins


def _off_times(table: Table, source: Source, day: np.ndarray) -> pd.Categorical:
    """Times on the 24-hour clock, which sort as text."""
    column = source.column("off")
    times = pd.Series(table.parse(column, seconds_of_day, "a time of day", required=False))
    # Race cards print 1:30 for half past one in the afternoon, and nobody races before eight in the morning.
    if any(re.search(r"[ap]\.?m", text.lower()) for text in table[column].texts):
        card_clock: Any = False
    elif "ovr_btn" in table or ("region" in table and "sex_rest" in table):
        card_clock = ~_on_24_hour_clock(table, column, times, day)
    else:
        card_clock = HOUR <= times.min() < 8 * HOUR and times.max() < 13 * HOUR
    codes, seconds = pd.factorize(times.mask((times < 10 * HOUR) & card_clock, times + 12 * HOUR).to_numpy())
    clock = [f"{s // HOUR:02}:{s // 60 % 60:02}:{s % 60:02}".removesuffix(":00") for s in seconds.astype(int)]
    return pd.Categorical(pd.Index(clock, dtype=str)).take(codes, allow_fill=True)


def _on_24_hour_clock(table: Table, column: str, times: pd.Series, day: np.ndarray) -> pd.Series:
    """rpscrape once wrote 3:10 for 15:10 and now writes 03:10 for the morning. A file may have days of each."""
    region = table["region"] if "region" in table else Cells.blank(len(table))
    home = region.where(lambda text: text.upper() in ("GB", "IRE"))
    certain, early = (times < HOUR) | (times >= 13 * HOUR), times < 10 * HOUR
    padded = table[column].where(re.compile(r"0\d:\d\d").fullmatch)
    if certain.any():  # a spreadsheet makes 03:10:00 of either
        padded |= table[column].where(lambda text: text.startswith("0")) & ~region.is_blank()
    signs = pd.DataFrame({"certain": certain, "padded": padded, "home": home & early}).groupby(day).transform("any")
    return signs["certain"] | (signs["padded"] & ~signs["home"])  # Britain and Ireland do not race before ten


def _further(table: Table, source: Source, taken: list[str]) -> dict[str, pd.Categorical]:
    """Every other column under its own name, but for those that gave a key, the result or the odds."""
    return table.other_labels([*taken, *map(source.column, _NOT_FACTORS)])
