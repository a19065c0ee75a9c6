"""What a user's function is given, and what is made of its answer."""

import contextlib
from functools import partial

import numpy as np
import pandas as pd
import pytest
from form_studies import with_shuffled_results
from function_cases import MEAN_PLACE, ONLINE_WINS, knockouts, league, races

from hodgerank import rolling_ratings
from hodgerank.errors import InputError

RUNS = races().query("date < '2020-03-15'")
DAY = pd.Timestamp("2020-02-12")  # a Wednesday


def rated(function, results=RUNS, every_days=1, **settings):
    functions = {"mine": {"function": function, "every_days": every_days}}
    return rolling_ratings(results, functions=functions, ratings=["mine"], **settings)


def calls_to(results=RUNS, **settings):
    calls = []

    def spy(past, card):
        calls.append((past.copy(), card.copy()))
        return pd.Series(0.0, card.index)

    rated(spy, results, **settings)
    # The first days are rated again at the end, to test that nothing is remembered.
    latest = np.maximum.accumulate([len(past) for past, _ in calls])
    return [call for call, size in zip(calls, latest, strict=True) if len(call[0]) == size]


def wins(past, card):
    return card["competitor"].map(past.groupby("competitor")["won"].sum())


def test_each_run_gets_the_functions_answer_from_earlier_days():
    found = rated(lambda past, card: wins(past, card).iloc[::-1]).set_index(["race_id", "horse"])
    won = (RUNS["position"] == "1") / (RUNS["position"] == "1").groupby(RUNS["race_id"]).transform(
        "sum"
    )
    earlier = won.groupby(RUNS["horse"]).transform(lambda own: own.cumsum().shift())
    expected = earlier.set_axis(pd.MultiIndex.from_frame(RUNS[["race_id", "horse"]]))
    assert expected.max() > 2
    np.testing.assert_allclose(found["mine"].loc[expected.index], expected)


def test_the_past_has_the_results_and_the_card_has_only_what_is_known_beforehand():
    noise = np.random.default_rng(0).random((3, len(RUNS))).round(3)
    runs = RUNS.assign(jockey="Ann", age=4, figure=noise[0], best_price=noise[1], rpr=noise[2])
    runs["closing_odds"] = runs["odds"]
    runs["innocent"] = runs["beaten_lengths"]
    past, card = calls_to(runs, after_race=["figure"])[-1]

    known = {"date", "contest", "competitor", "home", "weight_lb", "distance_m", "jockey", "age"}
    results = {"place", "position", "won", "score", "margin", "odds", "closing_odds"}
    assert set(card) == known
    assert set(past) == known | results | {"figure", "best_price", "rpr", "innocent"}
    assert card["age"].dtype == float
    assert len(past) + len(card) == len(runs)
    both = past.merge(runs, left_on=["contest", "competitor"], right_on=["race_id", "horse"])
    np.testing.assert_allclose(both["margin"], both["beaten_lengths"])
    np.testing.assert_allclose(both["odds_x"], both["odds_y"])


def test_a_match_has_its_home_side_first_and_its_prices_only_in_the_past():
    matches = league(weeks=3).drop(columns=["home_mine", "draw_mine", "away_mine"])
    past, card = calls_to(matches)[-1]
    assert list(card) == ["date", "contest", "competitor", "home"]
    assert card["home"].tolist() == [1, 0] * 10
    assert past["score"][::2].sum() == matches["home_score"][:20].sum()
    assert sorted(past["draw_odds"][::2]) == sorted(matches["draw_odds"][:20])


@pytest.mark.parametrize("every_days", [1, 7])
def test_no_later_result_shows_in_the_rows_their_order_the_index_or_the_types(every_days):
    changed = with_shuffled_results(RUNS, RUNS["date"] >= DAY)
    changed = changed.sort_values(["race_id", "beaten_lengths"])
    changed.loc[changed["date"] > "2020-02-16", "horse"] += " the second"
    settings = {"every_days": every_days, "start": DAY, "end": "2020-02-16"}
    first_call = calls_to(**settings)[0]
    for table, same in zip(first_call, calls_to(changed, **settings)[0], strict=True):
        pd.testing.assert_frame_equal(table, same, check_exact=True)
        assert "category" not in table.dtypes.astype(str).tolist()
    assert first_call[0]["date"].max() < DAY == first_call[1]["date"].min()


def memory_of(column):
    memory = np.asarray(column.array)
    while memory.base is not None:
        memory = memory.base
    return memory


def test_the_memory_behind_the_arguments_holds_nothing_later():
    def rate(past, card):
        for name in ("won", "odds", "position", "competitor"):
            assert not memory_of(past[name])[len(past) :].any()
        assert all(memory_of(card[name]).size <= card.size for name in card)
        return wins(past, card)

    assert rated(rate)["mine"].max() > 2


