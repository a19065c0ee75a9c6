"""Turn tables with a row for each match into one history with a row for each side.

Nothing in the history tells which side the file listed first, unless that side was at home.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.matches import Columns, Matches, Status
from hodgerank.contests.reading.options import POOL
from hodgerank.contests.reading.audit import NOT_MODELLED, Audit
from hodgerank.contests.reading.common_checks import (
    check_dates,
    count_unreadable,
    runs_table,
    unify_case,
)
from hodgerank.contests.reading.copies import first_rows
from hodgerank.contests.reading.ids import compact_dates, read_ids, slug
from hodgerank.contests.reading.interface import SourceFile
from hodgerank.contests.reading.merge import stack, take_rows
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.contests.sport import MATCHES
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.contests.reading.common_checks import Checked, usable_runs

MAX_LEFT_OUT = 0.1  # of a file's matches, for lack of a date or a name
MAX_HOME_WINS, ENOUGH_MATCHES = (
    0.97,
    50,
)  # a side that wins more of so many matches is the column of winners


def match_rows(table: Table, source: SourceFile, options: ReadOptions, card: bool) -> Columns:
    """Read one file into columns that have two adjacent rows for each match."""
    format = source.format
    assert isinstance(format, Matches)
    day, sides = source.dates(table), [source.column(side) for side in format.sides(source)]
    names = np.column_stack([read_ids(table, side, required=False).spread() for side in sides])
    names[names == ""] = None
    for column, lacking in [
        (source.column("date"), np.isnat(day)),
        *zip(sides, pd.isna(names).T, strict=True),
    ]:
        if card or lacking.sum() > max(2, MAX_LEFT_OUT * len(table)):
            table.refuse_missing(lacking, column)
    columns = format.read(table, source, options, card)
    lead = columns["_lead"] if "home" in columns and not card else np.zeros(0)
    wins = (lead > 0).sum(), (lead < 0).sum()
    if max(wins) > max(ENOUGH_MATCHES, MAX_HOME_WINS * sum(wins)):
        raise SettingNeeded(
            f"{table.path}: the same side wins nearly every match, so {sides[0]} is not the side at home. "
            "Give the two columns as winner and loser under `columns`"
        )
    columns |= {"date": day, "horse": names, "_line": table.lines}
    if not card:
        columns["_lead"] = np.c_[columns["_lead"], -columns["_lead"]]
    return {
        name: values.ravel() if values.ndim > 1 else np.repeat(values, 2)
        for name, values in columns.items()
    }


def check_matches(files: list[Columns], sources: list[SourceFile], options: ReadOptions) -> Checked:
    """Merge and check the files' matches."""
    format = sources[0].format
    assert isinstance(format, Matches)
    rows = stack(files)
    written = rows["horse"].array
    rows["horse"] = _one_spelling(rows, format)
    rows["horse"] = format.merge_names(rows)
    rows["_respelled"] = np.asarray(rows["horse"]) != np.asarray(written)
    rows = _in_order(rows)

    audit = Audit(rows, sources, options.trust)
    audit.count_all("contests in the files")
    count_unreadable(audit)
    audit.leave_out(
        "contests with no date", np.isnat(audit["date"]), "a guessed date could leak a result"
    )
    names = audit.rows["horse"].array.codes.reshape(-1, 2)
    nameless = np.repeat((names.min(axis=1) < 0) | (names[:, 0] == names[:, 1]), 2)
    audit.leave_out("contests without two different names", nameless, "they compare nobody")
    audit.leave_out("rows repeated exactly", audit["_repeat"], "the row counts once")
    if "_status" in audit.rows:
        audit.leave_out(
            "contests with no result", audit["_status"] == Status.NO_RESULT, "taken as not played"
        )
        audit.leave_out("walkovers", audit["_status"] == Status.NOT_PLAYED, "they were not played")
    if audit.rows.empty:
        raise InputError(f"{sources[0].path} has no match with a date, two names and a result")
    audit.leave_out(
        "copies of a contest in an earlier file", _copies(audit), "the contest counts once"
    )
    format.check_matches(audit, options)
    audit.count_all("contests kept")
    audit.note("names in another spelling", audit["_respelled"], "given the commonest spelling")
    check_dates(audit)
    unify_case(audit)

    kept = {"odds": np.full(len(audit.rows), np.nan), **audit.rows, **_results(audit)}
    if "_pool" in kept:
        kept[POOL] = kept["_pool"]
    runs = runs_table(kept, format)
    priced, level = runs["odds"].notna().to_numpy(), runs["won"].to_numpy() == 0.5
    mistyped = audit["_mistyped"] == 1 if "_mistyped" in audit.rows else priced & False
    if mistyped.sum() > max(4, len(runs) / 4):
        raise SettingNeeded(
            f"{audit.where(mistyped.argmax(), 'odds')}: {mistyped.sum() // 2:,} matches have odds that make no "
            "book near 100%. They should be decimal odds, and those of any draw need draw_odds under `columns`"
        )
    audit.warn("contests with a mistyped price", mistyped, NOT_MODELLED)
    if priced.any():
        audit.warn("contests with no odds", ~priced & ~mistyped, NOT_MODELLED)
        audit.count("read", "in contests that can be modelled", usable_runs(runs))
    sport = format.sport
    if sport == MATCHES:  # two-way odds do not price a draw, so a level result shares the win
        sport = sport.model_copy(
            update={"draws": "draw_odds" in runs or bool(level.any() and not priced.any())}
        )
    audit.note(
        "draws", level, "an outcome of their own" if sport.draws else "the sides share the win"
    )
    return Checked(runs, audit.table(), sources, sport)


