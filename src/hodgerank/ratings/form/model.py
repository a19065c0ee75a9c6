"""The first stage: from the features of `form`, a forecast without the race's odds, and a correction to those odds."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hodgerank.market.edge import Edge, fit_edge
from hodgerank.market.features import market_feature
from hodgerank.market.logit import maximise
from hodgerank.market.names import CLOSING, IS_DRAW
from hodgerank.market.races import Races, offered_odds
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.factors import level_names, named_columns, numbers
from hodgerank.ratings.form.causes import by_cause
from hodgerank.ratings.form.network import Network, fit_network
from hodgerank.ratings.form.parameters import FEATURE, OF_DRAW, OF_MATCH, FormParameters

# Features whose mean over the field says what kind of race it is, and whose spread says how open it is.
CONTEXT = (
    *("field", "distance", "weight", "margin_long", "market_long", "newcomer"),
    *("runs", "evidence_long", "evidence_short", "rest", "last_won", "often_won"),
    *("market_short", "margin_short", "weight_long", "long_rest", "second_run"),
    *("last_margin_flow", "last_market_flow", "recent_margin_flow", "recent_market_flow"),
)
FACTOR_CONTEXT = (".value", ".missing", ".market_long")
FEW_LEVELS = 8  # a column with no more than these also enters as an indicator for each
NEAR_MISS = 1.5  # lengths: a runner beaten by this much gets 1/e of the winner's credit
LEAST_RIDGE, RESULT_RIDGE = (
    30.0,
    600.0,
)  # of the fit for matches, which is linear; results are noisier than odds
FLAT = 1e-9
FLAT_MEAN = 1e-3  # as a share of the deviation within races
FURTHEST = 6.0  # standard deviations


class FormModel(BaseModel):
    """Stored by `model_dump_json` and read by `model_validate_json`."""

    levels: dict[str, list[str]]
    scales: dict[str, tuple[float, float]]  # the mean and standard deviation of each input in use
    linear: list[float]
    inner: list[list[float]]
    bias: list[float]
    outer: list[float]
    edge: list[float]
    market_weight: float

    def strengths(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Forecast whole races from their features.

        Returns:
            Each runner's log chance without the race's odds, and what to add to its log chance by the odds alone
            (NaN in a race that lacks them). Both are up to a constant for the race.
        """
        x = self._standardised(rows)
        return self._network().strength(x), x @ self.edge + self.market_weight * _market(
            rows, Races.of(rows)
        )

    def parts(self, rows: pd.DataFrame, beside_odds: bool) -> pd.DataFrame:
        """Split one of the `strengths`, less that of the race's average runner, into a column for each cause."""
        races = Races.of(rows)

        def by_input(features: pd.DataFrame) -> pd.DataFrame:
            apart = races.centred(x := self._standardised(features))
            slopes = self.edge if beside_odds else self._network().mean_slopes(x - apart, x)
            return pd.DataFrame(apart * slopes, rows.index, list(self.scales))

        table = by_cause(by_input, rows)
        return (
            table.assign(odds=self.market_weight * _market(rows, races)) if beside_odds else table
        )

    def _network(self) -> Network:
        inner = np.reshape(self.inner, (len(self.linear), len(self.bias)))
        return Network(np.array(self.linear), inner, np.array(self.bias), np.array(self.outer))

    def _standardised(self, rows: pd.DataFrame) -> np.ndarray:
        inputs = dict(_inputs(rows, self.levels))
        if missing := [name for name in self.scales if name not in inputs]:
            raise ValueError(f"the model was fitted with `{missing[0]}`, which these rows lack")
        return _standardised(inputs, self.scales, len(rows), np.float64)


def fit_form(rows: pd.DataFrame, parameters: FormParameters) -> FormModel:
    """Fit on whole races that have a winner, in the order run, with the columns of the runs and of `rate_form`."""
    seen = {
        name: sorted(set(level_names(rows[name].dropna().unique())))
        for name in named_columns(rows, parameters.factors)
    }
    levels = {name: values for name, values in seen.items() if len(values) <= FEW_LEVELS}
    inputs = dict(_inputs(rows, levels))
    moments = {
        name: (values.mean(dtype=float), values.std(dtype=float)) for name, values in _known(inputs)
    }
    # Where every race has the same levels, as with draws, their scores' mean is only the solver's error.
    least = {f"mean {name}": FLAT_MEAN * deviation for name, (_, deviation) in moments.items()}
    scales = {
        name: moment
        for name, moment in moments.items()
        if moment[1] > max(FLAT, least.get(name, 0))
    }
    x, races = _standardised(inputs, scales, len(rows), np.float32), Races.of(rows)
    target = training_target(rows, races, parameters.market_share)
    if _of_matches(rows):
        noise = (1 - parameters.market_share * rows["odds"].notna().mean()) ** 2
        linear = maximise(x.astype(float), target, races, ridge=LEAST_RIDGE + RESULT_RIDGE * noise)[
            0
        ]
        network = Network(linear, np.empty((len(linear), 0)), np.empty(0), np.empty(0))
    else:
        network = fit_network(x, target, races)

    market, edge = _market(rows, races), Edge(np.zeros(len(scales)), 0.0)
    if (priced := ~np.isnan(market)).any():
        won, credit = rows["won"].to_numpy()[priced], training_target(rows, races, 0)[priced]
        edge = fit_edge(
            x[priced], market[priced], won, credit, Races.of_sizes(races.size[priced[races.start]])
        )
    parts = {name: part.tolist() for name, part in network._asdict().items()}
    return FormModel(
        levels=levels,
        scales=scales,
        edge=edge.weights.tolist(),
        market_weight=edge.market_weight,
        **parts,
    )


