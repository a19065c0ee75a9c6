"""Match the names on a card with those in the results."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import pandas as pd

from hodgerank.contests.reading import POOL
from hodgerank.contests.sport import RACING, Sport
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables.header import column_key

log = logging.getLogger(__name__)

MOST_LISTED = 50
_NUMBER = re.compile(r"0*(\d+)|\(0*(\d+)\)")


def split_names(names: Iterable[str], pools: Collection[str] = ()) -> dict[str, tuple[str, str]]:
    """Fold each name, and split it into a stem and any suffix in brackets: a horse's country, or a jockey's claim.

    A suffix has up to three letters or digits, or is one of the `pools`.

    >>> list(split_names(["O'Hara Óg (IRE)", "J. Doyle(3)", "07", "(7)", "-1.5"]).values())
    [('oharaog', 'ire'), ('jdoyle', '3'), ('7', ''), ('7', ''), ('-1.5', '')]
    """
    names, parts = list(names), {}
    suffixes = [r"\w{1,3}", *map(re.escape, fold_names(list(pools), loosely=True))]
    suffixed = re.compile(rf"(.+)\(({'|'.join(suffixes)})\)")
    for name, folded in zip(names, fold_names(names, loosely=True), strict=True):
        if number := _NUMBER.fullmatch(folded):
            parts[name] = number[1] or number[2], ""
        else:
            parts[name] = (
                (match[1], match[2]) if (match := suffixed.fullmatch(folded)) else (folded, "")
            )
    return parts


def namesakes(
    names: Iterable[str], known: Mapping[str, tuple[str, str]], pools: Collection[str] = ()
) -> dict[str, list[str]]:
    """Map each name to those of the same stem in `known`, which is a result of `split_names`."""
    by_stem = defaultdict(list)
    for name in sorted(known):
        by_stem[known[name][0]].append(name)
    return {name: by_stem[stem] for name, (stem, _) in split_names(names, pools).items()}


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
    names = [
        name.removesuffix(f" ({pool})") for name, pool in zip(runs["horse"], pools, strict=True)
    ]
    return zip(names, fold_names(names, loosely=True), pools, strict=True)


def spelled_as_in(
    recent: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str], sport: Sport = RACING
) -> pd.DataFrame:
    """Respell the card's `columns`, and the names in them, as the `recent` runs spell them."""
    own = {column_key(name): name for name in card.columns}
    pools = set(card[POOL].dropna()) if POOL in card else set()
    if POOL in recent:
        pairs = recent[["horse", POOL]].drop_duplicates().to_numpy()
        pools |= {pool for name, pool in pairs if name.endswith(f" ({pool})")}
    for column in columns:
        if column_key(column) not in own:
            raise InputError(
                f"the card has no column `{column}`, which the model needs: add it, empty where unknown"
            )
        card = card.rename(columns={own[column_key(column)]: column})
        is_text = recent[column].dtype == "category" and card[column].dtype == "category"
        known = recent[column].rename(sport.column(column))
        if is_text and (spelling := respellings(known, card[column].cat.categories, pools)):
            changes = listed([f"{given} as {meant}" for given, meant in spelling.items()])
            log.warning("Read as in the results, in `%s`: %s.", known.name, changes)
            card[column] = card[column].astype(object).replace(spelling).astype("category")
    return card


def respellings(recent: pd.Series, given: pd.Index, pools: Collection[str]) -> dict[str, str]:
    """Map each given name to its spelling in the results. A name that occurs anywhere in them is left alone.

    A suffix is ignored if the other file never writes it, unless it names one of the `pools`.
    """
    if not (new := given.difference(recent.cat.categories).tolist()):
        return {}
    known, listed_names, meant = (
        split_names(recent.dropna().unique(), pools),
        split_names(given, pools),
        {},
    )
    in_results = {suffix for _, suffix in known.values()} | set(
        fold_names(list(pools), loosely=True)
    )
    on_card = {suffix for _, suffix in listed_names.values()}
    for name, others in namesakes(new, known, pools).items():
        suffixes, own = {other: known[other][1] for other in others}, listed_names[name][1]
        if own in suffixes.values():
            meant[name] = [other for other in others if suffixes[other] == own]
        elif own:
            meant[name] = [
                other for other in others if not suffixes[other] and own not in in_results
            ]
        else:
            meant[name] = [other for other in others if suffixes[other] not in on_card]
    if unclear := [
        f"{name} may be {' or '.join(names)}" for name, names in meant.items() if len(names) > 1
    ]:
        raise InputError(
            f"in the card's `{recent.name}`, {listed(unclear)}: write each in full, as the results do"
        )
    return {name: names[0] for name, names in meant.items() if names}


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(list(names)[:MOST_LISTED]) + more
