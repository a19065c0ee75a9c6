"""Measure the intervals and scores of `hodgerank.rank` on simulated schedules.

    python benchmarks/schedules.py [--runs N] [SCHEDULE ...]

A name stands for every schedule that starts with it. Every simulation is seeded.
"""

import argparse
import logging
import os
import sys
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
from vote_schedules import SCHEDULES, judge, options_for

import hodgerank


def measure(name: str, runs: int) -> None:
    figures = []
    seconds = 0.0
    for seed in range(runs):
        votes, truth = SCHEDULES[name](np.random.default_rng(seed))
        started = time.process_time()
        table = hodgerank.rank(votes, **options_for(name))
        seconds += time.process_time() - started
        false_alarm = table.attrs["cycles_p"] <= 0.05
        shuffled = hodgerank.rank(votes.sample(frac=1, random_state=seed), **options_for(name))
        figures.append((*judge(table, truth), *judge(shuffled, truth), false_alarm))
    coverage, error, width, shuffled_coverage, shuffled_error, _, alarms = np.mean(figures, axis=0)
    print(
        f"{name:26}{coverage:9.1%}{error:7.2f}{width:7.2f}{shuffled_coverage:10.1%}"
        f"{shuffled_error:7.2f}{alarms:9.0%}{seconds / runs:9.3f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCHEDULE", default=[""])
    parser.add_argument("--runs", type=int, default=40)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"{'schedule':26} coverage  error  width  shuffled  error  p <= 5%  seconds")
    for name in SCHEDULES:
        if name.startswith(tuple(args.names)):
            measure(name, args.runs)


if __name__ == "__main__":
    main()
