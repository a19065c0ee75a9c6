"""The runs as arrays, in an order that says nothing of the results."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.form.factors import factor_columns, levels
from hodgerank.form.parameters import FormParameters
from hodgerank.market.races import Races

FLOWS = ("margin", "place", "market", "weight")


class Record(NamedTuple):
    runs: pd.DataFrame  # by date, race and the horse's name
    races: Races
    day: np.ndarray  # of each race, in days since 1970
    terms: tuple[str, ...]  # the horse, then the factors
    level: np.ndarray  # runs by terms; -1 where missing
    flow: np.ndarray  # runs by `FLOWS`, centred in each race
    known: np.ndarray  # races by `FLOWS`: whether the race has that flow


def make_record(runs: pd.DataFrame, parameters: FormParameters) -> Record:
    horse, names = pd.factorize(runs["horse"])
    by_name = np.argsort(np.argsort(np.asarray(names, str)))[horse]
    runs = runs.iloc[np.lexsort((by_name, pd.factorize(runs["race_id"])[0], runs["date"].to_numpy()))]
    day = runs["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    start = np.flatnonzero(np.diff(day, prepend=day[0] - 1) | np.diff(pd.factorize(runs["race_id"])[0], prepend=-1))
    races = Races(start, np.diff(start, append=len(runs)))
    terms = {"horse": ["horse"]} | factor_columns(runs, parameters.factors)
    level = np.column_stack([levels(runs, columns) for columns in terms.values()])
    flow = _flows(runs, races, parameters)
    mean = races.sum(flow) / races.size[:, None]
    known = np.isfinite(mean) & (races.sum(runs["won"].to_numpy(float)) > 0)[:, None]
    flow = np.where(races.spread(known), flow - races.spread(mean), 0)
    return Record(runs, races, day[start], tuple(terms), level, flow, known)


def places(runs: pd.DataFrame) -> np.ndarray:
    codes, values = pd.factorize(runs["position"])
    return np.append(pd.to_numeric(np.asarray(values, object), errors="coerce"), np.nan)[codes]


def _flows(runs: pd.DataFrame, races: Races, parameters: FormParameters) -> np.ndarray:
    margin = np.log1p(runs["beaten_lengths"].to_numpy(float) / parameters.margin_scale)
    margin = np.where(np.isnan(margin), races.spread(np.fmax.reduceat(margin, races.start)), margin)
    place = np.fmin(places(runs), races.spread(races.size))
    return np.column_stack(
        [-margin, -np.log(place), -np.log(runs["odds"].to_numpy(float)), runs["weight_lb"].to_numpy(float) / 10]
    )
