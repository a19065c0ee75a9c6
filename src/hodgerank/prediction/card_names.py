"""Match the names on a card with those in the results."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from hodgerank.contests.reading import POOL
from hodgerank.contests.sport import RACING, Sport
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables.header import column_key

log = logging.getLogger(__name__)

MOST_LISTED = 50
_NUMBER = re.compile(r"0*(\d+)|\(0*(\d+)\)")
_SUFFIXED = re.compile(r"(.+)\((\w{1,3})\)")


def stems_and_suffixes(names: Collection[str]) -> list[tuple[str, str]]:
    """Fold each name, and split off what follows it in brackets: a horse's country, or a jockey's claim.

    >>> stems_and_suffixes(["O'Hara Óg (IRE)", "J. Doyle(3)", "07", "(7)", "-1.5"])
    [('oharaog', 'ire'), ('jdoyle', '3'), ('7', ''), ('7', ''), ('-1.5', '')]
    """
    return list(map(_split, fold_names(list(names), loosely=True)))


def stem_and_suffix(name: str) -> tuple[str, str]:
    return stems_and_suffixes([name])[0]


def _split(folded: str) -> tuple[str, str]:
    if number := _NUMBER.fullmatch(folded):
        return number[1] or number[2], ""
    return (match[1], match[2]) if (match := _SUFFIXED.fullmatch(folded)) else (folded, "")


class Names:
    """The names in one column of the results. A suffix that names one of the `pools` is never ignored."""

    def __init__(self, column: pd.Series, pools: Collection[str] = ()) -> None:
        self._by_stem: dict[str, dict[str, str]] = defaultdict(dict)
        names = sorted(column.dropna().unique().tolist())
        for name, (stem, suffix) in zip(names, stems_and_suffixes(names), strict=True):
            self._by_stem[stem][name] = suffix
        self._suffixes = {suffix for each in self._by_stem.values() for suffix in each.values()}
        self._suffixes.update(fold_names(list(pools), loosely=True))

    def namesakes(self, name: str) -> dict[str, str]:
        """Return the names that differ from `name` at most in their suffix, each with that suffix."""
        return self._by_stem.get(stem_and_suffix(name)[0], {})

    def meant_by(self, name: str, suffixes_on_card: Collection[str]) -> list[str]:
        """List the names that `name` may mean. A suffix is ignored if the other name's file never writes it."""
        own, namesakes = stem_and_suffix(name)[1], self.namesakes(name)
        if same := [other for other, suffix in namesakes.items() if suffix == own]:
            return same
        if own:
            return [other for other, suffix in namesakes.items() if not suffix and own not in self._suffixes]
        return [other for other, suffix in namesakes.items() if suffix not in suffixes_on_card]


def with_pools(runs: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
    """Add its country or tour to just those names on the card that the results have in another.

    So a club never takes the rating of a namesake abroad, whether or not the results have the club itself.
    """
    if POOL not in card or POOL not in runs:
        return card
    pools = defaultdict(set)
    for _, key, pool in _pooled_names(runs[["horse", POOL]].dropna().drop_duplicates()):
        pools[key].add(pool.casefold())
    names = [
        f"{name} ({pool})" if pool and pools[key] - {pool.casefold()} else name
        for name, key, pool in _pooled_names(card)
    ]
    return card.assign(horse=pd.Categorical(names))


def _pooled_names(runs: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Yield each row's name without its country or tour, the same name folded, and that country or tour."""
    pools = runs[POOL].astype(object).fillna("").tolist()
    names = [name.removesuffix(f" ({pool})") for name, pool in zip(runs["horse"], pools, strict=True)]
    return zip(names, fold_names(names, loosely=True), pools, strict=True)


def spelled_as_in(
    recent: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str], sport: Sport = RACING
) -> pd.DataFrame:
    """Respell the card's `columns`, and the names in them, as the `recent` runs spell them."""
    own = {column_key(name): name for name in card.columns}
    pools = card[POOL].dropna().unique().tolist() if POOL in card else []
    for column in columns:
        if column_key(column) not in own:
            raise InputError(f"the card has no column `{column}`, which the model needs: add it, empty where unknown")
        card = card.rename(columns={own[column_key(column)]: column})
        is_text = recent[column].dtype == "category" and card[column].dtype == "category"
        known = recent[column].rename(sport.column(column))
        if is_text and (spelling := respellings(known, card[column].cat.categories, pools)):
            changes = listed([f"{given} as {meant}" for given, meant in spelling.items()])
            log.warning("Read as in the results, in `%s`: %s.", known.name, changes)
            card[column] = card[column].astype(object).replace(spelling).astype("category")
    return card


def respellings(recent: pd.Series, given: pd.Index, pools: Collection[str]) -> dict[str, str]:
    """Map each given name to its spelling in the results. A name that occurs anywhere in them is left alone."""
    if not (new := given.difference(recent.cat.categories).tolist()):
        return {}
    names, suffixes = Names(recent, pools), {suffix for _, suffix in stems_and_suffixes(given)}
    meant = {name: names.meant_by(name, suffixes) for name in new}
    if unclear := [f"{name} may be {' or '.join(known)}" for name, known in meant.items() if len(known) > 1]:
        raise InputError(f"in the card's `{recent.name}`, {listed(unclear)}: write each in full, as the results do")
    return {name: known[0] for name, known in meant.items() if known}


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(list(names)[:MOST_LISTED]) + more
