"""The files that a page of the manual finds in its folder."""

from datetime import date

import yaml
from studies import ROOT, TINY

from hodgerank.contests.simulator import simulate
from hodgerank.io.tables import write_csv

STUDY = TINY | {
    "results": "races.csv",
    "outdir": "results",
    "windows_per_job": "auto",
    "keep_complexes": True,
}
RESULT_COLUMNS = ["position", "beaten_lengths"]
TEXTS = {
    "games.csv": "a,b,margin\nAyr,Bath,1\nBath,Cork,4\nAyr,Cork,2\n"
    "Cork,Derby,1\nDerby,Ayr,-2\nBath,Derby,3\n",
    "ballots.soc": "# DATA TYPE: soc\n# NUMBER ALTERNATIVES: 3\n"
    + "".join(f"# ALTERNATIVE NAME {number}: {name}\n" for number, name in enumerate("ABC", 1))
    + "3: 1,2,3\n2: 2,3,1\n2: 3,1,2\n",
    "envs/run": '#!/bin/sh\nexec "$@"\n',
}


def write_data(folder):
    runs = simulate(
        seed=1, first_day=date(2018, 1, 3), years=2.6, horses=1000
    )  # long enough for the default dates
    to_come = runs["date"] == runs["date"].max()
    for name in ("races.csv", "races.csv.gz"):
        write_csv(runs[~to_come], folder / name)
    write_csv(runs[to_come].drop(columns=RESULT_COLUMNS), folder / "card.csv")
    (folder / "envs").mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    (folder / "envs" / "run").chmod(0o755)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "slurm").symlink_to(ROOT / "profiles" / "slurm")


def write_config(folder):
    (folder / "mine.yaml").write_text(yaml.safe_dump(STUDY))
