"""Whole studies of matches and of results without odds, on leagues whose true chances are known."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

import hodgerank
from hodgerank.contests.building import build_history, with_card
from hodgerank.contests.markets.win import AT_HOME, DRAW, IS_DRAW
from hodgerank.contests.names import WIN
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.errors import InputError
from hodgerank.ratings.leaks import check_columns

TEAMS, ROUNDS = 20, 150
HOME, LEVEL = 0.4, -0.3  # the log strengths of playing at home, and of a draw
BOOK = 1.03
DAYS = pd.date_range("2020-01-04", periods=ROUNDS, freq="7D")
DATES = {
    "train": [str(DAYS[20].date()), str(DAYS[109].date())],
    "holdout": [str(DAYS[110].date()), "2023-12-31"],
}
SKILL = np.linspace(-0.8, 0.8, TEAMS)
PRICES = ["home_odds", "away_odds", "draw_odds"]
CLOSING_PRICES = ["home_closing_odds", "away_closing_odds", "draw_closing_odds"]
RACING_WORDS = re.compile(r"\b(horses?|races?|racing|runners?|lengths)\b", re.IGNORECASE)


def davidson_chances(sides, home_advantage):
    """Return the chances of a home win, an away win and a draw."""
    leads = SKILL[sides] - SKILL[sides].mean(axis=1, keepdims=True)
    strengths = np.c_[leads[:, 0] + home_advantage, leads[:, 1], np.full(len(sides), LEVEL)]
    weights = np.exp(strengths)
    return weights / weights.sum(axis=1, keepdims=True)


def league(seed=0):
    """Matches under Davidson's model. The closing odds are true; the earlier ones ignore home."""
    rng = np.random.default_rng(seed)
    sides = np.concatenate([rng.permutation(TEAMS).reshape(-1, 2) for _ in DAYS])
    true = davidson_chances(sides, HOME)
    early = davidson_chances(sides, 0)
    result = (rng.random((len(sides), 1)) > true.cumsum(axis=1)).sum(axis=1)
    shared_goals = rng.poisson(0.7, (len(sides), 1))
    lead = 1 + rng.poisson(0.6, (len(sides), 1))
    is_winner = result[:, None] == [0, 1]

    table = pd.DataFrame({"date": DAYS.repeat(TEAMS // 2)})
    table[["home", "away"]] = np.char.add("Club ", sides.astype(str))
    table[["home_score", "away_score"]] = shared_goals + np.where(is_winner, lead, 0)
    table[PRICES] = (1 / (BOOK * early)).round(2)
    table[CLOSING_PRICES] = (1 / (BOOK * true)).round(2)
    return table


def league_without_odds(seed=0):
    return league(seed).drop(columns=[*PRICES, *CLOSING_PRICES])


def skill_of(clubs):
    return SKILL[clubs.str.split().str[-1].astype(int)]


def grands_prix(seed=0):
    rng = np.random.default_rng(seed)
    rows = []
    for race, day in enumerate(DAYS.repeat(2)):
        field = rng.choice(TEAMS, 8, replace=False)
        order = field[np.argsort(-2 * SKILL[field] - rng.gumbel(size=8))]
        rows += [(day, race, f"Driver {driver}", place) for place, driver in enumerate(order, 1)]
    return pd.DataFrame(rows, columns=["date", "raceId", "driverRef", "positionText"])


def study_of(folder, results, **changes):
    settings = DATES | {"bootstrap": 200, "solver": "scipy"} | changes
    return hodgerank.run_study(results, outdir=folder, **settings)


def prose_of(study):
    """Return the text of the report, but for its settings and the names of its files."""
    page = study.report.read_text().partition('<section id="settings">')[0]
    markup = r'<style>.*?</style>|<a class="file".*?</a>|<[^>]*>'
    return re.sub(markup, " ", page, flags=re.DOTALL)


@pytest.fixture(scope="module")
def football(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("football"), league())


@pytest.fixture(scope="module")
def motor(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("motor"), grands_prix())


def test_a_draw_is_an_outcome_with_no_entry_and_its_own_prices():
    matches = league()[:40]
    history = read_results(matches).history
    outcomes = history.market(WIN)
    entries = history.by_entry()
    for match in matches.itertuples():
        is_host = (entries["date"] == match.date) & (entries["competitor"] == match.home)
        book = outcomes[outcomes["contest"] == entries["contest"][is_host].item()]
        lead = match.home_score - match.away_score
        assert book["selection"].tolist() == [match.home, match.away, DRAW]
        assert (book["entry"] >= 0).tolist() == [True, True, False]
        assert book["won"].tolist() == [lead > 0, lead < 0, lead == 0]
        assert book["odds"].tolist() == [match.home_odds, match.away_odds, match.draw_odds]
        assert book["closing_odds"].iloc[2] == match.draw_closing_odds


def test_a_ratings_model_recovers_the_home_advantage_and_the_rate_of_draws(tmp_path):
    next_days = league_without_odds(1)
    next_days["date"] += pd.Timedelta("1D")
    matches = pd.concat([league_without_odds(0), next_days])
    matches["home_skill"] = skill_of(matches["home"])
    matches["away_skill"] = skill_of(matches["away"])
    dates = {"train": [DAYS[0], DAYS[-6]], "holdout": [DAYS[-5], DAYS[-1]]}
    study = study_of(tmp_path, matches, ratings=["skill"], **dates)
    fit = study["coefficients"].query("model == 'skill'")
    assert fit["feature"].tolist() == [AT_HOME, IS_DRAW, "skill"]
    assert (np.abs(fit["estimate"] - [HOME, LEVEL, 1]) < 3 * fit["se"]).all()
    assert fit["se"].max() < 0.1


def test_training_matches_without_a_draw_leave_it_a_small_chance(tmp_path):
    """Half a draw is expected in all the training matches, which the holdout repeats."""
    train = league().query("home_score != away_score")
    train["home_noise"] = np.sin(np.arange(len(train)))
    train["away_noise"] = np.cos(np.arange(len(train)))
    holdout = train.assign(date=train["date"] + pd.Timedelta(weeks=ROUNDS))
    dates = {"train": DAYS[[0, -1]], "holdout": [holdout["date"].min(), holdout["date"].max()]}
    study = study_of(tmp_path, pd.concat([train, holdout]), ratings=["noise"], **dates)
    draws = study["predictions"].query("model == 'noise' and team == @DRAW")
    assert draws["probability"].sum() == pytest.approx(0.5)


def test_every_rating_forecasts_matches_nearly_as_well_as_the_truth(football):
    holdout = league()[lambda table: table["date"] >= DAYS[110]]
    implied = 1 / holdout[CLOSING_PRICES].to_numpy()
    true = implied / implied.sum(axis=1, keepdims=True)
    lead = (holdout["home_score"] - holdout["away_score"]).to_numpy()
    true_loss = -np.log(true[np.c_[lead > 0, lead < 0, lead == 0]]).mean()
    assert true_loss < np.log(3) - 0.1

    models = football["models"].set_index("model")
    assert (models["holdout_races"] == len(holdout)).all()
    losses = models.loc[["hodge", "elo", "form"], "log_loss"]
    assert (np.abs(losses - true_loss) < [0.04, 0.04, 0.02]).all()
    books = football["predictions"].groupby(["model", "match_id"])["probability"]
    assert np.allclose(books.agg(["sum", "size"]), [1, 3])


def test_the_standings_follow_the_true_skill(football, motor):
    for study, kind in ((football, "team"), (motor, "driver")):
        table = study["standings"]
        assert set(table["kind"]) == {kind}
        skill = pd.Series(skill_of(table["name"]))
        assert table[["hodge", "elo", "form"]].corrwith(skill).min() > 0.8


def test_a_book_of_103_percent_is_bet_on_and_a_real_edge_beats_the_closing_line(football):
    kelly = football["betting"].query("strategy == 'kelly'").set_index("model")
    assert kelly.loc["form", "matches_bet"] > 300
    assert kelly.loc["form", "fair_clv_low"] > 0.03
    assert football["betting"].query("strategy == 'level'")["fair_clv"].iloc[0] < 0.01


def test_the_tables_and_the_report_use_the_sports_words(football, motor):
    assert not RACING_WORDS.findall(prose_of(football))
    assert "matches" in prose_of(football)
    assert "matchs" not in prose_of(football)
    assert not re.findall(r"\b(?:horse|runner|Kelly|thesis found)", prose_of(motor), re.IGNORECASE)
    for name in ("predictions", "betting", "bank", "segments", "periods"):
        assert not RACING_WORDS.findall(" ".join(football[name].columns).replace("_", " "))


@pytest.mark.parametrize("model", ["hodge", "elo", "form", "odds+form"])
def test_fixtures_get_the_studys_own_forecasts(football, model, caplog):
    card = league()[lambda table: table["date"] == DAYS[140]][["date", "home", "away", *PRICES]]
    with caplog.at_level(logging.INFO):
        found = hodgerank.predict(football.settings, card, model)
    both = found.merge(
        football["predictions"], on=["model", "match_id", "team"], suffixes=("", "_study")
    )
    assert len(both) == 3 * len(card)
    assert both["probability"].to_numpy() == pytest.approx(both["probability_study"], abs=1e-4)
    assert (both["odds"] == both["odds_study"]).all()
    assert not RACING_WORDS.findall(" ".join([*caplog.messages, *found.columns]))
    assert "weight" not in caplog.text


def test_fixtures_with_a_row_for_each_side_get_the_same_forecast(football):
    match = {"date": "2022-12-01", "draw_odds": 3.5}
    wide = {"home": ["Club 1"], "away": ["Club 2"], "home_odds": 2.2, "away_odds": 3.3}
    long = {"race_id": "a", "horse": ["Club 1", "Club 2"], "home": [1, 0], "odds": [2.2, 3.3]}
    expected = hodgerank.predict(football.settings, pd.DataFrame(match | wide), "odds+form")
    found = hodgerank.predict(football.settings, pd.DataFrame(match | long), "odds+form")
    pd.testing.assert_frame_equal(found.drop(columns="match_id"), expected.drop(columns="match_id"))


def test_nothing_of_a_days_results_or_prices_reaches_its_forecasts(football, tmp_path):
    changed = league()
    last = changed["date"] >= DAYS[130]
    for suffix in ("score", "odds", "closing_odds"):
        columns = [f"home_{suffix}", f"away_{suffix}"]
        changed.loc[last, columns] = changed.loc[last, columns[::-1]].to_numpy()
    without_odds = "model in ['hodge', 'elo', 'form']"
    before = football["predictions"].query(without_odds)
    after = study_of(tmp_path, changed)["predictions"].query(without_odds)
    moved = (before["probability"] - after["probability"]).abs().groupby(before["date"]).max()
    assert moved[: str(DAYS[130].date())].max() < 1e-4
    assert moved.iloc[-1] > 0.01


def test_nothing_learns_from_the_side_on_which_the_winner_is_listed(tmp_path):
    """Coin tosses, listed once with the winner first and once in a random order."""
    rng = np.random.default_rng(0)
    games = league()[["date", "home", "away"]]
    price = rng.uniform(1.7, 2.2, len(games))
    rank = rng.integers(1, 200, (2, len(games)))
    winner = {"": games["home"], "_odds": price, "_score": 13, "_seed": rank[0]}
    loser = {
        "": games["away"],
        "_odds": 1 / (BOOK - 1 / price),
        "_score": rng.integers(0, 12, len(games)),
        "_seed": rank[1],
    }
    listed = games[["date"]].copy()
    shuffled = games[["date"]].copy()
    swap = rng.random(len(games)) < 0.5
    for key in winner:
        listed[f"winner{key}"], listed[f"loser{key}"] = winner[key], loser[key]
        shuffled[f"first{key}"] = np.where(swap, loser[key], winner[key])
        shuffled[f"second{key}"] = np.where(swap, winner[key], loser[key])
    one = study_of(tmp_path / "listed", listed, factors=["seed"])
    other = study_of(tmp_path / "shuffled", shuffled, factors=["seed"])
    pd.testing.assert_frame_equal(one["predictions"], other["predictions"])
    assert one["models"]["log_loss"].min() > np.log(2) - 0.01


@pytest.mark.parametrize(("rating", "share"), [("hodge", 0.25), ("elo", 0.4), ("form", 0.25)])
def test_playing_at_home_is_not_rated_as_skill(rating, share):
    """Among equals, the hosts play nine matches in ten at home, which is worth a goal."""
    rng = np.random.default_rng(0)
    size = 6000
    sides = np.char.add(["Host ", "Guest "], rng.integers(0, 10, (size, 2)).astype(str))
    sides = np.where(rng.random((size, 1)) < 0.9, sides, sides[:, ::-1])
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=size // 10).repeat(10)})
    table[["home", "away"]] = sides
    table[["home_score", "away_score"]] = rng.poisson([2, 1], (size, 2))

    def lead_of_hosts(matches):
        rated = hodgerank.rolling_ratings(matches, start="2021-08-10", ratings=[rating])
        return rated.groupby(rated["horse"].str.startswith("Host"))[rating].mean().diff().iloc[-1]

    assert abs(lead_of_hosts(table)) < share * lead_of_hosts(table.assign(neutral=True))


def test_places_alone_give_a_study_against_elo_and_uniform(motor, caplog):
    models = motor["models"].set_index("model")
    comparisons = motor["comparisons"].set_index(["model", "baseline"])
    assert set(models.index) == {"hodge", "elo", "form"}
    assert (comparisons.xs("uniform", level="baseline")["delta_r2_low"] > 0).all()
    gain = models.loc["form", "r2"] - models.loc["elo", "r2"]
    assert models.loc["form", "delta_r2"] == pytest.approx(gain)
    assert motor["betting"].empty
    card = grands_prix()[lambda table: table["date"] == DAYS[140]].drop(columns="positionText")
    with caplog.at_level(logging.INFO):
        found = hodgerank.predict(motor.settings, card)
    assert "horse" not in caplog.text
    both = found.merge(motor["predictions"], on=["model", "race_id", "driver"])
    assert len(both) == len(card)
    assert both["probability_x"].to_numpy() == pytest.approx(both["probability_y"], abs=1e-4)
    assert found["top_3"].sum() == pytest.approx(3 * card["raceId"].nunique())


def test_winners_alone_give_a_study_and_no_chances_of_a_place(tmp_path):
    runs = grands_prix().set_axis(["date", "race_id", "horse", "won"], axis=1)
    study = study_of(tmp_path, runs.assign(won=(runs["won"] == 1).astype(int)))
    assert (study["models"]["r2"] > 0.03).all()
    assert study["places"].empty


def test_filters_segments_refits_and_joint_models_work_with_draws(tmp_path):
    matches = league().assign(division=np.resize(["north", "south", "cup"], ROUNDS * TEAMS // 2))
    settings = {
        "ratings": ["hodge", "elo"],
        "ranked": ["elo"],
        "models": ["elo+hodge"],
        "only": {"division": ["north", "south"]},
        "segments": ["division"],
        "refit_days": 140,
    }
    study = study_of(tmp_path, matches, **settings)
    parts = study["segments"].query("model == 'elo+hodge' and segment == 'division'")
    modelled = (matches["date"] >= DAYS[110]) & (matches["division"] != "cup")
    assert parts["matches"].sum() == modelled.sum()
    assert study["models"]["lr_p"].notna().all()


def test_a_search_runs_on_matches_without_odds(tmp_path):
    study = study_of(
        tmp_path, league(), baseline="elo", ratings=["hodge"], search={"decay_days": [11, 365]}
    )
    assert study["search"].query("chosen")["decay_days"].item() == 365
    assert study["models"]["model"].tolist() == ["elo", "hodge"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baseline": "odds"}, "the results have none"),
        ({"ratings": ["hodge"], "models": ["odds+hodge"]}, "without odds"),
        ({"factors": ["score"]}, "part of a match's result"),
        ({"ratings": ["goals"]}, "all but gives the result"),
        ({"train": ["2010-01-01", "2010-12-31"]}, "holds no match"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, settings, message):
    matches = league_without_odds()
    matches = matches.assign(goals_home=matches["home_score"], goals_away=matches["away_score"])
    with pytest.raises(InputError, match=message):
        study_of(tmp_path, matches, **settings)


@pytest.fixture(scope="module")
def two_leagues():
    """Two countries in football-data.co.uk's layout, each with a `Club 0`."""
    english = league().assign(Div="E0")
    scottish = league(1).assign(Div="SC0")
    sides = ["home", "away"]
    scottish[sides] = scottish[sides].replace(r"Club ([1-9])", r"Town \1", regex=True)
    names = {"home": "HomeTeam", "away": "AwayTeam", "home_score": "FTHG", "away_score": "FTAG"}
    return pd.concat([english, scottish]).rename(columns=names).drop(columns=CLOSING_PRICES)


@pytest.fixture(scope="module")
def countries(tmp_path_factory, two_leagues):
    folder = tmp_path_factory.mktemp("countries")
    return study_of(folder, two_leagues, ratings=["form"], factors=["team*division"])


def test_countries_that_never_meet_are_ranked_apart(countries):
    table = countries["standings"]
    assert table["rank"].tolist() == [*range(1, TEAMS + 1)] * 2
    assert sorted(table["name"].str.contains("Town|SC").groupby(table["group"]).mean()) == [0, 1]


def test_fixtures_tell_namesakes_apart_by_their_division_and_strangers_get_no_stake(countries):
    card = pd.DataFrame(
        {"Div": ["SC0", "D1"], "HomeTeam": ["Club 0", "Ulm"], "AwayTeam": ["Town 1", "Aue"]}
    )
    card[PRICES] = [[30, 1.2, 6], [30, 1.2, 6]]
    found = hodgerank.predict(countries.settings, card, "form", date=DAYS[-1].date())
    found = found.set_index("team")
    assert found.loc["Club 0 (SC)", "runs"] > 100
    assert found.loc["Club 0 (SC)", "stake"] > 0
    assert found.loc["Ulm", "stake"] == 0


@pytest.mark.parametrize("division", ["D1", "Argentina"])
def test_a_club_of_another_country_never_takes_its_namesakes_rating(countries, division):
    home = ["Club 1", "Club 1", "club 2", "Club 0"]
    away = ["Club 3", "Ulm", "Town 1", "Aue"]
    card = pd.DataFrame({"Div": ["E1", *[division] * 3], "HomeTeam": home, "AwayTeam": away})
    card[PRICES] = [30, 1.2, 6]
    found = hodgerank.predict(countries.settings, card, "form", date=DAYS[-1].date())
    known = found[found["runs"] > 0]
    assert known["team"].tolist() == ["Club 1", "Club 3"]
    in_known_match = found["match_id"].isin(known["match_id"])
    assert found["stake"][in_known_match].sum() == found["stake"].sum() > 0
    assert len(found.attrs["unknown_horses"]) == 6


def test_changing_ends_changes_only_the_effect_of_playing_at_home(countries, two_leagues):
    def effects(card):
        found = hodgerank.predict(countries.settings, card, "form", explain=True)
        return found.set_index("team").drop(DRAW).filter(like="effect_")

    card = two_leagues[two_leagues["date"] == DAYS[140]]
    swapped = card.rename(columns={"HomeTeam": "AwayTeam", "AwayTeam": "HomeTeam"})
    change = (effects(card) - effects(swapped)).abs().max().drop("effect_is_draw")
    assert change.pop("effect_at_home") > 0.05
    assert change.max() < 1e-4


def test_an_explanation_uses_the_sports_words_and_names_the_draw_only_for_the_draw(
    countries, two_leagues
):
    card = two_leagues[two_leagues["date"] == DAYS[140]]
    found = hodgerank.predict(countries.settings, card, "form", explain=True)
    assert {"effect_team*division", "effect_at_home"} <= {*found}
    assert "effect_home" not in found
    assert not RACING_WORDS.findall(found.to_csv().replace("_", " "))
    causes = found["raised_by"] + found["lowered_by"]
    assert causes.str.contains(IS_DRAW).equals(found["team"] == DRAW)


def test_a_card_may_hold_as_text_what_the_results_hold_as_numbers():
    results = read_results(league()[:1])
    numeric = build_history(results.rows.assign(seed=[3.0, np.nan]), results.sport)
    text = build_history(results.rows.assign(seed=pd.Categorical(["3", None])), results.sport)
    for history, card in ((numeric, text), (text, numeric)):
        found, _ = with_card(history, card)
        expected, _ = with_card(history, history)
        pd.testing.assert_frame_equal(found.entries, expected.entries)


def test_the_notebooks_functions_use_the_sports_words(football):
    study = {"predictions": football["predictions"]}
    assert (hodgerank.compare(study, study)["matches"] == 400).all()
    with pytest.raises(InputError, match="no match is from"):
        hodgerank.rolling_ratings(league(), start="2030-01-01")


@pytest.mark.parametrize("make_matches", [league, league_without_odds])
def test_a_column_of_the_whole_match_that_tells_the_draws_is_refused_and_noise_is_not(
    tmp_path, make_matches
):
    matches = make_matches()
    matches["gap"] = (matches["home_score"] - matches["away_score"]).abs()
    rng = np.random.default_rng(0)
    sizes = (2, 3, 5, 10, 30, 100, 1000)
    noise = {f"noise{size}": rng.integers(0, size, len(matches)) for size in sizes}
    history = read_results(matches.assign(**noise)).history
    check_columns(history, list(noise), (DAYS[0].date(), DAYS[-1].date()), "factors")
    for setting in ("factors", "segments"):
        message = f"`{setting}` names `gap`, which tells which matches were drawn"
        with pytest.raises(InputError, match=message):
            study_of(tmp_path, matches, **{setting: ["gap"]})


def test_a_sides_rank_is_judged_by_its_values_and_not_its_name():
    matches = league_without_odds()
    ranks = {
        f"{side}_rank": TEAMS - matches[side].str.removeprefix("Club ").astype(int)
        for side in ("home", "away")
    }
    settings = {"start": DAYS[-1], "ratings": ["form", "rank"], "factors": ["rank"]}
    assert hodgerank.rolling_ratings(matches.assign(**ranks), **settings)["rank"].notna().all()
    lost = matches["home_score"] < matches["away_score"]
    decided = matches.assign(home_rank=1 + lost, away_rank=2 - lost)
    decided = decided.query("home_score != away_score")
    with pytest.raises(InputError, match="all but gives the result"):
        hodgerank.rolling_ratings(decided, **settings | {"start": DAYS[-10]})
