"""Rankings, by Plackett-Luce, and ratings: data with a row for each voter and item."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from vote_schedules import RACE_COLUMNS, judge, races

from hodgerank import InputError, borda, decompose, predict_pairs, rank
from hodgerank.pairwise.hodge.model.panel import Panel
from hodgerank.pairwise.hodge.model.plackett_luce import PlackettLuce

RATING_COLUMNS = {"voter": "user", "item": "film", "rating": "stars"}


def scores(table):
    return table.set_index("item")["score"].sort_index()


def ratings(seed, films=30, users=60, each=8):
    """Generous users see the worse films, so a film's mean rating misleads."""
    random = np.random.default_rng(seed)
    truth = random.normal(size=films)
    parts = []
    for user in range(users):
        film = random.choice(films, each, replace=False)
        stars = truth[film] - 2 * truth[film].mean() + random.normal(size=each)
        parts.append(pd.DataFrame({"user": user, "film": film, "stars": stars}))
    return pd.concat(parts, ignore_index=True), truth


@pytest.fixture(params=["dense", "sparse"])
def either_system(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr("hodgerank.pairwise.hodge.model.hessian.MAX_DENSE_ITEMS", 0)


@pytest.mark.parametrize("prior", [0, 0.7])
def test_race_scores_maximize_the_plackett_luce_posterior(either_system, prior):
    results, _ = races(np.random.default_rng(0), regulars=7, events=25, field=4, guests=0)
    orders = results["driver"].to_numpy().reshape(25, 4)

    def loss(values):
        last_first = values[orders[:, ::-1]]
        left = np.logaddexp.accumulate(last_first, axis=1)
        return np.sum(left - last_first) + prior * values @ values / 2

    best = minimize(loss, np.zeros(7), tol=1e-7).x
    table = rank(results.sample(frac=1, random_state=0), prior=prior, **RACE_COLUMNS)
    assert table.attrs["model"] == "plackett-luce"
    assert_allclose(scores(table), best - best.mean(), atol=1e-4)


def test_races_of_two_are_votes():
    results, _ = races(np.random.default_rng(0), regulars=6, events=60, field=2, guests=0)
    votes = pd.DataFrame(results["driver"].to_numpy().reshape(-1, 2), columns=["winner", "loser"])
    columns = ["item", "score", "comparisons"]
    assert_allclose(
        rank(results, prior=1, **RACE_COLUMNS)[columns], rank(votes, prior=1)[columns], atol=1e-5
    )


def test_items_that_share_a_place_get_one_score():
    results = pd.DataFrame({"race": 1, "driver": [*"ABCD"], "place": [1, 2, 2, 4]})
    assert rank(results, **RACE_COLUMNS)["rank"].tolist() == [1, 2, 2, 4]


def test_a_guest_with_one_good_race_does_not_lead():
    results, _ = races(np.random.default_rng(0), regulars=30, events=36, field=30, guests=0)
    guest = pd.DataFrame({"race": [0], "driver": [99], "place": [2.5]})
    table = rank(pd.concat([results, guest]), **RACE_COLUMNS).set_index("item")
    assert table.loc[99, "rank"] > 3
    assert table.loc[99, "comparisons"] == 1


def test_ballots_in_any_layout_give_one_ranking():
    orders = ["ABC"] * 6 + ["BAC"] * 3 + ["CAB"] * 2
    survey = pd.DataFrame([list(order) for order in orders], columns=["Rank1", "Rank2", "Rank3"])
    rows = []
    for race, order in enumerate(orders):
        rows += [(race, driver, place) for place, driver in enumerate(order)]
    results = pd.DataFrame(rows, columns=["race", "driver", "place"])
    expected = rank(results, **RACE_COLUMNS)
    counted = survey.value_counts().rename("weight").reset_index()
    for source in survey, counted:
        pd.testing.assert_frame_equal(rank(source), expected)
    pd.testing.assert_frame_equal(borda(results, **RACE_COLUMNS).table, borda(survey).table)


def test_ballots_claim_a_cycle_only_where_the_majorities_form_one():
    def cycle(*orders):
        survey = pd.DataFrame(map(list, orders), columns=["Rank1", "Rank2", "Rank3"])
        return rank(survey.assign(weight=100)).attrs["cycle"]

    assert sorted(cycle("ABC", "BCA", "CAB")) == [*"ABC"]
    assert cycle("ABC", "ABC", "CBA") == []


def test_a_row_with_no_place_is_left_out(caplog):
    results = pd.DataFrame({"race": 1, "driver": [*"ABC"], "place": ["1", "DNF", "2"]})
    assert rank(results, **RACE_COLUMNS)["item"].tolist() == [*"AC"]
    assert "left out 1 of 3 rows, which have no place" in caplog.text


def test_ratings_give_the_effects_of_items_beside_those_of_voters(either_system):
    stars, _ = ratings(0)
    matrix = np.hstack([np.eye(30)[stars.film], np.eye(60)[stars.user]])
    effects = np.linalg.lstsq(matrix, stars["stars"])[0][:30]
    for options in {"prior": 0}, {"plain": True}:
        table = rank(stars, **options, **RATING_COLUMNS)
        assert_allclose(scores(table), effects - effects.mean(), atol=1e-5)


def test_the_size_of_a_rating_counts():
    stars = pd.DataFrame(
        {"user": [1, 1, 2, 2, 3, 3], "film": [*"ABABAB"], "stars": [5, 1, 3, 4, 3, 4]}
    )
    assert rank(stars, **RATING_COLUMNS)["item"][0] == "A"
    assert rank(stars, model="logit", **RATING_COLUMNS)["item"][0] == "B"


def test_intervals_of_ratings_cover_the_truth():
    covered = []
    for seed in range(20):
        stars, truth = ratings(seed)
        covered.append(judge(rank(stars, **RATING_COLUMNS), truth)[0])
    assert 0.92 < np.mean(covered) < 0.98


def test_decompose_takes_each_voters_differences_as_flows():
    stars, _ = ratings(0, films=6, users=10, each=3)
    rows = []
    for _, own in stars.groupby("user"):
        for first, second in itertools.combinations(own.itertuples(), 2):
            rows.append((first.film, second.film, first.stars - second.stars, 1 / 3))
    pairs = pd.DataFrame(rows, columns=["a", "b", "margin", "weight"])
    pd.testing.assert_frame_equal(decompose(stars, **RATING_COLUMNS), decompose(pairs), atol=1e-6)


def test_ratings_predict_a_difference():
    stars, _ = ratings(0)
    found = scores(rank(stars, **RATING_COLUMNS))
    table = predict_pairs(stars, pd.DataFrame({"a": [3], "b": [7]}), **RATING_COLUMNS)
    assert table["margin"][0] == pytest.approx(found[3] - found[7])


def test_groups_of_races_are_ranked_as_if_alone():
    seasons = {year: races(np.random.default_rng(year), 6, 8, 4, 0)[0] for year in (2020, 2021)}
    results = pd.concat(seasons, names=["season"]).reset_index(level=0)
    table = rank(results, by="season", **RACE_COLUMNS)
    for year, season in seasons.items():
        assert_allclose(scores(table[table.season == year]), scores(rank(season, **RACE_COLUMNS)))


def test_decay_favours_the_latest_race():
    results = pd.DataFrame({"race": [1, 1, 2, 2, 3, 3], "driver": [*"ABABBA"], "place": [1, 2] * 3})
    results["date"] = np.repeat(["2020-01-01", "2020-01-02", "2022-01-01"], 2)
    assert rank(results, **RACE_COLUMNS)["item"][0] == "A"
    assert rank(results, decay_days=100, **RACE_COLUMNS)["item"][0] == "B"


@pytest.mark.parametrize(
    ("drivers", "options", "message"),
    [
        ("ABA", RACE_COLUMNS, "row 2, column driver: 'A' has a place already with this race"),
        ("ABC", {"voter": "race", "item": "driver"}, "either `place` or `rating`"),
        ("ABC", RACE_COLUMNS | {"home": True}, "home has no effect"),
        ("ABC", RACE_COLUMNS | {"prior": 0}, "prior must be above 0"),
        ("ABC", RACE_COLUMNS | {"voter": "place"}, "no voter compares two items"),
    ],
)
def test_refusals(drivers, options, message):
    results = pd.DataFrame({"race": 1, "driver": [*drivers], "place": [1, 2, 3]})
    with pytest.raises(InputError, match=message):
        rank(results, **options)


@pytest.mark.parametrize("spread", [1, 300])
@pytest.mark.parametrize("variances", [None, np.full(9, 0.5)])
def test_the_curvature_of_tied_places_multiplies_as_its_matrix_does(spread, variances):
    random = np.random.default_rng(0)
    item = np.concatenate([random.permutation(9)[:6] for _ in range(12)])
    places = np.sort(random.integers(4, size=(12, 6)))
    places[:, -1] = 4
    panel = Panel(9, np.arange(0, 73, 6), item)
    model = PlackettLuce(panel, places.ravel(), random.uniform(1, 9, 12), np.ones(12))
    _, curvature = model.expand(spread * random.normal(size=9), variances)
    assert_allclose(curvature.times_columns(np.eye(9)), curvature.dense(), atol=1e-11)
