"""Measure how often the standings' 95% intervals hold the true rating and rank, in percent.

The histories are simulated, with strengths that drift.

python benchmarks/intervals.py    # about two minutes
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drifting import coverage, simulate

RATINGS = ["hodge", "elo", "form"]
VARIANTS = ["local", "global", "unweighted"]
# Each design's ratings, its arguments of `simulate`, and its share of the histories.
DESIGNS = {
    "matches": (RATINGS, {"field": 2}, 1),
    "races": (RATINGS, {"field": 8}, 1),
    "races, HodgeRank's variants": (VARIANTS, {"field": 8}, 0.25),
    "matches, no drift": (["hodge"], {"field": 2, "drift": 0}, 0.5),
    "matches, twice the drift": (["hodge"], {"field": 2, "drift": 0.8}, 0.5),
    "races, heavy tails": (["hodge"], {"field": 8, "heavy_tails": True}, 0.5),
    "jockeys": (["form"], {"field": 8, "jockeys": True}, 0.25),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=40)
    histories = parser.parse_args().histories
    for name, (ratings, arguments, share) in DESIGNS.items():
        seeds = range(100, 100 + round(share * histories))
        covered = pd.concat([coverage(simulate(seed, **arguments), ratings) for seed in seeds])
        percent = 100 * covered.groupby(["rating", "kind"])[["value", "rank"]].mean()
        print(f"{name}, {len(seeds)} histories")
        print(percent.unstack().round(1).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