def test_what_a_call_does_to_its_arguments_affects_no_other():
    def vandal(past, card, notes):
        assert notes == []
        answer = wins(past, card)
        notes.append(1)
        for table in (past, card):
            with contextlib.suppress(ValueError):
                table["competitor"].array[:] = "Anyone"
            with contextlib.suppress(ValueError):
                values = table.iloc[:, -1].to_numpy()
                values.flags.writeable = True
                values[:] = 0
            table.loc[:, "won"] = 7.0
            table.iloc[0, 2] = "Nobody"
            table.drop(index=table.index[1:], columns="date", inplace=True)
        return answer

    functions = {"mine": {"function": vandal, "parameters": {"notes": []}}, "other": wins}
    found = rolling_ratings(RUNS, functions=functions, ratings=["mine", "other"])
    expected = rated(wins)["mine"]
    np.testing.assert_array_equal(found["mine"], expected)
    np.testing.assert_array_equal(found["other"], expected)


def test_the_shared_past_takes_pandas_usual_operations():
    def rate(past, card):
        joined = past.merge(card[["competitor"]], on="competitor").sort_values("contest")
        both = pd.concat([past, card]).drop_duplicates("competitor")
        assert past["competitor"].str.lower().isin(both["competitor"].str.lower()).all()
        assert (past["competitor"] == past["competitor"].astype("category")).all()
        assert len(past.pivot_table("won", "competitor", "date")) == len(set(past["competitor"]))
        past["margin"].fillna(0).ewm(span=3).mean().rolling(2).sum().rank().cumsum()
        past.set_index("competitor").sort_index().join(past["competitor"].value_counts())
        past["won"] *= 2
        return wins(joined, card)

    assert rated(rate, end="2020-01-20")["mine"].max() >= 1


def test_every_days_makes_one_call_a_week_on_the_results_before_its_monday():
    calls = calls_to(knockouts(), every_days=7)
    whole_weeks = [(past, card) for past, card in calls if card["date"].nunique() == 4]
    assert (len(whole_weeks), len(calls)) == (5, 6)  # one more tests for peeking
    assert [len(past) for past, _ in whole_weeks] == [30, 60, 90, 120, 150]
    late_start = calls_to(knockouts(), every_days=7, start="2024-01-10", end="2024-01-10")
    assert [len(past) for past, _ in late_start] == [30]


def test_later_rounds_on_a_weeks_card_do_not_tell_who_won_the_first(caplog):
    def appearances(past, card):
        return card.groupby("competitor")["date"].transform("size")

    assert rated(appearances, knockouts(), every_days=7)["mine"].dropna().tolist() == [1] * 150
    assert "called for each round" in caplog.text


@pytest.mark.parametrize("every_days", [1, 7])
def test_nor_do_later_rounds_that_have_the_same_date(every_days):
    def appearances(past, card):
        return card.groupby("competitor")["date"].transform("size")

    matches = knockouts()
    day = matches.pop("date")
    matches = matches.set_axis(["winner_name", "loser_name"], axis=1)
    matches["round"] = day.dt.weekday.map(dict(enumerate(["R16", "QF", "SF", "F"])))
    matches["tourney_date"] = day.dt.to_period("W").dt.start_time
    assert rated(appearances, matches, every_days)["mine"].dropna().tolist() == [1] * 150
    cards = [card for _, card in calls_to(matches[:30])]
    assert [set(card["round"]) for card in cards] == [{"R16"}, {"QF"}, {"SF"}, {"F"}]


def test_a_random_function_is_not_taken_to_peek(caplog):
    rng = np.random.default_rng(0)
    rated(lambda past, card: wins(past, card) + rng.normal(size=len(card)), knockouts(), 7)
    assert "called for each round" not in caplog.text


def test_a_global_model_is_sound_in_a_file_and_refused_for_good_if_given_itself(tmp_path):
    (tmp_path / "online.py").write_text(ONLINE_WINS)
    expected = rated(wins, end=DAY)
    for _ in range(2):
        pd.testing.assert_frame_equal(rated(f"{tmp_path}/online.py:rate", end=DAY), expected)

    notebook = {}
    exec(ONLINE_WINS, notebook)
    for _ in range(2):  # by the second time it has nothing left to learn
        with pytest.raises(InputError, match="differently once it has seen later results"):
            rated(notebook["rate"], end=DAY)


def test_a_column_that_leaks_is_kept_off_the_card_of_a_single_day():
    runs = RUNS.assign(innocent=RUNS["beaten_lengths"])
    last = RUNS["date"].max()
    with pytest.raises(InputError, match="Only `past` has `innocent`"):
        rated(lambda past, card: card["innocent"], runs, start=last)


