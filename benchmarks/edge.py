"""Count how often `odds+form` is said to add to simulated markets, and measure how much it gains.

    python benchmarks/edge.py [--markets 100] [--races 1500] [--seen 1.0]

The odds are the true chances, but that they allow for only the share `--seen` of each jockey's
skill. So by default there is no edge to find.
"""

import argparse
from datetime import timedelta

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.contests.sport import RACING
from hodgerank.market.names import ODDS, beside_odds
from hodgerank.market.verdicts import BETTER, LEAK, WORSE
from hodgerank.ratings.rated import rate_here
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.fit import fit_models

FORM = "form"
RACES_A_DAY = 15
FIELD = 10
HORSES = 600
JOCKEYS = 30


def simulated_market(seed: int, races: int, seen: float) -> History:
    """Simulate a meeting a week. Each array has shape (races, field)."""
    random = np.random.default_rng(seed)
    horse = random.random((races, HORSES)).argsort()[:, :FIELD]
    jockey = random.random((races, JOCKEYS)).argsort()[:, :FIELD]
    ability = random.normal(0, 0.9, HORSES)[horse]
    skill = random.normal(0, 0.4, JOCKEYS)[jockey]
    ability += random.normal(0, 0.4, horse.shape)  # on the day, which only the market knows
    performance = ability + skill + random.gumbel(size=horse.shape)
    backing = np.exp(ability + seen * skill)
    position = (-performance).argsort().argsort() + 1
    columns = {
        "competitor": horse,
        "jockey": jockey,
        "position": position,
        "won": (position == 1).astype(float),
        "margin": 3 * (performance.max(axis=1, keepdims=True) - performance),
        "odds": backing.sum(axis=1, keepdims=True) / backing,
        "noise": random.normal(size=horse.shape),
        "figure": performance + random.normal(size=horse.shape),
    }

    rows = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    race = np.arange(races).repeat(FIELD)
    day = np.datetime64("2020-01-01") + race // RACES_A_DAY * 7
    rows = rows.assign(date=day, contest_id=race, weight=126.0, distance=1600.0)
    texts = ["contest_id", "competitor", "position"]
    rows[texts] = rows[texts].astype(str).astype("category")
    return build_history(rows, RACING)


def study(history: History) -> pd.Series:
    """Train on the first two thirds of the days, and judge `odds+form` against `odds`."""
    days = history.contests["date"].drop_duplicates().dt.date.tolist()
    last_trained = days[2 * len(days) // 3]
    settings = FitSettings(
        train=(days[0], last_trained),
        holdout=(last_trained + timedelta(1), days[-1]),
        ratings=(FORM,),
        factors=("jockey", "noise"),
        after_race=("figure",),
    )
    rated = rate_here(history, days, settings.raters)
    tables = fit_models(history, rated, settings, WIN).tables
    verdicts = tables["verdicts"].set_index(["model", "baseline"])
    return verdicts.loc[(beside_odds(FORM), ODDS)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--markets", type=int, default=100)
    parser.add_argument("--races", type=int, default=1500)
    parser.add_argument("--seen", type=float, default=1.0)
    arguments = parser.parse_args()

    rows = []
    for seed in range(arguments.markets):
        rows.append(study(simulated_market(seed, arguments.races, arguments.seen)))
    found = pd.DataFrame(rows)
    added = found["verdict"].isin([BETTER, LEAK]).sum()
    worse = (found["verdict"] == WORSE).sum()
    significant = (found["lr_p"] < 0.05).sum()
    gains = found["delta_r2"]
    print(
        f"Of {len(found)} markets: added in {added}, worse in {worse}, "
        f"training p under 0.05 in {significant}. Mean ΔR² {gains.mean():.5f} ± {gains.sem():.5f}"
    )


if __name__ == "__main__":
    main()
