"""A queued fit takes the cores that it can use. The other tests' nodes have only one each."""

import os

import pandas as pd
import pytest
from local_slurm import local_slurm, missing_programs
from studies import ROOT, TINY, Study

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]

ON_SLURM = ("--profile", ROOT / "slurm", "--slurm-init-seconds-before-status-checks", "1")


def test_a_fit_of_form_gets_two_cores_where_the_nodes_have_them(require, tmp_path):
    require(not missing_programs(), f"Slurm is not installed: {missing_programs()} are missing")
    require((os.cpu_count() or 1) > 1, "needs two cores")
    with local_slurm(cores=2) as cluster:
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        study.settings |= {"ratings": ["form"], "windows_per_job": 16}
        study.run("--retries", "0", target=f"{TINY['outdir']}/models.csv")
        rating, fit = cluster.jobs("NumCPUs", "Comment")
    assert rating["NumCPUs"] == "1"
    assert fit["NumCPUs"] == "2"
    assert "fit_models" in fit["Comment"]
    assert pd.read_csv(study.layout.benchmarks / "fit.tsv", sep="\t")["cores"].item() == 2
