"""Whole studies of matches and of results without odds, on leagues whose true chances are known."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

import hodgerank
from hodgerank.config import load_config
from hodgerank.contests.outcomes import outcome_table
from hodgerank.contests.reading import read_results
from hodgerank.errors import InputError
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import AT_HOME, DRAW, IS_DRAW
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import Sample
from hodgerank.ratings.in_memory import with_card
from hodgerank.ratings.leaks import check_columns
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.stages.runner import run_job

TEAMS, ROUNDS, HOME, LEVEL, BOOK = 20, 150, 0.4, -0.3, 1.03
DAYS = pd.date_range("2020-01-04", periods=ROUNDS, freq="7D")
DATES = {
    "train": [str(DAYS[20].date()), str(DAYS[109].date())],
    "holdout": [str(DAYS[110].date()), "2023-12-31"],
}
SKILL = np.linspace(-0.8, 0.8, TEAMS)
PRICES = ["home_odds", "away_odds", "draw_odds"]
RACING_WORDS = re.compile(r"\b(horses?|races?|racing|runners?|lengths)\b", re.IGNORECASE)


def league(seed=0):
    """Matches under Davidson's model. The closing odds are true, and the earlier ones have the wrong home advantage."""
    rng = np.random.default_rng(seed)
    sides = np.concatenate([rng.permutation(TEAMS).reshape(-1, 2) for _ in DAYS])
    strength = np.c_[
        SKILL[sides] - SKILL[sides].mean(axis=1, keepdims=True), np.full(len(sides), LEVEL)
    ]
    true, early = (np.exp(strength + np.array([home, 0, 0])) for home in (HOME, 0))
    true, early = (each / each.sum(axis=1, keepdims=True) for each in (true, early))
    result = (rng.random((len(sides), 1)) > true.cumsum(axis=1)).sum(axis=1)
    goals = rng.poisson(0.7, (len(sides), 1)) + (result[:, None] == [0, 1]) * (
        1 + rng.poisson(0.6, (len(sides), 1))
    )
    table = pd.DataFrame({"date": DAYS.repeat(TEAMS // 2)})
    table[["home", "away"]] = np.char.add("Club ", sides.astype(str))
    table[["home_score", "away_score"]] = goals
    table[PRICES] = (1 / (BOOK * early)).round(2)
    table[[name.replace("odds", "closing_odds") for name in PRICES]] = (1 / (BOOK * true)).round(2)
    return table


def grands_prix(seed=0):
    rng = np.random.default_rng(seed)
    rows = []
    for race, day in enumerate(DAYS.repeat(2)):
        field = rng.choice(TEAMS, 8, replace=False)
        order = field[np.argsort(-2 * SKILL[field] - rng.gumbel(size=8))]
        rows += [(day, race, f"Driver {driver}", place) for place, driver in enumerate(order, 1)]
    return pd.DataFrame(rows, columns=["date", "raceId", "driverRef", "positionText"])


class Study:
    """Every job of a study, run in this process."""

    def __init__(self, folder, results, report=False, **settings):
        folder.mkdir(exist_ok=True)
        results.to_csv(folder / "results.csv", index=False)
        self.settings = {
            "results": str(folder / "results.csv"),
            "outdir": str(folder / "out"),
            **DATES,
        }
        self.settings |= {"bootstrap": 200, "solver": "scipy"} | settings
        planned = plan_study(load_config(self.settings), 1)
        planned.store()
        self.plan = plan = planned.plan
        for stage in plan.stages:
            plan.folder(stage).mkdir(parents=True)
        jobs = [("rate", name) for name in plan.batches] + [("trial", name) for name in plan.trials]
        jobs += [("search",)] * bool(plan.trials) + [("rate", name) for name in plan.waiting]
        for job in [
            *jobs,
            ("gather",),
            ("standings",),
            ("fit",),
            ("bet",),
            *[("report",)] * report,
        ]:
            run_job(plan, *job)

    def __getitem__(self, name):
        return pd.read_csv(self.plan.original(f"{name}.csv"))

    @property
    def prose(self):
        page = self.plan.original("report.html").read_text().partition('<section id="settings">')[0]
        return re.sub(
            r'<style>.*?</style>|<a class="file".*?</a>|<[^>]*>', " ", page, flags=re.DOTALL
        )


@pytest.fixture(scope="module")
def football(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("football"), league(), report=True)


@pytest.fixture(scope="module")
def motor(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("motor"), grands_prix(), report=True)


def test_a_draw_is_a_third_row_with_its_own_prices():
    matches = league()[:40]
    results = read_results(matches)
    table = outcome_table(results.runs, results.sport)
    table = table.assign(
        side=np.tile(["home", "away", "draw"], 40), home_team=table["horse"][::3].repeat(3).array
    )
    for match in matches.itertuples():
        rows = table[(table["date"] == match.date) & (table["home_team"] == match.home)]
        lead = match.home_score - match.away_score
        assert rows["horse"].tolist() == [match.home, match.away, DRAW]
        assert rows["won"].tolist() == [lead > 0, lead < 0, lead == 0]
        assert rows["odds"].tolist() == [match.home_odds, match.away_odds, match.draw_odds]
        assert rows["closing_odds"].iloc[2] == match.draw_closing_odds


def test_a_ratings_model_recovers_the_home_advantage_and_the_rate_of_draws():
    results = read_results(
        pd.concat(
            [league(0), league(1).assign(date=lambda table: table["date"] + pd.Timedelta("1D"))]
        )
    )
    runs = results.runs.assign(
        skill=SKILL[results.runs["horse"].str.removeprefix("Club ").astype(int)]
    )
    table = outcome_table(runs, results.sport)
    fit = Sample([table], ["skill"]).fit(["skill"], len(table))
    assert fit.features == (AT_HOME, IS_DRAW, "skill")
    assert (np.abs(fit.estimate - [HOME, LEVEL, 1]) < 3 * fit.se).all()
    assert fit.se.max() < 0.1


def test_training_matches_without_a_draw_leave_it_a_small_chance():
    results = read_results(league().query("home_score != away_score"))
    table = outcome_table(
        results.runs.assign(noise=np.sin(np.arange(len(results.runs)))), results.sport
    )
    sample = Sample([table], ["noise"])
    strength = (
        sample.known(["noise"], 0, len(table)).to_numpy()
        @ sample.fit(["noise"], len(table)).estimate
    )
    assert np.exp(log_softmax(strength, Races.of(table)))[2::3].sum() == pytest.approx(0.5)


def test_every_rating_forecasts_matches_nearly_as_well_as_the_truth(football):
    models, holdout = (
        football["models"].set_index("model"),
        league()[lambda table: table["date"] >= DAYS[110]],
    )
    closing = 1 / holdout.filter(like="closing").to_numpy()
    lead = (holdout["home_score"] - holdout["away_score"]).to_numpy()
    truth = -np.log(
        (closing / closing.sum(axis=1, keepdims=True))[np.c_[lead > 0, lead < 0, lead == 0]]
    ).mean()
    assert truth < np.log(3) - 0.1
    assert (models["holdout_races"] == len(holdout)).all()
    assert (
        np.abs(models.loc[["hodge", "elo", "form"], "log_loss"] - truth) < [0.04, 0.04, 0.02]
    ).all()
    chances = (
        football["predictions"].groupby(["model", "match_id"])["probability"].agg(["sum", "size"])
    )
    assert np.allclose(chances, [1, 3])


def test_the_standings_follow_the_true_skill(football, motor):
    for study, kind in ((football, "team"), (motor, "driver")):
        table = study["standings"]
        assert set(table["kind"]) == {kind}
        skill = pd.Series(SKILL[table["name"].str.split().str[-1].astype(int)])
        assert table[["hodge", "elo", "form"]].corrwith(skill).min() > 0.8


def test_a_book_of_103_percent_is_bet_on_and_a_real_edge_beats_the_closing_line(football):
    kelly = football["betting"].query("strategy == 'kelly'").set_index("model")
    assert kelly.loc["form", "matches_bet"] > 300
    assert kelly.loc["form", "fair_clv_low"] > 0.03
    assert football["betting"].query("strategy == 'level'")["fair_clv"].iloc[0] < 0.01


def test_the_tables_and_the_report_use_the_sports_words(football, motor):
    assert not RACING_WORDS.findall(football.prose)
    assert "matches" in football.prose
    assert "matchs" not in football.prose
    assert not re.findall(r"\b(?:horse|runner|Kelly|thesis found)", motor.prose, re.IGNORECASE)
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


def test_nothing_of_a_days_results_or_prices_reaches_its_forecasts(football, tmp_path):
    changed = league()
    last = changed["date"] >= DAYS[130]
    for suffix in ("score", "odds", "closing_odds"):
        changed.loc[last, [f"home_{suffix}", f"away_{suffix}"]] = changed.loc[
            last, [f"away_{suffix}", f"home_{suffix}"]
        ].to_numpy()
    before, after = (
        study["predictions"].query("model in ['hodge', 'elo', 'form']")
        for study in (football, Study(tmp_path, changed))
    )
    moved = (before["probability"] - after["probability"]).abs().groupby(before["date"]).max()
    assert moved[: str(DAYS[130].date())].max() < 1e-4
    assert moved.iloc[-1] > 0.01


def test_nothing_learns_from_the_side_on_which_the_winner_is_listed(tmp_path):
    """Coin tosses, listed once with the winner first and once in a random order."""
    rng, games = np.random.default_rng(0), league()[["date", "home", "away"]]
    price, rank = rng.uniform(1.7, 2.2, len(games)), rng.integers(1, 200, (2, len(games)))
    winner = {"": games["home"], "_odds": price, "_score": 13, "_seed": rank[0]}
    loser = {
        "": games["away"],
        "_odds": 1 / (BOOK - 1 / price),
        "_score": rng.integers(0, 12, len(games)),
        "_seed": rank[1],
    }
    listed, shuffled, swap = (
        games[["date"]].copy(),
        games[["date"]].copy(),
        rng.random(len(games)) < 0.5,
    )
    for key in winner:
        listed[f"winner{key}"], listed[f"loser{key}"] = winner[key], loser[key]
        shuffled[f"first{key}"] = np.where(swap, loser[key], winner[key])
        shuffled[f"second{key}"] = np.where(swap, winner[key], loser[key])
    one, other = (
        Study(tmp_path / name, table, factors=["seed"])
        for name, table in {"a": listed, "b": shuffled}.items()
    )
    pd.testing.assert_frame_equal(one["predictions"], other["predictions"])
    assert one["models"]["log_loss"].min() > np.log(2) - 0.01


@pytest.mark.parametrize(("rating", "share"), [("hodge", 0.25), ("elo", 0.4), ("form", 0.25)])
def test_playing_at_home_is_not_rated_as_skill(rating, share):
    """Among equals, the hosts play nine matches in ten at home, where a side wins by one goal more on average."""
    rng, size = np.random.default_rng(0), 6000
    sides = np.char.add(["Host ", "Guest "], rng.integers(0, 10, (size, 2)).astype(str))
    sides = np.where(rng.random((size, 1)) < 0.9, sides, sides[:, ::-1])
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=size // 10).repeat(10)})
    table[["home", "away"]], table[["home_score", "away_score"]] = (
        sides,
        rng.poisson([2, 1], (size, 2)),
    )

    def lead_of_hosts(matches):
        rated = hodgerank.rolling_ratings(matches, start="2021-08-10", ratings=[rating])
        return rated.groupby(rated["horse"].str.startswith("Host"))[rating].mean().diff().iloc[-1]

    assert abs(lead_of_hosts(table)) < share * lead_of_hosts(table.assign(neutral=True))


def test_places_alone_give_a_study_against_elo_and_uniform(motor, caplog):
    models, comparisons = (
        motor["models"].set_index("model"),
        motor["comparisons"].set_index(["model", "baseline"]),
    )
    assert set(models.index) == {"hodge", "elo", "form"}
    assert (comparisons.xs("uniform", level="baseline")["delta_r2_low"] > 0).all()
    assert models.loc["form", "delta_r2"] == pytest.approx(
        models.loc["form", "r2"] - models.loc["elo", "r2"]
    )
    assert motor["betting"].empty
    card = grands_prix()[lambda table: table["date"] == DAYS[140]].drop(columns="positionText")
    with caplog.at_level(logging.INFO):
        found = hodgerank.predict(motor.settings, card)
    assert "horse" not in caplog.text
    both = found.astype({"race_id": int}).merge(
        motor["predictions"], on=["model", "race_id", "driver"]
    )
    assert both["probability_x"].to_numpy() == pytest.approx(both["probability_y"], abs=1e-4)
    assert found["top_3"].sum() == pytest.approx(3 * card["raceId"].nunique())


def test_winners_alone_give_a_study_and_no_chances_of_a_place(tmp_path):
    runs = grands_prix().set_axis(["date", "race_id", "horse", "won"], axis=1)
    study = Study(tmp_path, runs.assign(won=(runs["won"] == 1).astype(int)))
    assert (study["models"]["r2"] > 0.03).all()
    assert study["places"].empty


def test_filters_segments_refits_and_joint_models_work_with_draws(tmp_path):
    matches = league().assign(division=np.resize(["north", "south", "cup"], ROUNDS * TEAMS // 2))
    settings = {
        "only": {"division": ["north", "south"]},
        "segments": ["division"],
        "refit_days": 140,
    }
    study = Study(
        tmp_path,
        matches,
        ratings=["hodge", "elo"],
        ranked=["elo"],
        models=["elo+hodge"],
        **settings,
    )
    parts = study["segments"].query("model == 'elo+hodge' and segment == 'division'")
    assert parts["matches"].sum() == len(
        matches[(matches["date"] >= DAYS[110]) & (matches["division"] != "cup")]
    )
    assert study["models"]["lr_p"].notna().all()


def test_a_search_runs_on_matches_without_odds(tmp_path):
    study = Study(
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
    matches = league().filter(regex="^(?!.*odds)")
    matches = matches.assign(home_goals_=matches["home_score"], away_goals_=matches["away_score"])
    with pytest.raises(InputError, match=message):
        Study(
            tmp_path,
            matches.rename(columns={"home_goals_": "goals_home", "away_goals_": "goals_away"}),
            **settings,
        )


@pytest.fixture(scope="module")
def countries(tmp_path_factory):
    """Two countries in football-data.co.uk's layout, each with a `Club 0`."""
    english, scottish = league().assign(Div="E0"), league(1).assign(Div="SC0")
    scottish[["home", "away"]] = scottish[["home", "away"]].replace(
        r"Club ([1-9])", r"Town \1", regex=True
    )
    names = {"home": "HomeTeam", "away": "AwayTeam", "home_score": "FTHG", "away_score": "FTAG"}
    table = pd.concat([english, scottish]).rename(columns=names).filter(regex="^(?!.*closing)")
    return Study(
        tmp_path_factory.mktemp("countries"), table, ratings=["form"], factors=["team*division"]
    ), table


def test_countries_that_never_meet_are_ranked_apart(countries):
    table = countries[0]["standings"]
    assert table["rank"].tolist() == [*range(1, TEAMS + 1)] * 2
    assert sorted(table["name"].str.contains("Town|SC").groupby(table["group"]).mean()) == [0, 1]


def test_fixtures_tell_namesakes_apart_by_their_division_and_strangers_get_no_stake(countries):
    card = pd.DataFrame(
        {"Div": ["SC0", "D1"], "HomeTeam": ["Club 0", "Ulm"], "AwayTeam": ["Town 1", "Aue"]}
    )
    card[PRICES] = [[30, 1.2, 6], [30, 1.2, 6]]
    found = hodgerank.predict(countries[0].settings, card, "form", date=DAYS[-1].date()).set_index(
        "team"
    )
    assert found.loc["Club 0 (SC)", "runs"] > 100
    assert found.loc["Club 0 (SC)", "stake"] > 0
    assert found.loc["Ulm", "stake"] == 0


@pytest.mark.parametrize("division", ["D1", "Argentina"])
def test_a_club_of_another_country_never_takes_its_namesakes_rating(countries, division):
    home, away = ["Club 1", "Club 1", "club 2", "Club 0"], ["Club 3", "Ulm", "Town 1", "Aue"]
    card = pd.DataFrame({"Div": ["E1", *[division] * 3], "HomeTeam": home, "AwayTeam": away})
    card[PRICES] = [30, 1.2, 6]
    found = hodgerank.predict(countries[0].settings, card, "form", date=DAYS[-1].date())
    known = found[found["runs"] > 0]
    assert known["team"].tolist() == ["Club 1", "Club 3"]
    assert (
        found["stake"][found["match_id"].isin(known["match_id"])].sum() == found["stake"].sum() > 0
    )
    assert len(found.attrs["unknown_horses"]) == 6


def test_changing_ends_changes_only_the_effect_of_playing_at_home(countries):
    study, table = countries
    card = table[table["date"] == DAYS[140]]
    swapped = card.rename(columns={"HomeTeam": "AwayTeam", "AwayTeam": "HomeTeam"})
    home, away = (
        hodgerank.predict(study.settings, each, "form", explain=True)
        .set_index("team")
        .drop(DRAW)
        .filter(like="effect_")
        for each in (card, swapped)
    )
    change = (home - away).abs().max().drop("effect_is_draw")
    assert change.pop("effect_at_home") > 0.05
    assert change.max() < 1e-4


def test_an_explanation_uses_the_sports_words_and_names_the_draw_only_for_the_draw(countries):
    study, table = countries
    found = hodgerank.predict(
        study.settings, table[table["date"] == DAYS[140]], "form", explain=True
    )
    assert {"effect_team*division", "effect_at_home"} <= {*found}
    assert "effect_home" not in found
    assert not RACING_WORDS.findall(found.to_csv().replace("_", " "))
    assert (
        (found["raised_by"] + found["lowered_by"])
        .str.contains(IS_DRAW)
        .equals(found["team"] == DRAW)
    )


def test_a_card_may_hold_as_text_what_the_results_hold_as_numbers():
    day = pd.Timestamp("2024-01-01")
    numeric = pd.DataFrame(
        {"date": day, "race_id": pd.Categorical(["a", "a"]), "seed": [3.0, np.nan]}
    )
    text = numeric.assign(seed=pd.Categorical(["3", None]))
    for runs, card in ((numeric, text), (text, numeric)):
        pd.testing.assert_frame_equal(with_card(runs, card), with_card(runs, runs))


def test_the_notebooks_functions_use_the_sports_words(football):
    study = {"predictions": football["predictions"]}
    assert (hodgerank.compare(study, study)["matches"] == 400).all()
    with pytest.raises(InputError, match="no match is from"):
        hodgerank.rolling_ratings(league(), start="2030-01-01")


@pytest.mark.parametrize("columns", ["", "^(?!.*odds)"])
def test_a_column_of_the_whole_match_that_tells_the_draws_is_refused_and_noise_is_not(
    tmp_path, columns
):
    matches, rng = league().filter(regex=columns or "."), np.random.default_rng(0)
    matches["gap"] = (matches["home_score"] - matches["away_score"]).abs()
    noise = {
        f"noise{size}": rng.integers(0, size, len(matches)) for size in (2, 3, 5, 10, 30, 100, 1000)
    }
    check_columns(
        read_results(matches.assign(**noise)).runs,
        list(noise),
        (DAYS[0].date(), DAYS[-1].date()),
        "factors",
    )
    for setting in ("factors", "segments"):
        with pytest.raises(
            InputError, match=f"`{setting}` names `gap`, which tells which matches were drawn"
        ):
            Study(tmp_path, matches, **{setting: ["gap"]})


def test_a_sides_rank_is_judged_by_its_values_and_not_its_name():
    matches = league().filter(regex="^(?!.*odds)")
    ranks = {
        f"{side}_rank": TEAMS - matches[side].str.removeprefix("Club ").astype(int)
        for side in ("home", "away")
    }
    settings = {"start": DAYS[-1], "ratings": ["form", "rank"], "factors": ["rank"]}
    assert hodgerank.rolling_ratings(matches.assign(**ranks), **settings)["rank"].notna().all()
    lost = matches["home_score"] < matches["away_score"]
    decided = matches.assign(home_rank=1 + lost, away_rank=2 - lost).query(
        "home_score != away_score"
    )
    with pytest.raises(InputError, match="all but gives the result"):
        hodgerank.rolling_ratings(decided, **settings | {"start": DAYS[-10]})
