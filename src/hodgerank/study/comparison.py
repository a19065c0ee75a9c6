"""Compare the forecasts of two studies, race by race."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from hodgerank.contests.sport import RACING, SPORTS, Sport
from hodgerank.errors import InputError
from hodgerank.market.gains import compare_models, r2_of, race_logliks
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.in_memory import read_output

StudySource = Mapping[str, pd.DataFrame] | str | PathLike[str]
RUN = ["date", "race_id", "horse", "won"]


def compare(
    study_a: StudySource,
    study_b: StudySource,
    model: str | tuple[str, str] | None = None,
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """Say how much better one study forecast than another, on the holdout races that they share.

    A race is shared if both have it on the same date, with the same id, runners and winner.

    Args:
        study_a: The result of `run_study`, or a study's `outdir`.
        study_b: The baseline, given likewise.
        model: A model of both studies, or a pair with a model of each. By default, every model that both have.
        seed: Seeds the bootstrap over race days.

    Returns:
        A row for each pair of models: `model_a`, `model_b`, the number of `races` (or `matches`), `r2_a`, `r2_b`, and
        `delta_r2`, which is `r2_a - r2_b`, with its paired 95% interval.

    Raises:
        InputError: If the studies share no race, or one lacks the model.
    """
    (a, sport), (b, _) = forecasts(study_a), forecasts(study_b)
    if model is None:
        pairs = [(name, name) for name in a if name in b]
    else:
        pairs = [(model, model) if isinstance(model, str) else model]
    if not pairs or any(first not in a or second not in b for first, second in pairs):
        raise InputError(
            f"`model` must name a model of each study: one has {', '.join(a)}, the other {', '.join(b)}"
        )
    unmatched = a.index.symmetric_difference(b.index).get_level_values("race_id")
    a = a[~a.index.get_level_values("race_id").isin(unmatched)].sort_index()
    if a.empty:
        raise InputError(
            sport.say("the two holdouts share no race with the same date, id, runners and winner")
        )

    chances = (
        a.add_prefix("a ").join(b.add_prefix("b ")).clip(lower=1e-12)
    )  # the files have 12 decimals
    logliks, sides = (
        race_logliks(a.index.to_frame(), chances),
        [(f"a {one}", f"b {other}") for one, other in pairs],
    )
    gains, r2 = (
        compare_models(sides, logliks, BootstrapParameters(seed=seed, bootstrap=2000)),
        r2_of(logliks),
    )
    table = pd.DataFrame(pairs, columns=["model_a", "model_b"]).assign(races=len(logliks))
    table[["r2_a", "r2_b"]] = [(r2[one], r2[other]) for one, other in sides]
    return table.join(gains.drop(columns=["model", "baseline"])).rename(columns=sport.column)


def forecasts(study: StudySource) -> tuple[pd.DataFrame, Sport]:
    """Return a study's chances, with a row for each run of the holdout and a column for each model, and its sport."""
    if isinstance(study, Mapping):
        table = study["predictions"]
    elif (path := Path(study, "predictions.csv")).is_file():
        table = read_output(path)
    else:
        raise InputError(
            f"{study} is not the `outdir` of a finished study: it has no predictions.csv"
        )
    sport = next((sport for sport in SPORTS if sport.competitor_column in table), RACING)
    table = table.rename(columns={sport.column(name): name for name in RUN})
    if not {*RUN} <= {*table}:
        raise InputError("a study's predictions lack their dates and results: run that study again")
    table = table.astype(
        {"date": "datetime64[s]", "race_id": str, "horse": str}
    )  # however the caller read it
    return table.pivot(index=RUN, columns="model", values="probability")[
        table["model"].unique()
    ], sport
