"""Studies of the handicap and the total, on a league whose goals are Poisson counts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson, skellam

from hodgerank import predict, run_study
from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("markets")

SETTINGS = {
    "train": ["2020-07-01", "2022-06-30"],
    "holdout": ["2022-07-01", "2023-12-31"],
    "ratings": ["hodge", "form"],
    "markets": ["win", "handicap", "total"],
    "bootstrap": 200,
    "cores": 1,
}
DAY = "2023-03-04"
FIXTURE = ["date", "home", "away"]


def returns_of(excess, odds):
    """What a stake of 1 returns, as two halves on the neighbouring half lines."""
    step = np.where(excess % 0.5 == 0, 0, 0.25)
    halves = [np.sign(excess - step), np.sign(excess + step)]
    return sum(np.select([half > 0, half == 0], [odds, 1]) for half in halves) / 2


def league():
    """The odds to win and on the handicap are right. Those on the total ignore who is playing."""
    random = np.random.default_rng(0)
    attack, defence = random.normal(0, 0.25, (2, 20))
    home, away = np.concatenate([random.permutation(20).reshape(-1, 2) for _ in range(208)]).T
    table = pd.DataFrame({"home": home, "away": away}).map("Team {:02}".format)
    table["date"] = pd.date_range("2020-01-04", periods=208, freq="7D").repeat(10)
    first = 1.5 * np.exp(attack[home] - defence[away])
    second = 1.1 * np.exp(attack[away] - defence[home])
    table["home_score"], table["away_score"] = random.poisson([first, second])

    leads = np.arange(-15, 16)
    chances = skellam.pmf(leads, first[:, None], second[:, None])
    for side, wins in {"home": leads > 0, "draw": leads == 0, "away": leads < 0}.items():
        table[f"{side}_odds"] = 1 / (1.03 * chances @ wins)
    table["handicap"] = np.round(4 * (second - first)) / 4
    excess = leads + table[["handicap"]].to_numpy()
    back = (chances * returns_of(excess, 0)).sum(axis=1)
    covers = ((chances * returns_of(excess, 1)).sum(axis=1) - back) / (1 - back)
    table["home_handicap_odds"] = 1 / (1.03 * covers)
    table["away_handicap_odds"] = 1 / (1.03 * (1 - covers))
    table = table.assign(total=2.5, over_odds=1.94, under_odds=1.94)
    return table, pd.DataFrame({"first": first, "second": second})


MATCHES, MEANS = league()
IN_HOLDOUT = MATCHES["date"].between(*SETTINGS["holdout"])
IDS = MATCHES["date"].dt.strftime("%Y%m%d-") + MATCHES["home"] + "-v-" + MATCHES["away"]
IDS = IDS.str.lower().str.replace(" ", "-")


@pytest.fixture(scope="module")
def study():
    return run_study(MATCHES, **SETTINGS)


def forecasts(study, market, model):
    table = study[f"{market}/predictions" if market != "win" else "predictions"]
    return table[table["model"] == model].set_index(["match_id", "team"])


def test_each_market_has_the_models_that_can_forecast_it(study):
    assert list(study["handicap/models"]["model"]) == ["odds", "odds+hodge", "odds+form", "form"]
    assert list(study["total/models"]["model"]) == ["odds", "odds+form", "form"]
    for table in ("models", "comparisons", "residuals", "betting"):
        assert list(study[f"total/{table}"]) == list(study[table])
    page = study.report.read_text()
    assert all(f"<h2>The {market} market</h2>" in page for market in SETTINGS["markets"])


def test_a_gain_is_found_only_in_the_market_that_is_wrong(study):
    for prefix, has_gain in {"": False, "handicap/": False, "total/": True}.items():
        gains = study[f"{prefix}comparisons"].set_index(["model", "baseline"])
        assert (gains.at[("odds+form", "odds"), "delta_r2_low"] > 0) == has_gain


def test_the_expected_scores_follow_the_true_ones_and_get_poisson_chances(study):
    true = MEANS.set_axis(IDS)[IN_HOLDOUT.to_numpy()]
    scores = study.scores.set_index("match_id").loc[true.index]
    assert (scores["expected_margin"] - true["first"] + true["second"]).std() < 0.15
    assert abs((scores["expected_total"] - true.sum(axis=1)).mean()) < 0.15
    assert scores["expected_total"].corr(true.sum(axis=1)) > 0.7
    over = forecasts(study, "total", "form").xs("over", level="team")["probability"]
    by_expected_total = poisson.sf(2, scores["expected_total"].loc[over.index])
    assert (over - by_expected_total).abs().max() < 0.02


def test_a_stake_on_every_side_returns_what_a_bookmaker_pays(study):
    played = MATCHES[IN_HOLDOUT]
    excess = played["home_score"] - played["away_score"] + played["handicap"]
    paid = returns_of(excess, played["home_handicap_odds"]).sum()
    paid += returns_of(-excess, played["away_handicap_odds"]).sum()
    level = study["handicap/betting"].query("strategy == 'level'").iloc[0]
    assert level["staked"] == 2 * len(played)
    assert level["profit"] == pytest.approx(paid - level["staked"])


def test_a_card_from_the_holdout_gets_the_studys_forecasts(study):
    card = MATCHES[MATCHES["date"] == DAY].drop(columns=["home_score", "away_score"])
    for model in ("form", "odds+form"):
        table = predict(study.settings, card, model).set_index(["match_id", "team"])
        for market, rows in table.groupby("market"):
            expected = forecasts(study, market, model).loc[rows.index]
            assert rows["probability"].to_numpy() == pytest.approx(
                expected["probability"], abs=1e-4
            )
        assert table["edge"].to_numpy() == pytest.approx(table["probability"] * table["odds"] - 1)
    scores = study.scores.set_index("match_id").loc[table.index.unique("match_id")]
    first_sides = table.groupby("match_id", sort=False).first()
    for column in ("expected_margin", "expected_total"):
        assert first_sides[column].to_numpy() == pytest.approx(scores[column], abs=1e-3)


def test_by_default_only_a_market_that_was_beaten_is_staked(study):
    card = MATCHES.tail(10).drop(columns=["home_score", "away_score"]).assign(date="2023-12-30")
    table = predict(study.settings, card)
    assert set(table.loc[table["market"] != "total", "model"]) == {"odds"}
    assert not table.loc[table["market"] != "total", "stake"].any()


@pytest.mark.parametrize("line", [-0.5, 0, 0.25, 0.5])
def test_the_chance_at_a_line_agrees_with_that_of_a_win(study, line):
    card = MATCHES[FIXTURE].tail(1).assign(date="2023-12-30", handicap=line)
    win, loss, draw, covers, _ = predict(study.settings, card)["probability"]
    expected = {
        -0.5: win,
        0: win / (win + loss),
        0.25: (win + draw / 2) / (1 - draw / 2),
        0.5: win + draw,
    }
    assert covers == pytest.approx(expected[line])


def test_the_fair_lines_are_the_most_even_ones(study):
    card = MATCHES[FIXTURE].tail(10).assign(date="2023-12-30")
    fair = predict(study.settings, card).groupby("match_id").first()
    lines = fair.loc[IDS.tail(10).str.replace(r"^\d+", "20231230", regex=True)]
    distances = []
    for shift in (0, -0.25, 0.25):
        handicap, total = (lines[["fair_handicap", "fair_total"]].to_numpy() + shift).T
        table = predict(study.settings, card.assign(handicap=handicap, total=total))
        distances.append((table.query("market != 'win'")["probability"] - 0.5).abs().to_numpy())
    assert (distances[0] <= np.minimum(*distances[1:]) + 1e-9).all()
    assert fair["both_score"].between(0.2, 0.8).all()
    assert fair["likeliest_scores"].str.fullmatch(r"(\d-\d \(\d+%\)(; )?){3}").all()


def test_a_matchs_stakes_in_all_markets_are_no_more_than_its_largest_alone(study):
    card = MATCHES[FIXTURE].tail(1).assign(date="2023-12-30")
    generous = {
        "win": {"home_odds": 40, "draw_odds": 3, "away_odds": 1.5},
        "handicap": {"handicap": -0.5, "home_handicap_odds": 9, "away_handicap_odds": 1.1},
    }
    alone = [predict(study.settings, card.assign(**each), "form") for each in generous.values()]
    both = predict(study.settings, card.assign(**generous["win"], **generous["handicap"]), "form")
    stakes = [table["stake"].sum() for table in alone]
    assert min(stakes) > 10
    assert both["stake"].sum() == pytest.approx(max(stakes))


def test_no_result_line_or_price_from_a_day_on_moves_its_expected_scores(study):
    changed = MATCHES.copy()
    later = changed["date"] >= DAY
    changed.loc[later, "home_score"] += 1
    changed.loc[later, ["total", "over_odds", "under_odds"]] = 3.5, 1.5, 2.7
    changed.loc[later, ["home_handicap_odds", "away_handicap_odds"]] = 1.85, 2.05
    other = run_study(changed, **SETTINGS).scores
    columns = ["expected_margin", "expected_total"]
    moved = (other[columns] - study.scores[columns]).abs()
    assert moved[other["date"] <= DAY].max(axis=None) < 1e-4
    assert (moved[other["date"] > "2023-09-01"].mean() > 0.05).all()


def test_bets_are_placed_at_the_offered_odds_and_judged_only_at_their_own_closing_line(study):
    moves = np.arange(len(MATCHES)) % 2
    offered = MATCHES.assign(
        over_offered_odds=2.0,
        under_offered_odds=1.98,
        closing_total=2.5 + moves,
        over_closing_odds=np.where(moves, 3.2, 1.9),
        under_closing_odds=np.where(moves, 1.36, 1.98),
    )
    other = run_study(offered, **SETTINGS | {"ratings": ["hodge"]})
    assert list(other["total/models"]["model"]) == ["odds"]
    assert other["total/models"]["log_loss"].item() == study["total/models"]["log_loss"][0]

    played = MATCHES[IN_HOLDOUT]
    is_over = played["home_score"] + played["away_score"] > 2.5
    level = other["total/betting"].query("strategy == 'level'").iloc[0]
    assert level["profit"] == pytest.approx(np.where(is_over, 2, 1.98).sum() - 2 * len(played))
    assert level["clv_bets"] == len(played)
    assert level["clv"] == pytest.approx((2 / 1.9 - 1) / 2)


def test_a_card_may_ask_for_a_line_that_the_results_lack():
    plain = MATCHES[[*FIXTURE, "home_score", "away_score"]]
    study = run_study(plain, **SETTINGS | {"markets": ["win"], "ratings": ["form"]})
    card = MATCHES[FIXTURE].tail(1).assign(date="2023-12-30", total=0.5)
    table = predict(study.settings, card).set_index("team")
    assert 0.01 < table.at["under", "probability"] < table.at["(draw)", "probability"]


def test_a_market_that_the_results_do_not_price_is_refused_before_any_day_is_rated(tmp_path):
    unpriced = MATCHES.drop(columns=["over_odds", "under_odds"])
    with pytest.raises(InputError, match="`markets` lists total, but the results do not price it"):
        run_study(unpriced, **SETTINGS, outdir=tmp_path / "results")
    assert not list(tmp_path.rglob("*.h5"))


def test_a_market_that_lacks_the_named_model_is_not_staked_by_the_odds(study):
    card = MATCHES[FIXTURE].tail(1).assign(date="2023-12-30", handicap=-0.5)
    card = card.assign(home_handicap_odds=1.99, away_handicap_odds=2.01)
    table = predict(study.settings, card, "hodge").query("market == 'handicap'")
    assert table["edge"].max() > 0
    assert table["model"].tolist() == ["odds", "odds"]
    assert not table["stake"].any()


def test_a_match_that_is_repeated_for_each_line_has_one_limit(study):
    card = MATCHES[FIXTURE].tail(1).assign(date="2023-12-30")
    card = card.assign(home_handicap_odds=4, away_handicap_odds=1.3)
    rows = [card.assign(handicap=line) for line in (0, 0.25, 0.5)]
    alone = [predict(study.settings, row, "form")["stake"].sum() for row in rows]
    together = predict(study.settings, pd.concat(rows), "form")["stake"].sum()
    assert min(alone) > 10
    assert together == pytest.approx(max(alone))


def test_lines_are_studied_where_there_are_no_odds_to_win_and_dropped_when_unlisted(tmp_path):
    lines_alone = MATCHES.drop(columns=["home_odds", "draw_odds", "away_odds"])
    settings = SETTINGS | {"ratings": ["form"], "outdir": tmp_path}
    study = run_study(lines_alone, **settings)
    assert study.betting.empty
    assert list(study["handicap/models"]["model"]) == ["odds", "odds+elo", "odds+form", "form"]
    assert study["total/betting"]["bets"].max() > 0
    card = lines_alone.tail(1).drop(columns=["home_score", "away_score"])
    assert predict(study.settings, card)["odds"].count() == 4

    (tmp_path / "total/notes.txt").write_text("mine")
    run_study(lines_alone, **settings | {"markets": ["win", "handicap"]})
    assert [path.name for path in (tmp_path / "total").rglob("*.*")] == ["notes.txt"]
    assert (tmp_path / "handicap/models.csv").exists()
