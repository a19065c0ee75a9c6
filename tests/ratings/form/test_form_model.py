import numpy as np
import pandas as pd
import pytest
from form_cases import FIELD, PARAMETERS, as_card, as_history, history, rate

from hodgerank.contests.groups import Groups
from hodgerank.market.logit import log_softmax
from hodgerank.ratings.forecaster import RatedOutcomes
from hodgerank.ratings.form import FormForecaster
from hodgerank.ratings.form.fit.descent import Examples, fit_network, gradient
from hodgerank.ratings.form.fit.model import books_of
from hodgerank.ratings.form.fit.network import Network
from hodgerank.ratings.form.parameters import ForecastParameters, FormParameters

FORECASTER = FormForecaster(ForecastParameters(factors=PARAMETERS.factors))


def rated_outcomes(runs, rated):
    """The outcomes of some runs, with their rows of `rated`."""
    chosen = as_history(runs)
    own = rated.loc[runs.index].set_axis(chosen.entries.index)
    return RatedOutcomes(chosen, chosen.market("win"), own)


def split(runs, parameters=PARAMETERS):
    rated = rate(runs, parameters=parameters)
    is_later = runs["date"] >= runs["date"].quantile(0.6)
    return rated_outcomes(runs[~is_later], rated), rated_outcomes(runs[is_later], rated)


def log_chances(strength, data):
    return log_softmax(strength, Groups.of(data.outcomes["book"]))


def r2(strength, data):
    won = data.outcomes["won"]
    return 1 + log_chances(strength, data) @ won / (np.log(FIELD) * won.sum())


def strengths(train, later, forecaster=FORECASTER):
    return forecaster.forecast(forecaster.fit(train), later).alone


@pytest.fixture(scope="module")
def fitted():
    train, later = split(history(races_a_day=15))
    return FORECASTER.fit(train), train, later


def test_it_forecasts_later_races_nearly_as_well_as_a_market_that_knows_the_abilities(fitted):
    model, _, later = fitted
    by_form = r2(FORECASTER.forecast(model, later).alone, later)
    by_odds = r2(-np.log(later.outcomes["odds"].to_numpy()), later)
    assert by_form > 0.7 * by_odds > 0.1


def test_a_forecast_reads_no_result_no_odds_and_no_other_race(fitted):
    model, _, later = fitted
    last_race = history(races_a_day=15).tail(FIELD)
    rated = later.rated.tail(FIELD).set_axis(last_race.index)
    card = as_card(last_race).iloc[::-1].assign(form_figures="1")
    found = FORECASTER.forecast(model, rated_outcomes(card, rated)).alone
    expected = FORECASTER.forecast(model, later).alone[-FIELD:]
    np.testing.assert_allclose(found[::-1], expected, rtol=0, atol=1e-12)


def test_a_solvers_last_digits_do_not_grow_in_the_fit(fitted):
    model, train, later = fitted
    scores = train.rated.filter(regex="_long|_short")
    noise = np.random.default_rng(0).normal(1, 1e-6, scores.shape)
    nudged = train._replace(rated=train.rated.assign(**scores * noise))
    expected = FORECASTER.forecast(model, later).alone
    np.testing.assert_allclose(strengths(nudged, later), expected, rtol=0, atol=1e-4)


def test_rows_in_finishing_order_teach_nothing_when_results_are_random():
    runs = history(races_a_day=15).assign(odds=np.nan)
    shuffled = runs.groupby("race_id", sort=False).sample(frac=1, random_state=0)
    runs[["horse", "jockey"]] = shuffled[["horse", "jockey"]].to_numpy()
    train, later = split(runs)
    assert r2(strengths(train, later), later) < 0.005


@pytest.mark.parametrize(
    "missing", [["odds"], ["beaten_lengths"], ["weight_lb", "distance_m", "jockey", "course"]]
)
def test_it_learns_without_some_columns(missing):
    runs = history(days=25, races_a_day=15)
    runs[missing] = np.nan
    train, later = split(runs)
    assert r2(strengths(train, later), later) > 0.02


@pytest.mark.parametrize("factors", [(), ("jockey", "twin", "horse", "constant", "race_id")])
@pytest.mark.parametrize("days", [2, 6])
def test_a_few_races_and_useless_factors_give_modest_forecasts(factors, days):
    runs = history(days, races_a_day=1, horses=12)
    runs = runs.assign(twin=runs["jockey"], constant="inf")
    train, later = split(runs, FormParameters(factors=factors))
    forecaster = FormForecaster(ForecastParameters(factors=factors))
    chances = np.exp(log_chances(strengths(train, later, forecaster), later))
    assert 0.01 < chances.min() <= chances.max() < 0.6


@pytest.mark.parametrize("second_odds", [[2, np.nan], [1.01, 1.5]])
def test_the_target_mixes_the_result_with_the_odds_where_there_are_possible_ones(second_odds):
    runs = pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-01"),
            "race_id": list("aaabb"),
            "horse": list("vwxyz"),
            "position": ["1", "2", "PU", "1", "1"],
            "won": [1, 0, 0, 0.5, 0.5],
            "beaten_lengths": [0, 1.5 * np.log(3), np.nan, 0, 0],
            "odds": [4, 4, 2, *second_odds],
        }
    )
    books = books_of(rated_outcomes(runs, runs[[]]))
    np.testing.assert_allclose(books.target(market_share=0.5), [0.5, 0.25, 0.25, 0.5, 0.5])


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    books = Groups.of_sizes(np.array([3, 4]))
    own = rng.normal(size=(7, 2))
    shared = rng.normal(size=(2, 2))
    x = np.hstack([own, books.spread(shared)])
    target = np.exp(log_softmax(rng.normal(size=7), books))
    shapes = [4, (4, 3), 3, 3]
    network = Network(*(rng.normal(size=shape) for shape in shapes))
    step = Network(*(rng.normal(size=shape) for shape in shapes))

    def loss(size):
        moved = Network(*(part + size * change for part, change in zip(network, step, strict=True)))
        return -target @ log_softmax(moved.strength(x), books) / 2

    slope = sum(map(np.vdot, gradient(network, Examples(own, shared, target, books)), step))
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6)


def test_the_fit_finds_how_the_kind_of_contest_changes_what_a_feature_is_worth():
    rng = np.random.default_rng(0)
    books = Groups.of_sizes(np.full(1000, 4))
    x = np.column_stack([books.spread(rng.normal(size=1000)), rng.normal(size=4000)])
    truth = books.centred(x[:, 0] * x[:, 1])
    network = fit_network(x, np.exp(log_softmax(truth, books)), books)
    assert np.corrcoef(books.centred(network.strength(x)), truth)[0, 1] > 0.9


def test_the_fit_finds_an_interaction_that_no_linear_logit_could():
    x = np.random.default_rng(0).normal(size=(4000, 2))
    books = Groups.of_sizes(np.full(1000, 4))
    truth = x[:, 0] * x[:, 1]
    network = fit_network(x, np.exp(log_softmax(truth, books)), books)
    assert np.corrcoef(network.strength(x), truth)[0, 1] > 0.9
