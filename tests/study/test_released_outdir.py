"""What earlier releases stored still opens, and a study runs in their `outdir`.

Each tar file has a study's config, results and `outdir`. released-study.tar.xz is of simulated
races, as version 0.2.0 wrote them. Its archive is unpacked beside them, and its lock leaves out the
conda packages. released-matches.tar.xz is of simulated matches with draws, as version 0.3.0 wrote
them, less the report, its figures and all complexes but one.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from studies import Study

from hodgerank import predict, run_study
from hodgerank.cli import main
from hodgerank.config import read_settings
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import load_results
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables
from hodgerank.study.archive.compare import differences
from hodgerank.study.archive.manifest import Manifest
from hodgerank.study.archive.reproduce import altered_files

RACES, MATCHES = "released-study.tar.xz", "released-matches.tar.xz"
EITHER = pytest.mark.parametrize("name", [RACES, MATCHES])


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpack a study into the current folder, and return its settings."""

    def unpacked(name):
        with tarfile.open(Path(__file__).with_name(name)) as tar:
            tar.extractall(tmp_path, filter="data")
        return read_settings(Path("mine.yaml")) | {"outdir": "results"}

    monkeypatch.chdir(tmp_path)
    return unpacked


@EITHER
def test_its_history_opens_as_the_three_tables_of_its_results(unpack, name):
    settings = unpack(name)
    stored = load_results(Path("results/history.h5")).history
    read = read_results([Path(settings["results"])]).history
    assert stored.sport == read.sport
    assert stored.sport.draws == (name == MATCHES)
    for table in ("contests", "entries", "outcomes"):
        pd.testing.assert_frame_equal(getattr(stored, table), getattr(read, table), check_like=True)


@EITHER
def test_the_files_of_its_stages_open(unpack, name):
    unpack(name)
    for kind, table in {"ratings": "ratings", "fit": "models", "bets": "betting"}.items():
        (path,) = Path("results/work").glob(f"*/{kind}.h5")
        stored = load_tables(path, kind).tables[table]
        assert len(stored) == len(pd.read_csv(f"results/{table}.csv")) > 4


@EITHER
def test_its_complex_gives_its_ratings(unpack, name):
    unpack(name)
    (stored,) = Path("results/complexes").iterdir()
    assert main(["solve", str(stored), "--solver", "scipy", "-o", "solved.csv"]) == 0
    ratings = pd.read_csv("results/ratings.csv", index_col="horse")
    rated = ratings.loc[ratings["date"] == stored.stem, "hodge"].dropna()
    solved = pd.read_csv("solved.csv", index_col="horse")["hodge"]
    assert len(rated) > 5
    assert list(solved[rated.index]) == pytest.approx(list(rated), abs=1e-4)


def test_its_archive_opens_whole(unpack):
    unpack(RACES)
    folder = Path("hodgerank-archive")
    manifest = Manifest.load(folder)
    assert (manifest.hodgerank, altered_files(folder, manifest)) == ("0.2.0", [])
    assert {"outputs/ratings.csv", "inputs/races.csv"} < set(manifest.sha256)


def test_running_races_again_gives_the_same_figures_and_a_study_that_predicts(unpack):
    settings = unpack(RACES)
    before = shutil.copytree("results", Path("before"))
    card = pd.read_csv("races.csv")[["race_id", "horse"]].tail(5).assign(date="2020-07-01")
    with pytest.raises(InputError, match=r"version.*run the study again"):
        predict(settings, card)

    run_study(**settings)
    tables = list(before.glob("*.csv"))
    assert len(tables) == 9
    for table in tables:
        changed = [
            problem.split()[0] for problem in differences(table, Path("results", table.name))
        ]
        # Version 0.2.0's intervals were not studentised.
        assert all(name.endswith(("_low", "_high")) for name in changed), table.name
    assert predict(settings, card)["probability"].sum() == pytest.approx(1)


def test_the_workflow_remakes_the_tables_of_matches_with_the_same_ratings(unpack, tmp_path):
    study = Study(tmp_path, unpack(MATCHES))
    before = shutil.copytree("results", Path("before"))
    study.run()
    for table in before.glob("*.csv"):
        assert Path("results", table.name).stat().st_mtime > table.stat().st_mtime, table.name
    for name in ("ratings", "standings", "windows", "periods", "counts", "places"):
        assert differences(before / f"{name}.csv", Path(f"results/{name}.csv")) == [], name

    # In version 0.3.0, the models with the odds lacked terms for the home side and the draw, and
    # no lead was discounted for few links.
    old = pd.read_csv(before / "models.csv", index_col="model").loc[["hodge", "elo"], "r2"]
    new = pd.read_csv("results/models.csv", index_col="model")["r2"]
    assert new[old.index].tolist() == pytest.approx(old.tolist(), abs=1e-4)
    for model in old.index:
        assert_same_bets_from_one_bank_a_day(before, Path("results"), model)

    # Stakes that need no model leave the same bank at the end of each day.
    fixed = ["level", "proportional"]
    banks = [pd.read_csv(folder / "bank.csv") for folder in (before, Path("results"))]
    pd.testing.assert_frame_equal(*[bank.groupby("date")[fixed].last() for bank in banks])


def assert_same_bets_from_one_bank_a_day(before, after, model):
    """Version 0.3.0 staked the same shares, but of the bank after the previous match."""
    old, new = [
        pd.read_csv(folder / "predictions.csv").query("model == @model")
        for folder in (before, after)
    ]
    assert new["probability"].tolist() == pytest.approx(old["probability"].tolist(), abs=1e-3)

    old_share = old["stake"] / old["match_id"].map(opening_banks(before, model, "match_id"))
    new_share = new["stake"] / new["date"].map(opening_banks(after, model, "date"))
    assert old_share.max() > 0.05
    assert new_share.tolist() == pytest.approx(old_share.tolist(), abs=1e-3)


def opening_banks(outdir, model, unit):
    """Return Kelly's bank before each match or each day."""
    banks = pd.read_csv(outdir / "bank.csv").groupby(unit, sort=False)[f"kelly_{model}"]
    return banks.last().shift(fill_value=1000)


@pytest.mark.parametrize("name", ["segments.csv", "places.csv", "logs/read.log"])
def test_a_users_file_with_the_name_of_a_newer_output_is_not_replaced(unpack, name):
    settings = unpack(RACES)
    mine = Path("results", name)
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=f"{name}, which is not its own"):
        run_study(**settings)
