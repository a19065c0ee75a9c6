"""Match the names on a card with those in the results.

Both are given as tables with a row for each entry.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from hodgerank.contests.names import result_name, shown_name
from hodgerank.contests.reading.options import POOL
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names, listed
from hodgerank.io.tables.header import column_key

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"0*(\d+)|\(0*(\d+)\)")


class NameParts(NamedTuple):
    """A folded name, without and with what follows it in brackets."""

    stem: str
    suffix: str  # such as a country; empty for none


def split_names(names: Iterable[str], pools: Collection[str] = ()) -> dict[str, NameParts]:
    """Fold each name, and split it into a stem and any suffix in brackets.

    A suffix has up to three letters or digits, or is one of the `pools`.

    >>> parts = split_names(["O'Hara Óg (IRE)", "J. Doyle(3)", "07", "(7)", "-1.5"])
    >>> [tuple(each) for each in parts.values()]
    [('oharaog', 'ire'), ('jdoyle', '3'), ('7', ''), ('7', ''), ('-1.5', '')]
    """
    names = list(names)
    long_suffixes = [re.escape(pool) for pool in _folded(pools)]
    any_suffix = "|".join([r"\w{1,3}", *long_suffixes])
    suffixed = re.compile(rf"(.+)\(({any_suffix})\)")
    pairs = zip(names, _folded(names), strict=True)
    return {name: _split_name(folded, suffixed) for name, folded in pairs}


def _split_name(folded: str, suffixed: re.Pattern[str]) -> NameParts:
    number = _NUMBER.fullmatch(folded)
    if number:
        return NameParts(number[1] or number[2], "")
    match = suffixed.fullmatch(folded)
    if match:
        return NameParts(match[1], match[2])
    return NameParts(folded, "")


def _folded(names: Iterable[str]) -> list[str]:
    return list(fold_names(list(names), loosely=True))


def namesakes(
    names: Iterable[str], known: Mapping[str, NameParts], pools: Collection[str] = ()
) -> dict[str, list[str]]:
    """Map each name to those of the same stem in `known`, which is a result of `split_names`."""
    by_stem = defaultdict(list)
    for name in sorted(known):
        by_stem[known[name].stem].append(name)
    return {name: by_stem[parts.stem] for name, parts in split_names(names, pools).items()}


def with_pools(results: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
    """Add its country or tour to just those names on the card that the results have in another.

    So a club never takes the rating of a namesake abroad, whether or not the results have the club
    itself. Both tables have the column `POOL`.
    """
    members = results[["competitor", POOL]].dropna().drop_duplicates()
    known_pools = defaultdict(set)
    for _, key, pool in _pooled_names(members):
        known_pools[key].add(pool.casefold())

    names = []
    for name, key, pool in _pooled_names(card):
        other_pools = known_pools[key] - {pool.casefold()}
        names.append(f"{name} ({pool})" if pool and other_pools else name)
    return card.assign(competitor=pd.Categorical(names))


def _pooled_names(rows: pd.DataFrame) -> Iterable[tuple[str, str, str]]:
    """Give each row's name without its country or tour, that name folded, and the row's pool."""
    pools = rows[POOL].astype(object).fillna("").tolist()
    pairs = zip(rows["competitor"], pools, strict=True)
    names = [name.removesuffix(f" ({pool})") for name, pool in pairs]
    return zip(names, _folded(names), pools, strict=True)


def spelled_as_in(
    recent: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str], sport: Sport
) -> pd.DataFrame:
    """Respell the card's `columns`, and the names in them, as the `recent` results spell them."""
    pools = _pools_as_suffixes(recent, card)
    for column in columns:
        card = card.rename(columns={_own_spelling(card, column): column})
        if recent[column].dtype != "category" or card[column].dtype != "category":
            continue
        known = recent[column].rename(shown_name(column, sport))
        spellings = _respellings(known, card[column].cat.categories, pools)
        if spellings:
            changes = [f"{given} as {meant}" for given, meant in spellings.items()]
            log.warning("Read as in the results, in `%s`: %s.", known.name, listed(changes))
            card[column] = card[column].astype(object).replace(spellings).astype("category")
    return card


def _pools_as_suffixes(recent: pd.DataFrame, card: pd.DataFrame) -> set[str]:
    """Return the card's countries or tours, and those that end a name in the results."""
    pools = set(card[POOL].dropna()) if POOL in card else set()
    if POOL in recent:
        members = recent[["competitor", POOL]].drop_duplicates().to_numpy()
        pools |= {pool for name, pool in members if name.endswith(f" ({pool})")}
    return pools


def _own_spelling(card: pd.DataFrame, column: str) -> str:
    """Return the card's name for a column of the results."""
    by_key = {column_key(result_name(name)): name for name in card.columns}
    wanted = result_name(column)
    if column_key(wanted) not in by_key:
        raise InputError(
            f"the card has no column `{wanted}`, which the model needs: add it, empty where unknown"
        )
    return by_key[column_key(wanted)]


def _respellings(recent: pd.Series, given: pd.Index, pools: Collection[str]) -> dict[str, str]:
    """Map given names to their spellings in the results. One that they ever had is left out."""
    new = given.difference(recent.cat.categories).tolist()
    if not new:
        return {}
    meanings = _meanings(new, split_names(given, pools), recent, pools)

    unclear = []
    for name, meant in meanings.items():
        if len(meant) > 1:
            unclear.append(f"{name} may be {' or '.join(meant)}")
    if unclear:
        raise InputError(
            f"in the card's `{recent.name}`, {listed(unclear)}: "
            "write each in full, as the results do"
        )
    return {name: meant[0] for name, meant in meanings.items() if meant}


def _meanings(
    new: Sequence[str], given: Mapping[str, NameParts], recent: pd.Series, pools: Collection[str]
) -> dict[str, list[str]]:
    """List the `recent` names that each of the `new` ones, among all those `given`, may stand for.

    A suffix is ignored if the other file never writes it, unless it names one of the `pools`.
    """
    known = split_names(recent.dropna().unique(), pools)
    results_suffixes = {parts.suffix for parts in known.values()} | set(_folded(pools))
    card_suffixes = {parts.suffix for parts in given.values()}

    meanings = {}
    for name, others in namesakes(new, known, pools).items():
        suffix = given[name].suffix
        exact = [other for other in others if known[other].suffix == suffix]
        if exact:
            meanings[name] = exact
        elif not suffix:
            meanings[name] = [other for other in others if known[other].suffix not in card_suffixes]
        elif suffix not in results_suffixes:
            meanings[name] = [other for other in others if not known[other].suffix]
    return meanings
