"""Compare the forecasts of two studies, contest by contest."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from hodgerank.contests.markets.interface import returned_shares
from hodgerank.contests.names import table_name
from hodgerank.contests.sport import RACING, SPORTS, Sport
from hodgerank.errors import InputError
from hodgerank.market.gains import book_logliks, compare_models, r2_of
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.tables import read_table

StudySource = Mapping[str, pd.DataFrame] | str | PathLike[str]
OUTCOME = ["date", "contest_id", "competitor", "won"]
LEAST_CHANCE = 1e-12  # the files have 12 decimals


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
        model: A model of both studies, or a pair with a model of each. By default, every model that
            both have.
        seed: Seeds the bootstrap over race days.

    Returns:
        A row for each pair of models: `model_a`, `model_b`, the number of `races` (or `matches`),
        `r2_a`, `r2_b`, and `delta_r2`, which is `r2_a - r2_b`, with its paired 95% interval.

    Raises:
        InputError: If the studies share no race, or one lacks the model.
    """
    chances_a, sport = _forecasts(study_a)
    chances_b, _ = _forecasts(study_b)
    pairs = _model_pairs(list(chances_a), list(chances_b), model)

    unmatched = chances_a.index.symmetric_difference(chances_b.index)
    contest_ids = chances_a.index.get_level_values("contest_id")
    shared = chances_a[~contest_ids.isin(unmatched.get_level_values("contest_id"))].sort_index()
    if shared.empty:
        template = (
            "the two holdouts share no {contest} with the same date, id, {entrants} and winner"
        )
        raise InputError(sport.say(template))

    chances = shared.add_prefix("a ").join(chances_b.add_prefix("b "))
    outcomes = shared.index.to_frame().rename(columns={"contest_id": "book"})
    logliks = book_logliks(outcomes, chances.clip(lower=LEAST_CHANCE))
    sides = [(f"a {one}", f"b {other}") for one, other in pairs]
    gains = compare_models(sides, logliks, BootstrapParameters(seed=seed, bootstrap=2000))
    r2 = r2_of(logliks)

    table = pd.DataFrame(pairs, columns=["model_a", "model_b"])
    table[table_name("contests", sport)] = len(logliks)
    table["r2_a"] = r2[gains["model"]].to_numpy()
    table["r2_b"] = r2[gains["baseline"]].to_numpy()
    return table.join(gains.drop(columns=["model", "baseline", "delta_loglik", "winner_lift"]))


def _model_pairs(
    models_a: list[str], models_b: list[str], model: str | tuple[str, str] | None
) -> list[tuple[str, str]]:
    if model is None:
        pairs = [(name, name) for name in models_a if name in models_b]
    elif isinstance(model, str):
        pairs = [(model, model)]
    else:
        pairs = [model]
    are_known = all(one in models_a and other in models_b for one, other in pairs)
    if not pairs or not are_known:
        raise InputError(
            f"`model` must name a model of each study: one has {', '.join(models_a)}, "
            f"the other {', '.join(models_b)}"
        )
    return pairs


def _forecasts(study: StudySource) -> tuple[pd.DataFrame, Sport]:
    """Return a study's chances, by outcome of the holdout and by model, and its sport's words."""
    table = _predictions(study)
    speakers = [sport for sport in SPORTS.values() if sport.competitor_column in table]
    sport = speakers[0] if speakers else RACING
    table = table.rename(columns={table_name(name, sport): name for name in OUTCOME})
    if not set(OUTCOME) <= set(table.columns):
        raise InputError("a study's predictions lack their dates and results: run that study again")

    table = table[returned_shares(table) < 1]  # a void contest has no score

    # The caller may have read the table with other types.
    table = table.astype({"date": "datetime64[s]", "contest_id": str, "competitor": str})
    chances = table.pivot(index=OUTCOME, columns="model", values="probability")
    return chances[table["model"].unique()], sport


def _predictions(study: StudySource) -> pd.DataFrame:
    if isinstance(study, Mapping):
        return study["predictions"]
    path = Path(study, "predictions.csv")
    if not path.is_file():
        raise InputError(
            f"{study} is not the `outdir` of a finished study: it has no predictions.csv"
        )
    return read_table(path)
