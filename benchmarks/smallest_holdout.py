"""Find the smallest holdout on which a verdict is seldom wrong: docs/results.md.

    python benchmarks/smallest_holdout.py [--studies 4000]    # about half a minute

A model and its baseline forecast differently, but equally well, so "better" and "worse" are both
wrong. Each should be said in 2.5% of holdouts, and may be in 5%. Each cell gives the share in the
worst of the cases, which differ in the size of the field and in how far the forecasts disagree.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import log_softmax, softmax

from hodgerank.market.gains import gain_table
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.verdicts import SMALLEST_GAIN

POPULATION = 20_000
CONTESTS = (10, 20, 30, 40, 50, 80, 200)
DAYS = (10, 20, 40)
FIELDS = {2: 1.0, 8: 1.0, 20: 2.5}  # with the spread of strengths: tennis, horses, Formula One
EFFECTS = (0.2, 0.5, 1.0)  # of what the rating knows
BY_DAY = (0.0, 2.0)  # that effect's factor on two kinds of day, so a day's contests are alike


def population(field: int, effect: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each outcome's true chance on the two kinds of day, and the model's gain if it wins.

    The model trusts its rating so much that it loses all that the rating knows. Its gains are then
    mostly small, and its losses rare and large, which is the hard case for a small holdout.
    """
    known, rating = np.random.default_rng(0).normal(size=(2, POPULATION, field))
    known *= FIELDS[field]
    by_day = [softmax(known + share * effect * rating, axis=1).ravel() for share in BY_DAY]
    chances = np.array(by_day) / POPULATION

    def gains(weight: float) -> np.ndarray:
        return (log_softmax(known + weight * rating, axis=1) - log_softmax(known, axis=1)).ravel()

    chance = chances.mean(axis=0)
    weight = brentq(lambda weight: chance @ gains(weight), effect / 2, 10 * effect, xtol=1e-4)
    return chances, gains(weight)


def wrong_verdicts(gains: np.ndarray, day: np.ndarray) -> dict[str, float]:
    """Return the share of each wrong verdict, given gains of shape (studies, contests)."""
    table = gain_table(day, gains, np.ones(len(day)), BootstrapParameters(bootstrap=400))
    matters = np.abs(gains.sum(axis=1)) >= SMALLEST_GAIN
    return {
        "better": ((table["delta_r2_low"] > 0) & matters).mean(),
        "worse": ((table["delta_r2_high"] < 0) & matters).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=4000)
    studies = parser.parse_args().studies

    random = np.random.default_rng(1)
    rows = []
    for field, effect in product(FIELDS, EFFECTS):
        chances, gain = population(field, effect)
        drawn = [random.choice(gain, (studies, max(CONTESTS)), p=chance) for chance in chances]
        for contests, days in product(CONTESTS, DAYS):
            if days <= contests:
                day = np.arange(contests) * days // contests
                kind_of_day = random.integers(2, size=(studies, days))[:, day]
                gains = np.choose(kind_of_day, [each[:, :contests] for each in drawn])
                rows.append({"contests": contests, "days": days, **wrong_verdicts(gains, day)})
    worst = pd.DataFrame(rows).pivot_table(index="contests", columns="days", aggfunc="max")
    print((100 * worst).round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
