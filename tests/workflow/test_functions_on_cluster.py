"""A user's function on a real Slurm."""

import pandas as pd
import pytest
from local_slurm import local_slurm, missing_programs
from studies import ROOT, TINY, Study, tiny_results

from hodgerank import rolling_ratings

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]

ON_SLURM = ("--profile", ROOT / "slurm", "--slurm-init-seconds-before-status-checks", "1")
# Only a job fails, and only on a day of the second batch that no trial call rates.
FAULTY = """
from pathlib import Path

import recent_form


def rate(past, card):
    if Path("fault").exists() and str(card["date"][0].date()) == "2020-07-08":
        raise ValueError("bad luck")
    return recent_form.rate(past, card)
"""


def test_a_function_is_rated_in_queued_jobs_and_finished_batches_outlast_its_fault(
    require, tmp_path
):
    require(not missing_programs(), f"Slurm is not installed: {missing_programs()} are missing")
    (tmp_path / "recent_form.py").write_bytes((ROOT / "examples/recent_form.py").read_bytes())
    (tmp_path / "mine.py").write_text(FAULTY)
    (tmp_path / "fault").touch()
    with local_slurm() as cluster:
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        study.settings |= {"ratings": ["mine"], "functions": {"mine": "mine.py:rate"}}
        log = study.run("--retries", "0", succeeds=False)
        assert log.count("the function `mine` (mine.py:rate) failed on 2020-07-08") == 1
        assert "ValueError: bad luck" in log
        finished = study.batches()
        assert len(finished) == 1

        (tmp_path / "fault").unlink()
        study.run()
        assert study.rated_since(finished) == ["2020-07-01"]
        comments = [job["Comment"] for job in cluster.jobs("Comment")]
        assert sum("rate_windows" in comment for comment in comments) == 3

    expected = rolling_ratings(
        tiny_results(),
        functions={"mine": f"{ROOT}/examples/recent_form.py:rate"},
        ratings="mine",
        start=TINY["train"][0],
        end=TINY["holdout"][1],
    )
    pd.testing.assert_series_equal(study.table("ratings")["mine"], expected["mine"], atol=1e-5)
