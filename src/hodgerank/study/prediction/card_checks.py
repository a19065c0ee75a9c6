"""Refuse a card that cannot be forecast, and warn of what will make its forecast poorer."""

import logging
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.names import WIN, result_name
from hodgerank.contests.numbers import numbers
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.labels import MOST_LISTED, listed
from hodgerank.ratings.factors import is_continuous
from hodgerank.study.prediction.card_names import split_names
from hodgerank.study.prediction.nearest_names import nearest_names
from hodgerank.words import counted

log = logging.getLogger(__name__)

MOST_NEWCOMERS = 40  # a few contests may be for newcomers alone, but not a whole card
LOWEST_USUAL_BOOK, HIGHEST_USUAL_BOOK = 0.9, 2.0
RARELY_EMPTY = 0.05  # as a share of the recent entries


def refuse_hindsight(card: History, first_usable: pd.Timestamp) -> None:
    """Refuse a card that starts before the first day that the models can forecast."""
    first_day = card.contests["date"].min()
    if first_day < first_usable:
        message = card.sport.say(
            "the card has {contests} on {day:%Y-%m-%d}, but the models were fitted on results up "
            "to {last:%Y-%m-%d} and would be using hindsight: end `train` before the card's day",
            day=first_day,
            last=first_usable - pd.Timedelta(days=1),
        )
        raise InputError(message)


def check_contests(card: History) -> None:
    """Refuse two contests that share an id, and warn of one that seems to list the wrong field."""
    for column in ("course", "off"):
        if column in card.entries:  # so it differs within some contest, if only in spelling
            _refuse_shared_ids(card, column)
    _warn_of_lone_entrants(card)
    _warn_of_unusual_books(card)


def _refuse_shared_ids(card: History, column: str) -> None:
    values = card.entries[column]
    folded = values.astype(object).map(split_names(values.dropna().unique()))
    counts = folded.groupby(card.column("contest_id"), observed=True).nunique()
    mixed = counts.index[counts > 1]
    if len(mixed):
        message = card.sport.say(
            "the card's {contest} {id} has more than one `{column}`: "
            "each {contest} needs an id of its own",
            id=mixed[0],
            column=column,
        )
        raise InputError(message)


def _warn_of_lone_entrants(card: History) -> None:
    alone = card.contests["contest_id"][card.sizes == 1].sort_values()
    if len(alone):
        template = "Only one {entrant} is listed, which is then sure to win: {contest} {ids}."
        log.warning(card.sport.say(template, ids=listed(alone)))


def _warn_of_unusual_books(card: History) -> None:
    outcomes = card.market(WIN)
    books = Groups.of(outcomes["book"])
    ids = card.contests["contest_id"][outcomes["contest"].to_numpy()[books.start]]
    with np.errstate(divide="ignore"):
        totals = pd.Series(books.sum(1 / outcomes["odds"].to_numpy(float)), ids)
    unusual = totals[(totals < LOWEST_USUAL_BOOK) | (totals > HIGHEST_USUAL_BOOK)].sort_index()
    if len(unusual):
        shown = [f"{contest} ({total:.0%})" for contest, total in unusual.items()]
        template = (
            "The odds make no usual book, so check that each {contest} lists just its {entrants}: "
            "{books}."
        )
        log.warning(card.sport.say(template, books=listed(shown)))


def warn_of_assumed_grounds(results: History, card: History, fields: Collection[str]) -> None:
    """Warn if the results give each match's ground, and a card with these `fields` does not."""
    if "home" not in results.entries:
        return
    has_host = Groups.of_sizes(results.sizes).any(results.entries["home"].to_numpy() == 1)
    if "home" not in card.entries:
        log.warning("The card names no side at home, so a neutral ground was assumed.")
    elif "home" in fields and "neutral" not in fields and not has_host.all():
        template = (
            "The card has no column `neutral`, though the results have neutral grounds, so home "
            "advantage was assumed in every {contest}."
        )
        log.warning(card.sport.say(template))


def refuse_repeats(rows: pd.DataFrame, sport: Sport) -> None:
    """Refuse a competitor who is twice in one contest, now that the names are respelled."""
    repeats = rows[rows.duplicated(["contest_id", "competitor"])]
    if len(repeats):
        message = sport.say(
            "the card has {name} twice in {contest} {id}, spelled in two ways",
            name=repeats["competitor"].iloc[0],
            id=repeats["contest_id"].iloc[0],
        )
        raise InputError(message)


def warn_of_new_levels(recent: pd.DataFrame, rows: pd.DataFrame, columns: Sequence[str]) -> None:
    """Name the card's values that no recent entry has, in those columns that are no measurement."""
    for column in columns:
        values = numbers(recent[column])
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if is_continuous(distinct, counts):
            continue
        new = sorted(set(rows[column].dropna()) - set(recent[column].unique()))
        if new:
            shown = [f"{level:g}" if isinstance(level, float) else str(level) for level in new]
            message = "In no recent result, so with no score of its own, in `%s`: %s."
            log.warning(message, result_name(column), listed(shown))


def warn_of_empty_cells(
    recent: pd.DataFrame, rows: pd.DataFrame, columns: Sequence[str], sport: Sport
) -> None:
    """Warn of empty cells. A column that is often empty is named only if it is wholly so."""
    for column in columns:
        empty = rows[column].isna()
        usual_share = recent[column].isna().mean()
        tolerated_share = 1 if empty.all() else RARELY_EMPTY
        if empty.any() and usual_share < tolerated_share:
            message = sport.say(
                "The card has no `{column}` for {empty} of {total}, though the results "
                "have it: forecasts may be poorer.",
                column=result_name(column),
                empty=empty.sum(),
                total=counted(len(rows), sport.entrant),
            )
            log.warning(message)


def report_unknown(unknown: Sequence[str], total: int, recent: pd.Series, sport: Sport) -> None:
    """Name the unknown competitors, and refuse a large card on which nobody is known.

    Args:
        unknown: Their names on the card.
        total: The number of competitors on the card.
        recent: The competitor of each recent entry.
        sport: The study's sport.
    """
    if not unknown:
        log.info(sport.say("Every {competitor} on the card has a run to be rated on."))
        return
    nearest = nearest_names(unknown[:MOST_LISTED], recent.dropna().unique())
    if len(unknown) == total and total > MOST_NEWCOMERS:
        like_first = nearest[unknown[0]] or [recent.iloc[-1]]
        message = sport.say(
            "none of the card's {total} {competitors} has a run to be rated on: it has names such "
            "as {given}, and the results such as {known}. Give the {competitors} as the results do",
            total=total,
            given=unknown[0],
            known=like_first[0],
        )
        raise InputError(message)

    shown = [_beside_nearest(name, nearest.get(name, [])) for name in unknown]
    message = sport.say(
        "Unknown {competitors}, with no run to be rated on ({count} of {total}): {names}.",
        count=len(unknown),
        total=total,
        names=listed(shown),
    )
    log.warning(message)


def _beside_nearest(name: str, nearest: Sequence[str]) -> str:
    if nearest:
        return f"{name} (the results have {' and '.join(nearest)})"
    return name
