"""The first stage: a forecast from the features of `form`, without the odds of the race itself."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hodgerank.market.features import centred_rating, market_feature
from hodgerank.market.races import Races, offered_odds
from hodgerank.ratings.factors import named_columns
from hodgerank.ratings.form.network import Network, fit_network
from hodgerank.ratings.form.parameters import FEATURE, FormParameters

# Features whose mean over the field says what kind of race it is.
CONTEXT = (
    *("field", "distance", "weight", "margin_long", "market_long", "newcomer"),
    *("runs", "evidence_long", "evidence_short", "rest", "last_won", "often_won"),
)
FEW_LEVELS = 8  # a column with no more than these also enters as an indicator for each
NEAR_MISS = 0.7  # lengths: a runner beaten by this much gets 1/e of the winner's credit
FLAT = 1e-9
FURTHEST = 6.0  # standard deviations


class FormModel(BaseModel):
    """Stored by `model_dump_json` and read by `model_validate_json`."""

    levels: dict[str, list[str]]
    scales: dict[str, tuple[float, float]]  # the mean and standard deviation of each input in use
    linear: list[float]
    inner: list[list[float]]
    bias: list[float]
    outer: list[float]

    def strength(self, rows: pd.DataFrame) -> np.ndarray:
        """Return each runner's log chance, up to a constant for its race. `rows` holds whole races' features."""
        inner = np.reshape(self.inner, (len(self.linear), len(self.bias)))
        network = Network(np.array(self.linear), inner, np.array(self.bias), np.array(self.outer))
        return network.strength(_standardised(rows, self.levels, self.scales, np.float64))


def fit_form(rows: pd.DataFrame, parameters: FormParameters) -> FormModel:
    """Fit the forecast on whole races that have a winner, with the columns of the runs and of `rate_form`."""
    seen = {name: sorted(map(str, rows[name].dropna().unique())) for name in named_columns(rows, parameters.factors)}
    levels = {name: values for name, values in seen.items() if len(values) <= FEW_LEVELS}
    known = ((name, values[~np.isnan(values)]) for name, values in _inputs(rows, levels))
    scales = {name: (values.mean(), values.std()) for name, values in known if len(values) and values.std() > FLAT}
    races = Races.of(rows)
    x = _standardised(rows, levels, scales, np.float32)
    network = fit_network(x, training_target(rows, races, parameters.market_share), races)
    return FormModel(levels=levels, scales=scales, **{name: part.tolist() for name, part in network._asdict().items()})


def training_target(rows: pd.DataFrame, races: Races, market_share: float) -> np.ndarray:
    """Return the chances that the fit aims at. Who won is noisy, so near misses and the race's odds count too."""
    beaten = np.nan_to_num(rows["beaten_lengths"].to_numpy(float), nan=np.inf)
    credit = np.where(rows["won"] > 0, 1, np.exp(-beaten / NEAR_MISS))
    result = credit / races.spread(races.sum(credit))
    market = np.exp(market_feature(offered_odds(rows, races), races))
    return np.where(np.isnan(market), result, market_share * market + (1 - market_share) * result)


def _inputs(rows: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, np.ndarray]]:
    races = Races.of(rows)
    for column in rows.columns[rows.columns.str.startswith(FEATURE)]:
        name, values = column.removeprefix(FEATURE), rows[column].to_numpy(float)
        yield name, centred_rating(values, races)
        if name in CONTEXT or name.endswith(".value"):
            given = races.sum(~np.isnan(values))
            yield f"mean {name}", races.spread(races.sum(np.nan_to_num(values)) / np.where(given, given, np.nan))
    for column, known in levels.items():
        level = pd.Index(known, dtype=str).get_indexer(rows[column].astype(str))
        for code, value in enumerate(known):
            yield f"{column}={value}", (level == code).astype(float)


def _standardised(
    rows: pd.DataFrame, levels: Mapping[str, Sequence[str]], scales: Mapping[str, tuple[float, float]], dtype: type
) -> np.ndarray:
    """Return the standardised inputs, as an array of runners by inputs. A missing value counts as average."""
    x: np.ndarray = np.empty((len(scales), len(rows)), dtype)
    place = {name: at for at, name in enumerate(scales)}
    for name, values in _inputs(rows, levels):
        if name in scales:
            mean, deviation = scales[name]
            x[place.pop(name)] = np.nan_to_num(np.clip((values - mean) / deviation, -FURTHEST, FURTHEST))
    if place:
        raise ValueError(f"the model was fitted with `{next(iter(place))}`, which these rows lack")
    return x.T
