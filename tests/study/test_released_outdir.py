"""released-study.tar.xz holds a simulated study's config, results and `outdir`, as version 0.2.0 wrote them.

Its archive is unpacked beside them, and its lock leaves out the conda packages.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from form_studies import InProcess

from hodgerank import predict
from hodgerank.study.archive.compare import differences
from hodgerank.study.archive.manifest import Manifest
from hodgerank.study.archive.reproduce import altered_files
from hodgerank.cli import main
from hodgerank.config import read_settings
from hodgerank.contests.history import read_runs
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables
from hodgerank.study.stages.batch_files import read_batch


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("released-study.tar.xz")) as tar:
        tar.extractall(tmp_path, filter="data")
    return InProcess(tmp_path, factors=[], **read_settings(tmp_path / "mine.yaml"))


def test_its_files_open(released):
    outdir = released.folder / "results"
    assert (
        len(read_runs(outdir / "history.h5"))
        == len((released.folder / "races.csv").read_text().splitlines()) - 1
    )
    ratings = load_tables(next(outdir.glob("work/*/ratings.h5")), "ratings", "ratings", "windows")[
        1
    ]["ratings"]
    assert len(read_batch(next(outdir.glob("work/batches/*.h5"))).runners) == len(ratings) > 400
    assert (
        len(
            load_tables(next(outdir.glob("work/*/fit.h5")), "fit", "models", "holdout")[1]["models"]
        )
        == 5
    )
    assert (
        len(
            load_tables(next(outdir.glob("work/*/bets.h5")), "bets", "betting", "bank")[1][
                "betting"
            ]
        )
        == 15
    )


def test_its_complex_gives_its_ratings(released):
    outdir, solved = released.folder / "results", released.folder / "solved.csv"
    [stored] = outdir.glob("complexes/*.h5")
    assert main(["solve", str(stored), "--solver", "scipy", "-o", str(solved)]) == 0
    rated = (
        pd.read_csv(outdir / "ratings.csv", index_col="horse")
        .query(f"date == '{stored.stem}'")["hodge"]
        .dropna()
    )
    assert len(rated) > 5
    assert list(pd.read_csv(solved, index_col="horse")["hodge"][rated.index]) == pytest.approx(
        list(rated), abs=1e-4
    )


def test_its_archive_opens_whole(released):
    folder = released.folder / "hodgerank-archive"
    manifest = Manifest.load(folder)
    assert (manifest.hodgerank, altered_files(folder, manifest)) == ("0.2.0", [])
    assert {"outputs/ratings.csv", "inputs/races.csv"} < set(manifest.sha256)


def test_running_it_again_gives_the_same_figures_and_a_study_that_predicts(released):
    before = shutil.copytree(released.folder / "results", released.folder / "before")
    card = read_runs(before / "history.h5")[["race_id", "horse"]].tail(5).assign(date="2020-07-01")
    with pytest.raises(InputError, match=r"version.*run the study again"):
        predict(released.settings, card)
    released.run()
    tables = list(before.glob("*.csv"))
    assert len(tables) == 9
    for table in tables:
        changed = [
            problem.split()[0] for problem in differences(table, released.plan.original(table.name))
        ]
        assert all(name.endswith(("_low", "_high")) for name in changed), (
            table.name
        )  # intervals are now studentised
    assert predict(released.settings, card)["probability"].sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["segments.csv", "places.csv", "logs/read.log"])
def test_a_users_file_with_the_name_of_a_newer_output_is_not_replaced(released, name):
    (mine := released.folder / "results" / name).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=f"{name}, which is not its own"):
        released.planned()