def _one_spelling(rows: pd.DataFrame, format: Matches) -> pd.Categorical:
    """Give each competitor its commonest spelling. A name that is in two countries or tours gets each as a suffix."""
    pool = rows["_pool"] if "_pool" in rows else pd.Series("", rows.index)
    groups = pd.DataFrame({"name": rows["horse"], "pool": pool}).groupby(
        ["name", "pool"], observed=True, dropna=False
    )
    seen = (
        groups.size().reset_index(name="uses").astype({"name": object, "pool": object}).fillna("")
    )
    seen["key"] = format.name_keys(seen["name"].tolist())
    by_use = seen.sort_values("uses", ascending=False, kind="stable")
    names = by_use.groupby("key")["name"].transform("first").sort_index()
    shared = (
        seen["pool"].where(seen["pool"] != "").groupby(seen["key"]).transform("nunique") > 1
    ) & (names != "")
    names = names.where(~shared, names + " (" + seen["pool"] + ")")
    return pd.Categorical(names.where(names != "").astype("str")).take(groups.ngroup().to_numpy())


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Order the sides, and the matches by date and name. Add `race_id`, and `_repeat` for a file's repeated match."""
    names = rows["horse"].array
    pairs = np.arange(len(rows)).reshape(-1, 2)
    swap = names.codes[::2] > names.codes[1::2]
    if "home" in rows:
        swap &= rows["home"].to_numpy()[::2] != 1
    pairs[swap] = pairs[swap, ::-1]
    (first, second), day = names.codes[pairs.T], rows["date"].to_numpy()[::2]
    fixtures = pd.DataFrame(
        {"file": rows["_file"].to_numpy()[::2], "day": day.view(np.int64), 0: first, 1: second}
    )
    again = fixtures.duplicated(keep=False).to_numpy()
    repeat = np.zeros(len(pairs), dtype=bool)
    sides = [
        rows.drop(columns=["_line", "_respelled"]).take(side).reset_index(drop=True)
        for side in pairs[again].T
    ]
    repeat[again] = pd.concat(sides, axis=1, ignore_index=True).duplicated()
    number = pd.Series(~repeat).groupby([fixtures[key] for key in fixtures]).cumsum().to_numpy()

    slugs = pd.Series(map(slug, names.categories), dtype=object)
    slugs = np.append(
        slugs.where(~slugs.duplicated(keep=False), np.asarray(names.categories, dtype=object)), ""
    )
    ids = compact_dates(day) + "-" + slugs[first] + "-v-" + slugs[second]
    ids[number > 1] += [f"-{count}" for count in number[number > 1]]
    rows["race_id"] = Cells.of(ids).categorical().take(np.arange(len(rows)) // 2)
    rows["_repeat"] = np.repeat(repeat, 2)
    return take_rows(rows, pairs[np.lexsort([number, second, first, day])].ravel())


def _copies(audit: Audit) -> np.ndarray:
    """Find the matches that an earlier file has too, and refuse copies whose results differ."""
    original = first_rows(audit.contest * 2 + np.arange(len(audit.rows)) % 2)
    for name in audit.rows.columns.intersection(["_lead", "score"]):
        values = np.sign(audit[name]) if name == "_lead" else audit[name]
        for row in np.flatnonzero(np.abs(values - values[original]) > 0)[:1]:
            places = (
                f"{audit.source(r).path}, line {audit['_line'][r]}" for r in (original[row], row)
            )
            raise InputError(
                f"two copies of match {audit['race_id'][row]!r} differ in result: {'; '.join(places)}"
            )
    return original != np.arange(len(original))


def _results(audit: Audit) -> dict[str, object]:
    """Return `position`, `won` and `beaten_lengths`, and `completed` if some match was not."""
    nothing = np.full(len(audit.rows), np.nan)
    if "_status" not in audit.rows:  # a card
        return {
            "position": pd.Categorical([""] * len(nothing)),
            "won": 0.0,
            "beaten_lengths": nothing,
        }
    lead, unfinished = audit["_lead"], audit["_status"] == Status.UNFINISHED
    margin = np.where(unfinished, np.nan, audit["_margin"]) if "_margin" in audit.rows else nothing
    treatment = "rated, with no margin, but not modelled or bet on"
    audit.note("retirements and other unfinished contests", unfinished, treatment)
    if not np.isnan(margin).all():
        audit.warn(
            "completed contests without a whole score",
            np.isnan(margin) & ~unfinished,
            "they have no margin",
        )
    return {
        "position": pd.Categorical.from_codes(
            (lead < 0) * (1 + unfinished), pd.Index(["1", "2", "DNF"], dtype=str)
        ),
        "won": (np.sign(lead) + 1) / 2,
        "beaten_lengths": margin * (lead < 0),
        **({"completed": 1.0 - unfinished} if unfinished.any() else {}),
    }
