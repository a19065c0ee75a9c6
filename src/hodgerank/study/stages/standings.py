"""The stage that says who is best now: every rating, as of the day after the last result."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hodgerank.config import Config
from hodgerank.contests.history import read_runs, read_sport
from hodgerank.contests.sport import Sport
from hodgerank.contests.tables import write_table
from hodgerank.io.stored_tables import store_tables
from hodgerank.ratings.registry import lead_rating, rater_of
from hodgerank.study.stored_history import holds_simulated
from hodgerank.ties import rank_scores

ACTIVE_DAYS = 365
FEWEST_RUNS = 5  # with fewer, the top fills with horses that won one race by a distance
SMALLEST_GROUP = 10  # of those who can be ranked, in any group but the largest
TIE = 1e-5


def write_standings(history: Path, folder: Path, config: Config) -> None:
    """Write `standings.h5` and `standings.csv` into `folder`."""
    runs, sport = read_runs(history), read_sport(history)
    day = runs["date"][runs["won"] > 0].max() + pd.Timedelta(days=1)
    table = standings(runs[runs["date"] < day], day, config, sport)
    parameters = {"date": day.date(), "ranked_by": lead_rating(config.ratings)}
    store_tables(folder / "standings.h5", "standings", parameters, {"standings": table})
    write_table(table, folder / "standings.csv", holds_simulated(history))


def standings(runs: pd.DataFrame, day: pd.Timestamp, config: Config, sport: Sport) -> pd.DataFrame:
    """Return the table of `standings.csv`, from the runs before `day`."""
    # Elo looks back without limit, but nobody is listed whom the ratings with a window have forgotten.
    window_days = max(
        (rater.window_days for rater in config.raters if rater.window_days < math.inf),
        default=math.inf,
    )
    recent = runs[(day - runs["date"]).dt.days <= window_days]
    rated = [rater.standings(runs, day, sport) for rater in config.raters]
    group, tables = linked_groups(recent), []
    for kind in dict.fromkeys(kind for each in rated for kind in each):
        by_id = recent.assign(linked=group).groupby(recent[kind].astype(str))
        table = pd.DataFrame({"runs": by_id.size(), "last_run": by_id["date"].max()})
        names = (
            by_id["name"].last().astype(object) if kind == "horse" and "name" in recent else np.nan
        )
        table = table.assign(kind=sport.column(kind), name=names, id=table.index)
        table["group"] = by_id["linked"].last()
        table["name"] = table["name"].astype(object).fillna(table["id"]).astype(str)
        for ratings in (each[kind] for each in rated if kind in each):
            table = table.join(
                ratings.add_prefix("rating ")
            )  # a user's rating may be called `runs`
        tables.append(ranked(table.reset_index(drop=True), day, lead_rating(config.ratings)))
    table = pd.concat(tables, ignore_index=True)
    components = {rater.COMPONENT for rater in config.raters if rater.COMPONENT}
    ratings = {name: table[f"rating {name}"] for name in (*config.ratings, *components)}
    columns = [
        table[["kind", "name", "rank", "runs", "last_run"]],
        pd.DataFrame(ratings),
        table[["group", "id"]],
    ]
    table = pd.concat(columns, axis=1).astype(dict.fromkeys(["rank", *components], "Int64"))
    return table.loc[:, ~table.columns.duplicated()]


def linked_groups(runs: pd.DataFrame) -> pd.Series:
    """Number each run's group of competitors whom contests link, such as a country's teams. The largest is 0."""
    horse, race = (runs[name].factorize()[0] for name in ("horse", "race_id"))
    entries = sparse.csr_array((np.ones(len(runs)), (horse, race)))
    label = connected_components(sparse.block_array([[None, entries], [entries.T, None]]))[1][
        : entries.shape[0]
    ]
    return pd.Series(
        np.argsort(np.argsort(-np.bincount(label), kind="stable"))[label][horse], runs.index
    )


def ranked(table: pd.DataFrame, day: pd.Timestamp, rating: str) -> pd.DataFrame:
    """Rank those who are active and often seen within each group, since groups cannot be compared. The rest follow."""
    score = table[f"rating {rating}"]
    eligible = score.notna() & ((day - table["last_run"]).dt.days <= ACTIVE_DAYS)
    if component := rater_of(rating).COMPONENT:
        components = table[
            f"rating {component}"
        ]  # they may split a group, as when a meeting has no margin
        eligible &= components == components.groupby(table["group"]).transform("min")
    eligible &= table["runs"] >= min([FEWEST_RUNS, *table["runs"][eligible].nlargest(10)])
    groups = table["group"].where(eligible)
    groups = groups.where(
        (groups == groups.min()) | (groups.map(groups.value_counts()) >= SMALLEST_GROUP)
    )
    table = table.assign(rank=np.nan, order=groups)
    for _, scores in score.groupby(groups):
        table.loc[scores.index, "rank"] = rank_scores(scores.to_numpy(), TIE)[1]
    # The order must not hang on a solver's last digits, so the unranked go by name.
    return table.sort_values(["order", "rank", "id"], kind="stable")
