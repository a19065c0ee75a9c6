from pathlib import Path

import pytest

from hodgerank.cli import main
from hodgerank.cli._snakemake import with_slurm_profile


@pytest.mark.parametrize("options", [["--profile", "slurm"], ["--profile=slurm"]])
def test_the_shipped_slurm_profile_serves_unless_the_folder_has_one(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    dry_run, profile = with_slurm_profile(["-n", *options])
    assert dry_run == "-n"
    assert "executor: slurm" in Path(profile.removeprefix("--profile="), "config.yaml").read_text()

    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm" / "config.yaml").touch()
    assert with_slurm_profile(options) == [f"--profile={tmp_path / 'slurm'}"]


def test_a_broken_config_file_is_refused_in_one_line(tmp_path, capfd):
    (tmp_path / "mine.yaml").write_text("holdout: [2023-01-01, 2023-02-30]\n")
    assert main(["study", str(tmp_path / "mine.yaml"), "-n"]) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert "mine.yaml cannot be read" in line
