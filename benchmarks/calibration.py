"""Compare the chance that `posterior` gives its leader with how often that item is the best.

The ballots are simulated.

python benchmarks/calibration.py    # about half a minute
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank import Tally

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from voters import claim, election, mallows, plackett_luce, thurstone

ELECTIONS = 100
MODELS = {
    "no difference": [(thurstone, 0.0), (mallows, 0.0)],
    "Mallows": [(mallows, 0.15), (mallows, 0.6)],
    "Plackett-Luce": [(plackett_luce, 0.3), (plackett_luce, 1.0)],
    "Thurstone": [(thurstone, 0.3), (thurstone, 1.0)],
}
DESIGNS = [(4, "complete"), (12, "complete"), (8, "top"), (8, "subset")]


def simulated_claims() -> pd.DataFrame:
    """Return a row for each election and way of reading it, with the chance stated."""
    random = np.random.default_rng(1)
    rows = []
    for name, voters, (items, form) in product(MODELS, [5, 25, 200], DESIGNS):
        for model, strength in MODELS[name] * ELECTIONS:
            ballots, best = election(random, model, voters, items, strength, form)
            pairs = Tally(ballots.items, ballots.wins)
            rows.append((name, voters, form, "ballots", *claim(ballots, best)))
            rows.append((name, voters, form, "as independent pairs", *claim(pairs, best)))
    return pd.DataFrame(rows, columns=["model", "voters", "form", "read as", "stated", "right"])


def main() -> None:
    table = simulated_claims()
    table["band"] = pd.cut(table["stated"], [0, 0.3, 0.5, 0.7, 0.9, 0.99, 1])
    for keys in (["model", "voters"], ["form"], ["band"]):
        means = table.groupby(["read as", *keys]).agg(
            elections=("right", "size"), stated=("stated", "mean"), right=("right", "mean")
        )
        print(f"{means.round(3).to_string()}\n")
    null = table.query("model == 'no difference'")
    print("Share of elections among equal items whose leader gets over 90%")
    print((null["stated"] > 0.9).groupby(null["read as"]).mean().to_string())


if __name__ == "__main__":
    main()
