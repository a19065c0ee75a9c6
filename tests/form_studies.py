"""Small studies with `form`, which run in this process."""

import shutil
from datetime import date

import numpy as np
import pandas as pd

from hodgerank import run_study
from hodgerank.config import load_config
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.io.stored_tables import load_tables
from hodgerank.study.grid import read_options
from hodgerank.study.layout import Layout
from hodgerank.study.planning.planner import plan_study

SETTINGS = {
    "train": ["2020-03-01", "2020-06-14"],
    "holdout": ["2020-06-15", "2020-12-31"],
    "ratings": ["hodge", "local", "form"],
    "factors": ["jockey"],
    "solver": "scipy",
    "bootstrap": 200,
}


def ridden_races():
    """Seven months of about ten races a day, two days a week."""
    runs = simulate(seed=3, first_day=date(2020, 1, 1), years=0.58, horses=400, runs_a_year=20)
    jockeys = np.random.default_rng(0).integers(20, size=len(runs))
    runs = runs.astype({"race_id": str, "horse": str, "position": str})
    return runs.assign(jockey=[f"J {number}" for number in jockeys])


class InProcess:
    def __init__(self, folder, runs=None, **settings):
        self.folder = folder
        self.layout = Layout(folder / "results")
        paths = {"results": str(folder / "races.csv"), "outdir": str(self.layout.outdir)}
        self.settings = SETTINGS | settings | paths
        if runs is not None:
            folder.mkdir(exist_ok=True)
            runs.to_csv(folder / "races.csv", index=False)

    def copy(self, folder, runs=None, **changes):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return InProcess(folder, runs, **self.settings | changes)

    def planned(self):
        config = load_config(self.settings)
        results = read_results(config.results, read_options(config))
        return plan_study(results, config)

    def run(self):
        run_study(**self.settings, cores=1)
        return self

    def settled(self):
        """The settings with the search's winner in place of the search."""
        search = load_tables(self.layout.stored("search"), "search")
        return self.settings | search.parameters["winner"] | {"search": None}

    def batches(self):
        """The batch files with their times, so that one made again counts as new."""
        files = (self.layout.work / "ratings").rglob("*.h5")
        return {(f"{path.parent.name}/{path.stem}", path.stat().st_mtime_ns) for path in files}

    def rated_since(self, batches):
        """The names of the batches that are not among those of an earlier `batches()`."""
        return sorted(name for name, _ in self.batches() - batches)

    def table(self, name):
        return pd.read_csv(self.layout.outdir / f"{name}.csv")

    def forecasts(self, day=""):
        """A column a model, for the races of the days whose dates start with `day`."""
        table = self.table("predictions")
        table = table.pivot(index=["race_id", "horse"], columns="model", values="probability")
        return table[table.index.get_level_values("race_id").str.startswith(f"sim-{day}")]


def with_shuffled_results(runs, chosen, seed=0):
    """Within each chosen race, the positions and margins go to other runners."""
    runs = runs.copy()
    result = ["position", "beaten_lengths"]
    shuffled = runs[chosen].sample(frac=1, random_state=seed).sort_values("race_id", kind="stable")
    runs.loc[chosen, result] = shuffled[result].set_axis(runs.index[chosen])
    return runs


def changed_batches(before, after):
    """The batches of the plan `after` that a study which followed `before` would rate again."""
    kept = {batch.key for batch in before.batches.values()}
    return {name: batch for name, batch in after.batches.items() if batch.key not in kept}


def days_to_rate(before, after):
    """The days of `changed_batches`, for each kind of rater that has any."""
    days = {}
    for name, batch in changed_batches(before, after).items():
        days.setdefault(name.partition("/")[0], []).extend(map(str, batch.days))
    return days
