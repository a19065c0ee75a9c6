"""What a newcomer sees of `hodgerank init` and `hodgerank study`."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from local_slurm import wait_until
from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent
from studies import ROOT, with_fault

from hodgerank.cli import main
from hodgerank.cli._logger import LogHandler
from hodgerank.config import Config, load_config, read_settings

pytestmark = pytest.mark.xdist_group("newcomer")

REPORT = "The report is results/report.html, with the tables beside it."


@pytest.fixture
def run(sample_study, tmp_path):
    shutil.copytree(sample_study, tmp_path, symlinks=True, dirs_exist_ok=True)

    def run_python(*words, **variables):
        command = [sys.executable, "-P", *words]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )

    return run_python


def test_init_writes_the_defaults_and_replaces_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    assert "hodgerank study mine.yaml" in capsys.readouterr().err
    assert load_config(read_settings(tmp_path / "mine.yaml")) == Config()

    (tmp_path / "mine.yaml").write_text("seed: 1\n")
    (tmp_path / "link.yaml").symlink_to("mine.yaml")
    for name in ("mine.yaml", "link.yaml", "."):
        assert main(["init", name]) == 1
        assert "exists already" in capsys.readouterr().err
    assert (tmp_path / "mine.yaml").read_text() == "seed: 1\n"


def test_a_study_takes_a_line_a_stage_and_ends_with_its_report(sample_study):
    lines = (sample_study / "study.log").read_text().splitlines()
    rules = [
        "Read results",
        "Rate windows",
        "Write standings",
        "Gather ratings",
        "Fit models",
        "Place bets",
        "Write report",
    ]
    stages = [f"{rule} ..." for rule in rules]
    assert lines[1].startswith("  Train 2020-06-01")
    assert sorted(line for line in lines[: lines.index("")] if not line.startswith("  ")) == sorted(
        stages
    )
    assert re.match(r"(SIMULATED data\. )?The .*(rating|races)", lines[lines.index("") + 1])
    assert re.match(r"On \d+ holdout races", lines[-3])
    assert re.fullmatch(r"Its jobs used [\d.]+ core-hours\.", lines[-2])
    assert lines[-1] == REPORT
    assert "localrule fit_models" in next(sample_study.glob(".snakemake/log/*")).read_text()


def test_a_finished_study_names_its_report_again(run):
    done = run("-m", "hodgerank", "study", "mine.yaml")
    assert "Nothing to be done: the study is up to date.\n\n" in done.stderr
    assert done.stderr.splitlines()[-1] == REPORT


def test_bare_snakemake_takes_a_line_a_stage_too_unless_asked_for_its_commands(run):
    words = ["-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "mine.yaml"]
    done = run(*words, "--forcerun", "write_report")
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("", REPORT)
    assert "Write report ..." in done.stderr
    assert not re.search("[0-9a-f]{16}", done.stderr)
    done = run(*words, "--forcerun", "write_report", "-p")
    assert "hodgerank stage report --params" in done.stderr
    assert done.stderr.count(REPORT) == 1


def test_a_failed_job_is_told_once_with_its_cause(run):
    done = run(
        "-m",
        "hodgerank",
        "study",
        "mine.yaml",
        "--config",
        "bank=7",
        **with_fault("full", "bets.h5"),
    )
    assert done.returncode == 1
    assert done.stderr.count("Place bets failed. Its log, results/logs/bet.log, says:\n") == 1
    assert done.stderr.count("File too large") == 1
    assert "CalledProcessError" not in done.stderr
    assert "The report is" not in done.stderr


def test_bad_results_on_a_first_run_get_only_their_own_error(run, tmp_path):
    (tmp_path / "bad.csv").write_text("date,race_id,horse\n2020-01-01,1,Arkle\n")
    (tmp_path / "bad.yaml").write_text("results: bad.csv\noutdir: new\n")
    stage, error = run("-m", "hodgerank", "study", "bad.yaml").stderr.splitlines()
    assert stage == "Read results ..."
    assert error.startswith("hodgerank: error: bad.csv, line 1: no column position")


def test_errors_are_told_apart_by_their_events_and_not_by_their_words(caplog):
    handler = LogHandler(OutputSettings(printshellcmds=False), None)
    job = {"event": LogEvent.JOB_ERROR, "rule_name": "a_rule", "log": [], "rule_msg": None}
    for fields in [
        {"msg": "exit status", "exception": "RuleException"},
        job | {"jobid": 1, "shellcmd": "false"},
        {"msg": "raised by Python", "exception": "RuleException"},
        job | {"jobid": 2, "shellcmd": None},
        {"msg": "no output", "exception": "MissingOutputException"},
        {"msg": "last words", "exception": "WorkflowError"},
    ]:
        handler.emit(logging.makeLogRecord(fields | {"levelno": logging.ERROR}))
    handler.close()
    assert set(caplog.messages) == {"A rule failed.", "raised by Python", "no output"}


def test_a_dry_run_lists_snakemakes_jobs_once_the_options_have_completed_the_config(run, tmp_path):
    with (tmp_path / "mine.yaml").open("a") as config:
        config.write("ranked: [global]\n")
    done = run("-m", "hodgerank", "study", "mine.yaml", "-n", "--config", "ratings=global")
    assert "rule place_bets:" in done.stdout + done.stderr


@pytest.mark.slow
def test_killing_the_command_leaves_no_snakemake(run, tmp_path):
    """A Snakemake that lived on would hold the lock."""
    words, marker = (
        ["-m", "hodgerank", "study", "mine.yaml", "--config", "bank=7"],
        tmp_path / "stalled",
    )
    stalling = os.environ | with_fault("stall", "bets.h5", marker)
    with subprocess.Popen(
        [sys.executable, "-P", *words], cwd=tmp_path, env=stalling, start_new_session=True
    ) as study:
        try:
            wait_until(marker.exists, "a job to stall")
            study.kill()
            study.wait()
            done = run(*words, "--until", "place_bets")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(study.pid, signal.SIGKILL)
    assert done.returncode == 0, done.stderr


def test_snakemakes_graph_reaches_standard_output(run):
    assert run("-m", "hodgerank", "study", "mine.yaml", "--rulegraph").stdout.startswith("digraph")


def test_bare_snakemake_names_a_missing_config_file_in_one_line(run):
    done = run(
        "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "absent.yaml", "-n"
    )
    assert (done.returncode, done.stderr.splitlines()[1:]) == (
        1,
        ["hodgerank: error: absent.yaml: no such config file"],
    )


def test_help_loads_no_heavy_library():
    check = "import sys, hodgerank.cli as cli; cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert {"numpy", "pandas", "numba", "pydantic", "snakemake", "tqdm", "yaml"} & set(
        loaded
    ) == set()