@pytest.mark.parametrize(
    "read", [lambda card: card["won"], lambda card: card.won, lambda card: card[["home", "won"]]]
)
def test_reading_a_result_from_the_card_is_explained(read):
    with pytest.raises(InputError, match="Only `past` has `won`") as raised:
        rated(lambda past, card: read(card), start=DAY)
    assert str(raised.value).count("Traceback") == 1


def test_a_function_may_rate_nobody_before_it_gives_chances_but_may_not_mix_the_two():
    def rate(past, card, early):
        if card["date"][0] < DAY:
            return pd.Series(early, card.index)
        return card.assign(probability=1 / card.groupby("contest")["home"].transform("size"))

    found = rated(partial(rate, early=np.nan), start="2020-02-05", end=DAY)
    assert (found["mine"].notna() == (found["date"] == DAY)).all()
    with pytest.raises(InputError, match="returned `probability`, though it returned `rating`"):
        rated(partial(rate, early=0.0), start="2020-02-05", end=DAY)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda card: None, "returned the type NoneType, and not a Series on the card's index"),
        (lambda card: card["home"][1:], r"returned \d+ rows, for a card of \d+"),
        (lambda card: card.set_index("competitor")["home"], "rows on another index"),
        (lambda card: card[["home"]], "columns home, with neither `rating` nor `probability`"),
        (lambda card: card["competitor"], "`rating` that is not all numbers"),
        (lambda card: 1 / card["home"], "an infinite `rating`"),
        (lambda card: card.assign(probability=0.5), "`probability` that sums to .* in race sim-"),
        (lambda card: card.assign(probability=-1), "`probability` that is below 0"),
    ],
)
def test_a_wrong_answer_is_refused_with_the_name_and_the_day(answer, complaint):
    with pytest.raises(InputError, match=f"the function `mine`, on 2020-02-12, .*{complaint}"):
        rated(lambda past, card: answer(card), start=DAY)


def test_chances_that_leave_nothing_for_the_draw_are_refused():
    with pytest.raises(InputError, match="leaves the draw no chance"):
        rated(lambda past, card: card.assign(probability=0.5), league(weeks=3))


@pytest.mark.parametrize(
    ("text", "reference", "complaint"),
    [
        ("", "absent.py:rate", "cannot be loaded: there is no file .*absent.py"),
        ("", "absent.module:rate", "cannot be loaded: there is no module absent.module"),
        ("", "mine.py:rate", "mine.py has no function `rate`"),
        ("def rate(:", "mine.py:rate", 'cannot be loaded:.*mine.py", line 1.*SyntaxError'),
        ("import absent", "mine.py:rate", "line 1.*No module named 'absent'"),
        ("def rate(past): ...", "mine.py:rate", "failed on 2020-02-12:\nTypeError"),
        ("def rate(past, card):\n    raise SystemExit", "mine.py:rate", "line 2, in rate"),
        ("def rate(past, card):\n    1 / 0", "mine:rate", "02-12:.*line 2, in rate.*ZeroDivision"),
    ],
)
def test_a_fault_gives_the_users_own_traceback(tmp_path, monkeypatch, text, reference, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=f"(?s)^the function `mine` .*{complaint}") as raised:
        rated(reference, start=DAY)
    assert "hodgerank/ratings" not in str(raised.value)


def test_a_function_may_be_in_a_package_and_import_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stable").mkdir()
    (tmp_path / "stable/__init__.py").touch()
    (tmp_path / "stable/places.py").write_text(MEAN_PLACE)
    (tmp_path / "stable/main.py").write_text("from .places import rate")
    by_module = rated("stable.main:rate", start=DAY, end=DAY)
    assert list(by_module) == ["date", "race_id", "horse", "mine", "sd", "note"]
    assert by_module["mine"].between(-20, -1).any()
    pd.testing.assert_frame_equal(rated("stable/main.py:rate", start=DAY, end=DAY), by_module)


def test_a_further_column_takes_no_other_ratings_place():
    functions = {"mine": lambda past, card: card.assign(rating=1.0, elo=2.0, horse=3.0)}
    found = rolling_ratings(RUNS, functions=functions, ratings=["elo", "mine"], start=DAY)
    assert found["elo"].min() > 500
    assert found[["mine", "mine_elo", "mine_horse"]].mean().tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"functions": {"elo": "a.py:rate"}}, "names elo, which the study uses"),
        ({"functions": {"mine": "a.py"}}, "should name a function as file.py:rate"),
        ({"functions": {"mine": {"function": "a.py:f", "drift": 1}}}, "at most `parameters`"),
        ({"search": {"mine.drift": [1]}}, "`functions` has no `mine`"),
    ],
)
def test_bad_settings_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        rolling_ratings(RUNS, **settings)
