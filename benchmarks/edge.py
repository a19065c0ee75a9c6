"""How often `odds+form` is said to add to simulated markets that have no edge, and how much it gains where they have.

    python benchmarks/edge.py [--markets 100] [--races 1500] [--seen 1.0]

The odds are the true chances, but that they allow for only the share `--seen` of each jockey's skill.
"""

import argparse
from datetime import timedelta

import numpy as np
import pandas as pd

from hodgerank.market.models import evaluate_models
from hodgerank.market.names import ODDS, beside_odds, model_features
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import fold_starts
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form import FormRater
from hodgerank.ratings.form.daily import rate_form
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.study.model_inputs import walk_forward, with_columns
from hodgerank.study.report.verdicts import BETTER, WORSE, judged

FORM = "form"
PARAMETERS = FormParameters(factors=("jockey", "noise"), after_race=("figure",))
RACES_A_DAY, FIELD, HORSES, JOCKEYS = 15, 10, 600, 30


def market(seed: int, races: int, seen: float) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    horse, jockey = (
        random.random((races, count)).argsort()[:, :FIELD] for count in (HORSES, JOCKEYS)
    )
    ability, skill = random.normal(0, 0.9, HORSES)[horse], random.normal(0, 0.4, JOCKEYS)[jockey]
    ability += random.normal(0, 0.4, horse.shape)  # on the day, which only the market knows
    run, backing = ability + skill + random.gumbel(size=horse.shape), np.exp(ability + seen * skill)
    columns = {
        "horse": horse,
        "jockey": jockey,
        "position": (position := (-run).argsort().argsort() + 1),
        "won": (position == 1).astype(float),
        "beaten_lengths": 3 * (run.max(axis=1, keepdims=True) - run),
        "odds": backing.sum(axis=1, keepdims=True) / backing,
        "noise": random.normal(size=horse.shape),
        "figure": run + random.normal(size=horse.shape),
    }
    race = np.arange(races).repeat(FIELD)
    runs = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    day = np.datetime64("2020-01-01") + race // RACES_A_DAY * 7
    return runs.assign(date=day, race_id=race, weight_lb=126.0, distance_m=1600.0)


def study(runs: pd.DataFrame) -> pd.Series:
    """Train on the first two thirds of the days, and return the judged comparison of `odds+form` with `odds`."""
    days, models = runs["date"].unique(), model_features([FORM])
    rows = with_columns(runs, rate_form(runs, days, PARAMETERS, ScipySolver()))
    early = rows["date"] <= (last := days[2 * len(days) // 3])
    starts = [*fold_starts(rows[early]), last.date() + timedelta(1)]
    rows = walk_forward(rows, [FormRater([FORM], PARAMETERS)], starts)[0]
    comparisons = evaluate_models(
        rows[early], rows[~early], models, BootstrapParameters(), [FORM]
    ).comparisons
    periods = rows.groupby(~early).agg(races=("race_id", "nunique"), days=("date", "nunique"))
    return judged(comparisons, models, periods).loc[(beside_odds(FORM), ODDS)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--markets", type=int, default=100)
    parser.add_argument("--races", type=int, default=1500)
    parser.add_argument("--seen", type=float, default=1.0)
    arguments = parser.parse_args()
    found = pd.DataFrame(
        study(market(seed, arguments.races, arguments.seen)) for seed in range(arguments.markets)
    )
    print(
        f"Of {len(found)} markets: added in {(found['verdict'] == BETTER).sum()}, "
        f"worse in {(found['verdict'] == WORSE).sum()}, training p under 0.05 in {(found['lr_p'] < 0.05).sum()}. "
        f"Mean ΔR² {found['delta_r2'].mean():.5f} ± {found['delta_r2'].sem():.5f}"
    )


if __name__ == "__main__":
    main()
