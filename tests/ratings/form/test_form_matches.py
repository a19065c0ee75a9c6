"""Matches, whose draw is an outcome with no entry."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from form_cases import as_history, rate

from hodgerank.contests.groups import Groups
from hodgerank.contests.sport import FOOTBALL
from hodgerank.market.logit import log_softmax
from hodgerank.ratings.forecaster import RatedOutcomes
from hodgerank.ratings.form import FormForecaster, FormRater
from hodgerank.ratings.form.parameters import ForecastParameters, FormParameters

TEAMS = 20
ABILITY = np.linspace(-1, 1, TEAMS)
PARAMETERS = FormParameters(factors=("team*ground",), factor_ridge=4)
FORECASTER = FormForecaster(ForecastParameters(factors=PARAMETERS.factors))


def league(rounds=100):
    """Weekly rounds without odds, in which better teams and those at home score more."""
    rng = np.random.default_rng(0)
    team = np.concatenate([rng.permutation(TEAMS) for _ in range(rounds)])
    row = np.arange(len(team))
    at_home = row % 2 == 0
    goals = rng.poisson(np.exp(ABILITY[team] + 0.4 * at_home))
    lead = goals - goals[row ^ 1]
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-04") + pd.to_timedelta(7 * (row // TEAMS), "D"),
            "race_id": (row // 2).astype(str),
            "horse": [f"T{number:02}" for number in team],
            "position": np.where(lead < 0, "2", "1"),
            "won": (1 + np.sign(lead)) / 2,
            "beaten_lengths": np.maximum(-lead, 0.0),
            "odds": np.nan,
            "home": at_home.astype(float),
            "ground": rng.choice(["wet", "dry"], len(row) // 2).repeat(2),
        }
    )


RUNS = league()
HISTORY = as_history(RUNS, FOOTBALL)


@pytest.fixture(scope="module")
def fitted():
    """A fit on the first year, and the later outcomes, whose entries are not numbered from 0."""
    rated = rate(RUNS, parameters=PARAMETERS, sport=FOOTBALL)

    def outcomes(first, last):
        chosen = HISTORY.between(first, last)
        return RatedOutcomes(chosen, chosen.market("win"), rated.loc[chosen.entries.index])

    model = FORECASTER.fit(outcomes(date(2020, 1, 1), date(2020, 12, 31)))
    return model, outcomes(date(2021, 1, 1), date(2021, 12, 31))


def test_the_forecast_finds_the_better_side_the_home_advantage_and_the_share_of_draws(fitted):
    model, later = fitted
    outcomes = later.outcomes
    strength = FORECASTER.forecast(model, later).alone
    chance = pd.Series(np.exp(log_softmax(strength, Groups.of(outcomes["book"]))), outcomes.index)
    is_draw = outcomes["entry"] < 0
    share = (RUNS["won"][RUNS["date"].dt.year == 2020] == 0.5).mean()
    assert chance[is_draw].mean() == pytest.approx(share, abs=0.01)

    sides = chance[~is_draw].set_axis(outcomes["entry"][~is_draw])
    by_team = sides.groupby(RUNS["horse"]).mean()
    assert np.corrcoef(by_team, ABILITY)[0, 1] > 0.9
    away, home = sides.groupby(RUNS["home"]).mean()
    assert home > away + 0.05


def test_the_causes_add_up_to_the_forecast(fitted):
    model, later = fitted
    causes = FORECASTER.explain(model, later, beside_odds=False)
    strength = FORECASTER.forecast(model, later).alone
    books = Groups.of(later.outcomes["book"])
    np.testing.assert_allclose(causes.sum(axis=1), books.centred(strength), atol=1e-9)
    assert causes.index.equals(later.outcomes.index)
    assert {"at home", "is draw", "past_results", "team*ground"} <= set(causes)


def test_a_factor_that_names_the_competitor_leaves_the_next_factor_its_own_standings():
    shirt = np.random.default_rng(1).choice(["red", "blue", "white"], len(RUNS))
    history = as_history(RUNS.assign(shirt=shirt), FOOTBALL)
    rater = FormRater(["form"], FormParameters(factors=("team", "shirt")))
    standings = rater.standings(history, date(2022, 1, 1))
    assert list(standings) == ["competitor", "shirt"]
    assert np.corrcoef(standings["competitor"]["form"], ABILITY)[0, 1] > 0.9
    # The scores of a factor's levels sum to zero.
    assert standings["shirt"]["form"].sum() == pytest.approx(0, abs=1e-6)