def training_target(rows: pd.DataFrame, races: Races, market_share: float) -> np.ndarray:
    """Return the chances that the fit aims at. Who won is noisy, so near misses and the race's odds count too."""
    beaten = np.nan_to_num(rows["beaten_lengths"].to_numpy(float), nan=np.inf)
    if _of_matches(rows):
        beaten[:] = np.inf
    elif np.isinf(beaten).all() and ((place := numbers(rows["position"])) > 2).any():
        beaten = np.nan_to_num(place - 1, nan=np.inf)
    credit = np.where(rows["won"] > 0, 1, np.exp(-beaten / NEAR_MISS))
    result = credit / races.spread(races.sum(credit))
    market = np.exp(_market(rows, races))
    if _of_matches(rows) and CLOSING in rows:
        at_close = np.exp(market_feature(rows[CLOSING].to_numpy(), races))
        market = np.where(np.isnan(at_close), market, at_close)
    return np.where(np.isnan(market), result, market_share * market + (1 - market_share) * result)


def _of_matches(rows: pd.DataFrame) -> bool:
    return bool(rows.columns.str.startswith(FEATURE + OF_MATCH).any())


def _market(rows: pd.DataFrame, races: Races) -> np.ndarray:
    return market_feature(offered_odds(rows, races), races)


def _inputs(
    rows: pd.DataFrame, levels: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each feature less its race's mean, with 0 where it is missing, and the inputs that describe the race."""
    races, matches = Races.of(rows), _of_matches(rows)
    # In a linear fit, what describes a whole match can bear only on the draw.
    described = (
        rows[IS_DRAW].to_numpy(np.float32)
        if IS_DRAW in rows
        else np.full(len(rows), not matches, np.float32)
    )
    if matches:
        yield IS_DRAW, described
    for column in rows.columns[rows.columns.str.startswith(FEATURE)]:
        name = column.removeprefix(FEATURE)
        centred, mean = _centred(np.array(rows[column], np.float32), races.start, races.size)
        yield name, described * races.spread(mean) if name.startswith(OF_DRAW) else centred
        if not matches and (name in CONTEXT or name.endswith(FACTOR_CONTEXT)):
            yield f"mean {name}", races.spread(mean)
            yield (
                f"spread {name}",
                races.spread(np.sqrt(races.sum(centred.astype(float) ** 2) / races.size)),
            )
    for column, known in levels.items():
        codes, values = pd.factorize(rows[column])
        level = np.append(pd.Index(known, dtype=str).get_indexer(level_names(values)), -1)[codes]
        for code, value in enumerate(known):
            yield f"{column}={value}", (level == code) * described


@compiled
def _centred(
    values: np.ndarray, start: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centred, means = np.zeros_like(values), np.empty(len(start))
    for race in range(len(start)):
        total, given = 0.0, 0
        for run in range(start[race], start[race] + size[race]):
            if not np.isnan(values[run]):
                total, given = total + values[run], given + 1
        means[race] = total / given if given else np.nan
        for run in range(start[race], start[race] + size[race]):
            if not np.isnan(values[run]):
                centred[run] = values[run] - means[race]
    return centred, means


def _known(inputs: Mapping[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    known = ((name, values[~np.isnan(values)]) for name, values in inputs.items() if values.any())
    return ((name, values) for name, values in known if len(values))


def _standardised(
    inputs: dict[str, np.ndarray],
    scales: Mapping[str, tuple[float, float]],
    runners: int,
    dtype: type,
) -> np.ndarray:
    """Move the `inputs` into an array of runners by inputs, standardised. A missing value counts as average."""
    x: np.ndarray = np.empty((len(scales), runners), dtype)
    for row, (name, (mean, deviation)) in zip(x, scales.items(), strict=True):
        np.clip((inputs.pop(name) - float(mean)) / float(deviation), -FURTHEST, FURTHEST, out=row)
        row[np.isnan(row)] = 0
    return np.ascontiguousarray(x.T)
