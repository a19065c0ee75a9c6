"""Matching the names on a card with those in the results, and saying which are new."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

log = logging.getLogger(__name__)

MOST_LISTED = 50


def plain(name: str) -> str:
    return re.sub(r"\s", "", name.casefold()).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def without_country(name: str) -> str:
    return re.sub(r"\([a-z]{2,3}\)$", "", plain(name))


def lookalikes(names: Iterable[str], known: Iterable[str], likeness: Callable[[str], str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for name in known:
        alike[likeness(name)].append(name)
    return {name: alike[likeness(name)] for name in names}


def spelled_as_in(runs: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The card, in the results' spelling of any name that differs from just one of theirs in case or spacing."""
    card = card.copy()
    for column in columns:
        if runs[column].dtype != "category" or card[column].dtype != "category":
            continue
        known = runs[column].cat.categories
        if new := card[column].cat.categories.difference(known).tolist():
            same = {name: like[0] for name, like in lookalikes(new, known.tolist(), plain).items() if len(like) == 1}
            if same:
                log.info(
                    "Read as in the results, in `%s`: %s.", column, listed([f"{a} as {b}" for a, b in same.items()])
                )
                card[column] = card[column].astype(object).replace(same).astype("category")
    return card


def name_unknown_horses(unknown: list[str], runners: int, runs: pd.DataFrame) -> None:
    if not unknown:
        log.info("Every horse on the card has a run to be rated on.")
        return
    alike = lookalikes(unknown, runs["horse"].cat.categories.tolist(), without_country)
    others = {name: [other for other in alike[name] if other != name] for name in unknown}
    shown = [f"{name} (the results have {' and '.join(like)})" if like else name for name, like in others.items()]
    log.warning("Unknown horses, with no run to be rated on (%d of %d): %s.", len(unknown), runners, listed(shown))


def name_new_levels(runs: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str]) -> None:
    for column in columns:
        if runs[column].dtype == "category" and (new := set(card[column].dropna()) - {"", *runs[column].unique()}):
            log.warning(
                "In no earlier result, so taken as average, in `%s`: %s.", column, listed(sorted(map(str, new)))
            )


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more
