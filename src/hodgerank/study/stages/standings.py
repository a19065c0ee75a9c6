"""The stage that says who is best now: every rating, as of the day after the last result."""

import math
from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hodgerank.contests.building import build_history, with_card
from hodgerank.contests.history import History
from hodgerank.contests.names import shown_name
from hodgerank.io.stored_tables import Tables
from hodgerank.ratings.interface import COMPONENT, SD, Rater
from hodgerank.ratings.rated import rate_here, side_by_side
from hodgerank.ratings.registry import lead_rating
from hodgerank.study.intervals import intervals, measured_belief, stated_belief
from hodgerank.study.settings import RatingChoice
from hodgerank.study.tables import INTERVALS
from hodgerank.ties import rank_scores

ACTIVE_DAYS = 365
FEWEST_ENTRIES = 5  # with fewer, the top fills with those who won one contest by a wide margin
ALWAYS_RANKED = 10  # fewer entries will do, until so many are ranked
SMALLEST_GROUP = 10  # of those who can be ranked, in any group but the largest
TIE = 1e-5

RatedValues = dict[str, pd.DataFrame]  # as `Rater.standings` gives them


def standings(history: History, settings: RatingChoice) -> Tables:
    """Rate and rank everyone as of the day after the last result.

    Returns:
        The table `standings`, with `kind`, `name`, `rank`, `entries`, `last_run`, the ratings, the
        raters' further columns, `group`, `id` and the `INTERVALS`. The parameters are that day's
        `date`, the rating that it is `ranked_by`, and the ratings that are comparable only
        `by_component`.
    """
    last_day = history.contests["date"][history.has_winner].max().date()
    day = last_day + timedelta(1)
    past = history.between(date.min, last_day)

    raters = settings.raters
    rated = {rater.KIND: _rate_everyone(rater, past, day) for rater in raters}
    by_component: list[str] = []
    for rater in raters:
        if COMPONENT in rated[rater.KIND]["competitor"]:
            by_component.extend(rater.ratings)

    # Nobody is listed whom the ratings with a window have forgotten, though Elo forgets nobody.
    windows = [rater.window_days for rater in raters if rater.window_days < math.inf]
    recent = past.between(day - timedelta(max(windows)), last_day) if windows else past
    group = linked_groups(recent)

    lead = lead_rating(settings.ratings)
    leader = next(rater for rater in raters if lead in rater.ratings)
    measured = leader.measurements(past, day)
    columns = dict.fromkeys(column for tables in rated.values() for column in tables)
    records = []
    values = []
    for column in columns:
        record = _records(recent, column, group)
        own = {kind: _rows_of(tables, column, record.index) for kind, tables in rated.items()}
        ranking = own[leader.KIND]
        record["rank"] = _ranks(record, ranking, lead, day)
        belief = None
        if SD in ranking and ranking[SD].dtype.kind in "fiu":
            belief = stated_belief(ranking[lead], ranking[SD])
        elif column in measured:
            shown = measured[column]
            belief = measured_belief(ranking[lead], past, column, shown, day, leader.decay_days)
        record = record.join(intervals(ranking[lead], record, belief))
        order = _order(record)
        records.append(record.loc[order])
        values.append(side_by_side(own, settings.ratings).loc[order])

    table = _joined(pd.concat(records), pd.concat(values))
    parameters = {"date": day.isoformat(), "ranked_by": lead, "by_component": by_component}
    return Tables(parameters, {"standings": table})


def _rate_everyone(rater: Rater, past: History, day: date) -> RatedValues:
    """Return the rater's own standings, or else its ratings of a card that lists everyone."""
    own = rater.standings(past, day)
    if own is not None:
        return own
    joined, card = with_card(past, _card_of_everyone(past, day))
    rated = rate_here(joined, [day], [rater])[rater.KIND]
    names = card.entries["competitor"].astype(str)
    wanted = ~rated.unrated & ~names.duplicated()
    return {"competitor": rated.entries[wanted].set_axis(names[wanted])}


