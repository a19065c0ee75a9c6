"""Make the three tables of a history from rows with one entry each, and add a card to them."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.numbers import level_names, numbers
from hodgerank.contests.performance import performances
from hodgerank.contests.sport import Sport

# These describe an entry, even where all the entries of each contest agree in them.
ENTRY_COLUMNS = (
    *("contest", "competitor", "name", "position", "place", "won", "margin", "performance"),
    *("weight", "home", "score"),
)


def build_history(rows: pd.DataFrame, sport: Sport) -> History:
    """Divide checked results into contests, entries and outcomes.

    Args:
        rows: A row for each entry, in time order, with those of a contest next to each other. The
            columns have their general names: `date`, `contest_id`, `competitor`, `position`, `won`,
            `margin`, `odds` and any others. Text is categorical.
        sport: The sport of the results.
    """
    rows = rows.reset_index(drop=True)
    competitors = rows["competitor"].cat.categories
    rows = rows.assign(
        contest=pd.factorize(rows["contest_id"])[0],
        competitor=rows["competitor"].cat.reorder_categories(competitors.sort_values()),
        place=numbers(rows["position"]),
    )
    rows = rows.assign(performance=performances(rows))

    offered = [market for market in MARKETS.values() if market.is_offered(rows)]
    tables = [market.outcomes(rows, sport).assign(market=market.NAME) for market in offered]
    outcomes = _stack_outcomes(tables)

    prices = [name for market in offered for name in market.price_columns(sport)]
    contests, entries = _split(rows.drop(columns=prices, errors="ignore"))
    return History(contests, entries, outcomes, sport)


def with_card(history: History, card: History) -> tuple[History, History]:
    """Add contests that are still to come to a history.

    The card takes the history's columns: it loses any others, and is empty in those that it lacks.

    Returns:
        The joined history, in time order, and the selection of it that came from the card.
    """
    past = history.by_entry()
    coming = card.by_entry()
    rows = pd.DataFrame({name: _append(past[name], coming) for name in past})

    # A card may reuse an id, so contests are told apart by their numbers, which are made anew.
    dates = np.append(history.contests["date"], card.contests["date"])
    new_contests = np.argsort(np.argsort(dates, kind="stable"))
    sizes = np.append(history.sizes, card.sizes)
    rows["contest"] = np.repeat(new_contests, sizes)
    order = np.argsort(rows["contest"].to_numpy(), kind="stable")
    new_entries = np.argsort(order)
    contests, entries = _split(rows.take(order).reset_index(drop=True))

    first_contest = len(history.contests)
    outcomes = _stack_outcomes(
        [
            _renumbered(history, new_contests[:first_contest], new_entries[: len(past)]),
            _renumbered(card, new_contests[first_contest:], new_entries[len(past) :]),
        ]
    )
    joined = History(contests, entries, outcomes, history.sport)
    return joined, joined.select(contests.index.isin(new_contests[first_contest:]))


def _split(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the contests, with each column that has one value a contest, and the entries."""
    groups = Groups.of(rows["contest"])
    first_rows = groups.spread(groups.start)
    others = rows.columns.difference(ENTRY_COLUMNS, sort=False)
    shared = [name for name in others if _agrees(rows[name], first_rows)]
    contests = rows[shared].take(groups.start).reset_index(drop=True)
    return contests, rows.drop(columns=shared)


def _agrees(column: pd.Series, first_rows: np.ndarray) -> bool:
    values = column.array.codes if column.dtype == "category" else column.to_numpy()
    firsts = values[first_rows]
    both_missing = pd.isna(values) & pd.isna(firsts)
    return bool(((values == firsts) | both_missing).all())


def _stack_outcomes(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Put tables of outcomes in order of market and contest, and number their books afresh."""
    # Each table's books are made distinct from the others'.
    parts = [
        table.assign(book=table["book"] * len(tables) + number)
        for number, table in enumerate(tables)
    ]
    outcomes = pd.concat(parts, ignore_index=True)
    outcomes["market"] = outcomes["market"].astype(pd.CategoricalDtype(list(MARKETS)))
    outcomes["selection"] = outcomes["selection"].astype("category")
    if len(tables) > 1:
        outcomes = outcomes.sort_values(["market", "contest"], kind="stable", ignore_index=True)
    outcomes["book"] = pd.factorize(outcomes["book"])[0]
    return outcomes


def _renumbered(history: History, contests: np.ndarray, entries: np.ndarray) -> pd.DataFrame:
    """Return a history's outcomes, given the new number of each of its contests and entries."""
    outcomes = history.outcomes
    contest = history.contests.index.get_indexer(outcomes["contest"])
    entry = history.entries.index.get_indexer(outcomes["entry"])
    return outcomes.assign(contest=contests[contest], entry=np.where(entry < 0, -1, entries[entry]))


def _append(past: pd.Series, card: pd.DataFrame) -> pd.Series | np.ndarray:
    """Append the card's column of the same name, as the same type."""
    new = card[past.name] if past.name in card else pd.Series(np.nan, card.index)
    if past.dtype != "category":
        # A card in another layout than the results may hold their numbers as text.
        return np.append(past, numbers(new) if new.dtype == "category" else new)

    if new.dtype == float:
        levels = new.dropna().unique()
        new = new.map(dict(zip(levels, level_names(levels), strict=True)))
    known = past.cat.categories
    added = pd.Index(new.dropna().unique().tolist()).difference(known)
    dtype = pd.CategoricalDtype(known.append(added))
    codes = np.append(past.array.codes, dtype.categories.get_indexer(new.astype(object)))
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))
