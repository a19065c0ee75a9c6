import pytest

from hodgerank.study.archive.compare import differences


@pytest.mark.parametrize(
    ("table", "header", "expected", "same", "other"),
    [
        ("ratings", "horse,hodge", "A,25.0", "A,25.00009", "A,25.0002"),
        ("ratings", "horse,hodge", "A,", "A,", "A,0"),
        ("ratings", "race_id,hodge", "007,1", "007,1.0", "7,1"),
        (
            "windows",
            "edges,seconds,iterations,node",
            "900000,1,80,a",
            "900000,9,70,b",
            "900001,1,80,a",
        ),
        ("models", "model,r2", "odds,0.17", "odds,0.170009", "odds,0.17002"),
        ("search", "candidate,validation_r2", "1,0.17", "1,0.170009", "1,0.17002"),
        ("search", "candidate,validation_races", "1,7537", "1,7537", "1,7538"),
        ("models", "model,holdout_loglik", "odds,-2000", "odds,-2000.01", "odds,-2000.1"),
        ("coefficients", "feature,estimate", "a,0.5", "a,0.5004", "a,0.501"),
        ("coefficients", "feature,z", "a,inf", "a,inf", "a,1"),
        ("predictions", "horse,stake", "A,10", "A,10.09", "A,10.2"),
        ("betting", "strategy,profit", "kelly,-100", "kelly,-100.9", "kelly,-102"),
        ("places", "runners,place_rate", "100,0.10", "100,0.11", "100,0.12"),
        ("residuals", "teams,win_rate", "100,0.10", "100,0.11", "100,0.12"),
        ("predictions", "player,probability", "104925,0.5", "104925,0.5", "104926,0.5"),
        ("segments", "level,profit", "2023,100", "2023,100.9", "2024,100"),
        ("segments", "races,holdout_p", "9000,0.2", "9000,0.201", "9001,0.2"),
        ("models", "model,detectable_gain", "a,0.0001", "a,0.000109", "a,0.00012"),
        ("bank", "race_id,level", "1,1000", "1,1001", "1,1020"),
        ("predictions", "horse,odds", "A,101", "A,101.0", "A,101.1"),
        ("residuals", "runners,win_rate", "100,0.10", "100,0.11", "100,0.12"),
    ],
)
def test_what_counts_as_the_same(tmp_path, table, header, expected, same, other):
    files = [tmp_path / name for name in (f"{table}.csv", "same.csv", "other.csv")]
    for file, row in zip(files, (expected, same, other), strict=True):
        file.write_text(f"{header}\n{row}\n")
    assert differences(files[0], files[1]) == []
    [problem] = differences(files[0], files[2])
    assert "first in row 2" in problem


def test_a_small_gain_in_likelihood_is_judged_by_the_largest(tmp_path):
    gains = {"comparisons": -0.0118098, "same": -0.0118100, "other": -0.0128}
    files = [tmp_path / f"{name}.csv" for name in gains]
    for file, gain in zip(files, gains.values(), strict=True):
        file.write_text(f"model,delta_loglik\nodds,29.9\nlocal,{gain}\n")
    assert differences(files[0], files[1]) == []
    [problem] = differences(files[0], files[2])
    assert "first in row 3" in problem


def test_a_lost_row_or_column_is_a_difference(tmp_path):
    expected, found = tmp_path / "ratings.csv", tmp_path / "found.csv"
    expected.write_text("horse,hodge\nA,1\nB,2\n")
    found.write_text("horse,hodge\nA,1\n")
    assert differences(expected, found) == ["it has 1 row, not 2"]
    found.write_text("horse\nA\nB\n")
    assert differences(expected, found) == ["the columns are horse, not horse hodge"]


def test_a_later_versions_columns_and_strategies_hide_no_difference_and_make_none(tmp_path):
    expected, found = tmp_path / "betting.csv", tmp_path / "found.csv"
    expected.write_text("strategy,profit\nkelly,1\nlevel,2\n")
    found.write_text("strategy,clv,profit\nkelly,0,1\nflat,0,5\nlevel,0,2\n")
    assert differences(expected, found) == []
    found.write_text("strategy,clv,profit\nkelly,0,1\nflat,0,2\nlevel,0,3\n")
    assert differences(expected, found) == ["profit in 1 of 2 rows, first in row 3: 3, not 2"]
