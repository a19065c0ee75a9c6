"""What `hodgerank rank` says beside its table."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hodgerank.cli._pairs import ratio
from hodgerank.words import counted

if TYPE_CHECKING:
    import pandas as pd

POOR_FIT = 0.05  # a p-value
CENTRES = {
    "mean": "the mean",
    "opponents": "each item's opponents",
    "both": "the mean and each item's opponents",
}


def notes(table: "pd.DataFrame", attrs: dict[str, Any]) -> Iterator[str]:
    """Yield the sentences for one ranking, given its rows and attributes."""
    items = counted(len(table), "item")
    if attrs["model"] == "plain":
        yield f"{items}; cyclicity {ratio(attrs['cyclicity'])} (0 if the scores fit every margin)"
    elif not attrs["cyclicity"] > 0 and table["score_low"].isna().all():
        yield f"{items}. The scores fit every margin exactly, so there is no noise for intervals."
    else:
        yield f"{items}; {attrs['model']} model with {_prior(attrs)}."
        yield from _on_model(attrs)
        yield from _on_fit(attrs)
    components = table["component"].nunique()
    if components > 1:
        yield (
            f"They form {components:,} separate components. Scores and ranks compare only within "
            "one."
        )
    unrated = table["score"].isna().sum()
    if unrated:
        yield f"Items with no score, as none of their rows counts: {unrated:,}."


def _prior(attrs: dict[str, Any]) -> str:
    if not attrs["prior"]:
        return "no prior"
    return f"a prior of {attrs['prior']:g} towards {CENTRES[attrs['shrink_to']]}"


def _on_model(attrs: dict[str, Any]) -> Iterator[str]:
    if attrs["favours_regulars"]:
        yield "Items that take part often are clearly stronger, so less is expected of the rare."
    if attrs["spans_both"]:
        yield (
            "The intervals allow for opponents being alike, and for not. To narrow them, give "
            "--shrink-to mean if only these results chose the pairs, or both if they had no say."
        )
    if attrs["uneven_noise"]:
        yield "Margins are noisier in mismatches, which were given less weight."
    for name, effect in attrs["effects"].items():
        interval = f"{effect['low']:.4g} to {effect['high']:.4g}"
        yield f"Effect of {name}: {effect['estimate']:.4g} ({interval})."


def _on_fit(attrs: dict[str, Any]) -> Iterator[str]:
    p = attrs["cycles_p"]
    shown = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if math.isnan(p):
        yield "These results allow no test of fit."
    elif p > POOR_FIT:
        yield f"No sign that one score for each item fits poorly ({shown})."
    elif attrs["cycle"]:
        yield f"One score for each item fits poorly ({shown})."
    else:
        yield (
            f"One score for each item fits poorly ({shown}), but no clear majorities form a cycle."
        )
    if attrs["cycle"]:
        circle = " > ".join(map(str, [*attrs["cycle"], attrs["cycle"][0]]))
        yield f"Clear majorities go round in a cycle: {circle}."
