"""A rating with an uncertainty, and a market, each take one new module and one line of a registry.

Both are added to a copy of the package, whose workflow then runs.
"""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from studies import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("extensions")]

RATER = """
import numpy as np

from hodgerank.ratings.interface import RatedDays, Rater


class WinRateRater(Rater):
    KIND = "win_rate"
    RATINGS = {"win_rate": "the share of its earlier {contests} that a {competitor} won"}

    def rate(self, job):
        entries = job.history.by_entry(["date", "competitor", "won"])
        earlier = entries.groupby("competitor")["won"]
        count = earlier.cumcount() + 2
        rate = (earlier.cumsum() - entries["won"] + 1) / count
        table = entries[[]].assign(win_rate=rate, sd=np.sqrt(rate * (1 - rate) / count))
        return RatedDays(table.loc[job.history.on_days(job.days).entries.index])
"""
MARKET = '''
import numpy as np
import pandas as pd

from hodgerank.contests.markets.interface import Market
from hodgerank.contests.numbers import numbers


class ToScore(Market):
    """Whether a side scores: a book of yes and no for each entry."""

    NAME = "to_score"

    def price_columns(self, sport):
        return ["yes_odds", "no_odds"]

    def is_offered(self, rows):
        return "yes_odds" in rows

    def outcomes(self, rows, sport):
        shared = {"contest": rows["contest"], "book": rows.index, "line": np.nan}
        name = rows["competitor"].astype(str)
        yes = {"entry": rows.index, "selection": name + " scores", "won": 1.0 * (rows["score"] > 0)}
        no = {"entry": -1, "selection": name + " does not", "won": 1.0 * (rows["score"] == 0)}
        yes["odds"] = numbers(rows["yes_odds"])
        no["odds"] = numbers(rows["no_odds"])
        both = pd.concat([pd.DataFrame(shared | yes), pd.DataFrame(shared | no)])
        return both.sort_values("book", kind="stable")
'''
CONFIG = """
results: matches.csv
train: [2020-06-01, 2022-06-30]
holdout: [2022-07-01, 2023-12-31]
ratings: [hodge, win_rate, form]
markets: [win, to_score]
bootstrap: 200
"""


def matches():
    """Weekly rounds of twenty teams. The odds of scoring are the same for every team."""
    rng = np.random.default_rng(0)
    strength = rng.normal(0, 0.5, 20)
    home, away = np.concatenate([rng.permutation(20).reshape(-1, 2) for _ in range(200)]).T
    lead = strength[home] - strength[away]
    table = pd.DataFrame({"home": [f"T{n}" for n in home], "away": [f"T{n}" for n in away]})
    table["date"] = pd.Timestamp("2020-01-04") + pd.to_timedelta(table.index // 10, "W")
    table["home_score"] = rng.poisson(1.3 * np.exp(lead / 2))
    table["away_score"] = rng.poisson(1.3 * np.exp(-lead / 2))
    chances = np.exp([lead, np.full(len(lead), -0.3), -lead])
    table[["home_odds", "draw_odds", "away_odds"]] = (0.95 * chances.sum(axis=0) / chances).T
    return table.assign(home_yes_odds=1.33, home_no_odds=3.4, away_yes_odds=1.33, away_no_odds=3.4)


def register(path, before, line, module):
    text = path.read_text()
    assert text.count(before) == 1
    path.write_text(f"import {module}\n" + text.replace(before, line + before))


@pytest.fixture(scope="module")
def outdir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)

    package = folder / "src/hodgerank"
    (package / "ratings/win_rate.py").write_text(RATER)
    module = "hodgerank.ratings.win_rate as win_rate"
    register(
        package / "ratings/registry.py", "column.ColumnRater,", "win_rate.WinRateRater, ", module
    )
    (package / "contests/markets/to_score.py").write_text(MARKET)
    module = "hodgerank.contests.markets.to_score as to_score"
    register(package / "contests/markets/__init__.py", "win.Win(),", "to_score.ToScore(), ", module)

    played = matches()
    played.to_csv(folder / "matches.csv", index=False)
    played[["home", "away"]].tail(3).assign(date="2023-11-04").to_csv(
        folder / "card.csv", index=False
    )
    (folder / "mine.yaml").write_text(CONFIG)
    variables = os.environ | {"PYTHONPATH": str(folder / "src")}
    for words in (
        "study mine.yaml",
        "predict mine.yaml card.csv --model win_rate -o results/card.csv",
    ):
        command = [sys.executable, "-P", "-m", "hodgerank", *words.split()]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return folder / "results"


def test_a_new_ratings_uncertainty_is_kept_beside_it(outdir):
    ratings = pd.read_csv(outdir / "ratings.csv")
    assert ratings["sd"].iloc[-1] < ratings["sd"].iloc[0] / 2
    for name in ("standings", "card"):
        uncertainty = pd.read_csv(outdir / f"{name}.csv")["sd"].dropna()
        assert len(uncertainty) >= 6
        assert uncertainty.between(0.02, 0.04).all()
    assert pd.read_csv(outdir / "models.csv", index_col="model").at["win_rate", "r2_low"] > 0


def test_a_new_market_is_modelled_and_settled_in_its_own_folder(outdir):
    models = pd.read_csv(outdir / "to_score/models.csv", index_col="model")
    assert models.at["odds+hodge", "delta_r2_low"] > 0  # its odds ignore who is playing

    held_out = matches().query("date >= '2022-07-01'")
    scores = held_out[["home_score", "away_score"]].to_numpy()
    level = pd.read_csv(outdir / "to_score/betting.csv").query("strategy == 'level'").iloc[0]
    assert level["staked"] == 2 * scores.size
    assert level["profit"] == pytest.approx(np.where(scores > 0, 1.33, 3.4).sum() - 2 * scores.size)
