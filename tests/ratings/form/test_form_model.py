import numpy as np
import pandas as pd
import pytest
from form_cases import FIELD, PARAMETERS, as_card, history, rate

from hodgerank.market.logit import log_softmax
from hodgerank.market.races import Races
from hodgerank.ratings.form.model import FormModel, fit_form, training_target
from hodgerank.ratings.form.network import Network, fit_network
from hodgerank.ratings.form.parameters import FormParameters


def r2(strength, rows):
    return 1 + log_softmax(strength, Races.of(rows)) @ rows["won"] / (
        np.log(FIELD) * rows["won"].sum()
    )


def split(runs, parameters=PARAMETERS):
    rows = runs.join(rate(runs, parameters=parameters))
    later = rows["date"] >= rows["date"].quantile(0.6)
    return rows[~later], rows[later]


@pytest.fixture(scope="module")
def fitted():
    train, later = split(history(races_a_day=15))
    return fit_form(train, PARAMETERS), train, later


def test_it_forecasts_later_races_nearly_as_well_as_a_market_that_knows_the_abilities(fitted):
    model, _, later = fitted
    assert (
        r2(model.strengths(later)[0], later)
        > 0.7 * r2(-np.log(later["odds"].to_numpy()), later)
        > 0.1
    )


def test_a_forecast_reads_no_result_no_odds_and_no_other_race(fitted):
    model, _, later = fitted
    card = as_card(later.tail(FIELD)).iloc[::-1].assign(form_figures="1")
    stored = FormModel.model_validate_json(model.model_dump_json())
    np.testing.assert_allclose(
        stored.strengths(card)[0][::-1], model.strengths(later)[0][-FIELD:], rtol=0, atol=1e-12
    )


def test_a_solvers_last_digits_do_not_grow_in_the_fit(fitted):
    model, train, later = fitted
    scores = train.filter(regex="_long|_short")
    nudged = train.assign(**scores * np.random.default_rng(0).normal(1, 1e-6, scores.shape))
    np.testing.assert_allclose(
        fit_form(nudged, PARAMETERS).strengths(later)[0],
        model.strengths(later)[0],
        rtol=0,
        atol=1e-4,
    )


def test_rows_in_finishing_order_teach_nothing_when_results_are_random():
    runs = history(races_a_day=15).assign(odds=np.nan)
    runs[["horse", "jockey"]] = (
        runs.groupby("race_id", sort=False)
        .sample(frac=1, random_state=0)[["horse", "jockey"]]
        .to_numpy()
    )
    train, later = split(runs)
    assert r2(fit_form(train, PARAMETERS).strengths(later)[0], later) < 0.005


@pytest.mark.parametrize(
    "missing", [["odds"], ["beaten_lengths"], ["weight_lb", "distance_m", "jockey", "course"]]
)
def test_it_learns_without_some_columns(missing):
    train, later = split(history(days=25, races_a_day=15).assign(**dict.fromkeys(missing, np.nan)))
    assert r2(fit_form(train, PARAMETERS).strengths(later)[0], later) > 0.02


@pytest.mark.parametrize("factors", [(), ("jockey", "twin", "horse", "constant", "race_id")])
@pytest.mark.parametrize("days", [2, 6])
def test_a_few_races_and_useless_factors_give_modest_forecasts(factors, days):
    runs, parameters = history(days, races_a_day=1, horses=12), FormParameters(factors=factors)
    train, later = split(runs.assign(twin=runs["jockey"], constant="inf"), parameters)
    chances = np.exp(log_softmax(fit_form(train, parameters).strengths(later)[0], Races.of(later)))
    assert 0.01 < chances.min() <= chances.max() < 0.6


def test_the_target_mixes_the_result_with_the_odds_where_there_are_any():
    rows = pd.DataFrame(
        {
            "won": [1, 0, 0, 0.5, 0.5],
            "beaten_lengths": [0, 1.5 * np.log(3), np.nan, 0, 0],
            "odds": [4, 4, 2, 2, np.nan],
        }
    )
    target = training_target(rows, Races.of_sizes(np.array([3, 2])), market_share=0.5)
    np.testing.assert_allclose(target, [0.5, 0.25, 0.25, 0.5, 0.5])


def test_the_gradient_is_that_of_the_loss():
    rng, races = np.random.default_rng(0), Races.of_sizes(np.array([3, 4]))
    x, target = rng.normal(size=(7, 2)), np.exp(log_softmax(rng.normal(size=7), races))
    network, step = (
        Network(*(rng.normal(size=shape) for shape in [2, (2, 3), 3, 3])) for _ in range(2)
    )

    def loss(size):
        moved = Network(*(part + size * change for part, change in zip(network, step, strict=True)))
        return -target @ log_softmax(moved.strength(x), races) / 2

    slope = sum(
        np.vdot(*pair) for pair in zip(network.gradient(x, target, races), step, strict=True)
    )
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6)


def test_the_fit_finds_an_interaction_that_no_linear_logit_could():
    x, races = np.random.default_rng(0).normal(size=(4000, 2)), Races.of_sizes(np.full(1000, 4))
    truth = x[:, 0] * x[:, 1]
    network = fit_network(x, np.exp(log_softmax(truth, races)), races)
    assert np.corrcoef(network.strength(x), truth)[0, 1] > 0.9
