import io
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from histories import assert_same_ratings, contest_days, history_of, races, rated_entries

from hodgerank.cli import main
from hodgerank.contests.simulator import simulate
from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.interface import RatingJob
from hodgerank.ratings.windows import WindowRater
from hodgerank.ratings.windows.parameters import WindowSettings

RATINGS = ("hodge", "local", "global")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """A complex from the middle of a batch, and that day's ratings."""
    folder = tmp_path_factory.mktemp("kept")
    history = history_of(simulate())
    days = contest_days(history)[-5:]
    with open_solver() as solver:
        rated, _ = rated_entries(history, days, solver, ratings=RATINGS, floor=2)
        rater = WindowRater(RATINGS, WindowSettings(floor=2, keep_complexes=True))
        rater.rate(RatingJob(history, days, solver, folder))
    card = rated[rated.date == pd.Timestamp(days[2])].drop(columns=["date", "contest_id"])
    card = card.rename(columns={"competitor": "horse"})
    return folder / f"complexes/{days[2]}.h5", card.dropna().reset_index(drop=True)


@pytest.mark.parametrize("launcher", [[], ["mpiexec", "-n", "2"]], ids=["alone", "mpiexec"])
def test_solve_gives_the_windows_ratings_again(request, kept, launcher):
    if launcher:
        request.getfixturevalue("petsc")
    path, card = kept
    command = [*launcher, sys.executable, "-m", "hodgerank", "solve", path]
    done = subprocess.run(command, check=True, capture_output=True, timeout=300)
    solved = pd.read_csv(io.BytesIO(done.stdout))
    assert solved.horse.is_unique
    assert_same_ratings(card[["horse"]].merge(solved), card)


def test_plain_h5py_reads_the_weights_and_flows_of_the_day(solver, tmp_path):
    dates = ["2024-01-01", "2024-01-09", "2024-01-11", "2024-01-20"]
    frame = races(np.random.default_rng(0), dates, ["A", "B"], "r")
    frame = frame.assign(horse=list("ABBAABAB"), beaten_lengths=[0, 3, 0, 1, 0, 50, 0, 50])
    history = history_of(frame)
    job = RatingJob(history, contest_days(history), solver, tmp_path)
    WindowRater(RATINGS, WindowSettings()).rate(job)
    assert not list(tmp_path.iterdir())

    WindowRater(RATINGS, WindowSettings(keep_complexes=True)).rate(job)
    old = np.exp(-10 / 180)
    new = np.exp(-2 / 180)
    with h5py.File(tmp_path / "complexes/2024-01-11.h5") as file:
        assert "keep_complexes" not in file.attrs["parameters"]
        assert file["vertices"].asstr()[:].tolist() == ["A", "B"]
        assert file["edges"][:].tolist() == [[0, 1]]
        assert file["weights"][:] == pytest.approx([old + new])
        assert file["flows"][:] == pytest.approx([(-3 * old + new) / (old + new)])


@pytest.mark.parametrize(
    ("dataset", "value"), [("edges", 10**6), ("edges", -1), ("weights", -1), ("flows", np.nan)]
)
def test_a_spoilt_complex_is_refused_by_row(kept, tmp_path, capsys, dataset, value):
    path = shutil.copy(kept[0], tmp_path)
    with h5py.File(path, "r+") as file:
        file[dataset][7] = value
    assert main(["solve", path]) == 1
    assert f"{path}, row 7: `{dataset}`" in capsys.readouterr().err