def _card_of_everyone(past: History, day: date) -> History:
    """Enter all competitors in contests of two, which every sport has. One may come twice."""
    competitors = past.entries["competitor"].unique().astype(str)
    contest = np.repeat(np.arange(math.ceil(len(competitors) / 2)), 2)
    rows = pd.DataFrame(
        {
            "date": pd.Timestamp(day),
            "contest_id": pd.Categorical(contest.astype(str)),
            "competitor": pd.Categorical(np.resize(competitors, len(contest))),
            "position": pd.Categorical([""] * len(contest)),
            "won": 0.0,
            "margin": np.nan,
            "odds": np.nan,
        }
    )
    return build_history(rows, past.sport)


def linked_groups(history: History) -> np.ndarray:
    """Number each entry's group of competitors whom contests link, such as a country's teams.

    The largest group is 0.
    """
    competitor = pd.factorize(history.entries["competitor"])[0]
    contest = pd.factorize(history.entries["contest"])[0]
    entered = sparse.csr_array((np.ones(len(contest)), (competitor, contest)))
    graph = sparse.block_array([[None, entered], [entered.T, None]])
    _, labels = connected_components(graph)
    label = labels[: entered.shape[0]]
    largest_first = np.argsort(-np.bincount(label), kind="stable")
    number = np.argsort(largest_first)
    return number[label[competitor]]


def _records(recent: History, column: str, group: np.ndarray) -> pd.DataFrame:
    """Describe each value of a column, such as each competitor. The index is the value as text."""
    ids = recent.column(column).astype(str)
    by_id = recent.by_entry(["date"]).assign(group=group).groupby(ids)
    record = by_id.agg(entries=("date", "size"), last_run=("date", "max"), group=("group", "last"))
    record = record.rename_axis(None)
    record["kind"] = shown_name(column, recent.sport)
    record["id"] = record.index
    record["name"] = record["id"]
    names = "name" if column == "competitor" else f"{column}_name"
    if names in recent.columns:
        latest = recent.column(names).groupby(ids).last()
        record["name"] = latest.astype(object).fillna(record["id"]).astype(str)
    return record


def _rows_of(rated: RatedValues, column: str, ids: pd.Index) -> pd.DataFrame:
    """Return a rater's row for each id. They are empty if it does not rate the column's values."""
    no_rows = rated["competitor"].head(0)
    return rated.get(column, no_rows).reindex(ids)


def _ranks(record: pd.DataFrame, rated: pd.DataFrame, rating: str, day: date) -> pd.Series:
    """Rank those who are active and often seen. Groups cannot be compared, so each has its own."""
    score = rated[rating]
    idle_days = (pd.Timestamp(day) - record["last_run"]).dt.days
    eligible = score.notna() & (idle_days <= ACTIVE_DAYS)
    if COMPONENT in rated:
        # Components may split a group, as when the one contest that links it has no margin.
        largest = rated[COMPONENT].groupby(record["group"]).transform("min")
        eligible &= rated[COMPONENT] == largest
    most_entries = record["entries"][eligible].nlargest(ALWAYS_RANKED)
    eligible &= record["entries"] >= min([FEWEST_ENTRIES, *most_entries])

    group = record["group"][eligible]
    rank = pd.Series(np.nan, record.index)
    for number, scores in score[eligible].groupby(group):
        if number == group.min() or len(scores) >= SMALLEST_GROUP:
            rank[scores.index] = rank_scores(scores.to_numpy(), TIE)[1]
    return rank.astype("Int64")


def _order(record: pd.DataFrame) -> pd.Index:
    """Sort by group and rank. The unranked follow by id, so no solver's last digits matter."""
    ranked_group = record["group"].where(record["rank"].notna())
    return record.assign(group=ranked_group).sort_values(["group", "rank", "id"]).index


def _joined(records: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Put the raters' columns amid the others. Of two with one name, the first is kept."""
    parts = [
        records[["kind", "name", "rank", "entries", "last_run"]],
        values,
        records[["group", "id", *INTERVALS]],
    ]
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return table.loc[:, ~table.columns.duplicated()]
