"""The workflow does what Snakemake's users expect of one: reruns after edits, modules, reports and
a schema.
"""

import json
import re
import shutil

import jsonschema
import pandas as pd
import pytest
import yaml
from config_manual import SCHEMA, config_schema
from studies import ROOT, TINY, job_counts, rules_run, tiny_results

pytestmark = pytest.mark.xdist_group("local workflow")

IMPORTING = """
module study:
    snakefile: {snakefile!r}
    config: config["study"]

use rule * from study as study_*

rule clean_results:
    input: "raw.csv"
    output: "races.csv"
    shell: "cp {{input}} {{output}}"

rule best_model:
    default_target: True
    input: "imported/models.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"

onsuccess:
    study.onsuccess()
"""


def test_an_edit_to_a_rule_reruns_it(finished):
    for folder in ("workflow", "profiles"):
        shutil.copytree(ROOT / folder, finished.folder / folder)
    shutil.copy(ROOT / "config.yaml", finished.folder)
    snakefile, rule = (
        shutil.copy(ROOT / "Snakefile", finished.folder),
        finished.folder / "workflow/rules/bet.smk",
    )
    rule.write_text(rule.read_text().replace('"{params.hodgerank}', '"nice {params.hodgerank}'))
    counts = job_counts(finished.run("--dry-run", "--snakefile", snakefile))
    assert set(counts) == {"place_bets", "write_report", "all", "total"}


def test_a_finished_run_does_not_wait_out_the_limit_on_the_rate_of_jobs(finished):
    (finished.layout.outdir / "models.csv").unlink()
    finished.run("--max-jobs-per-timespan", "100/1h")
    assert (finished.layout.outdir / "models.csv").exists()


@pytest.mark.slow
def test_another_workflow_imports_the_study_with_its_own_config(fresh, undisturbed):
    """It runs under Snakemake's default settings, without the study's profile."""
    copy = fresh.folder / "copy.csv"
    (fresh.folder / "Snakefile").write_text(IMPORTING.format(snakefile=str(ROOT / "Snakefile")))
    fresh.options = ("--cores", "2", "--snakefile", "Snakefile")
    for name in ("raw.csv", "races.csv"):
        shutil.copy(fresh.folder / TINY["results"], fresh.folder / name)
    settings = TINY | {"results": "races.csv", "outdir": "imported"}
    fresh.settings = {"study": settings}
    assert rules_run(fresh.run())["study_rate_windows"] == 2
    assert copy.read_bytes() == (undisturbed.layout.outdir / "models.csv").read_bytes()
    assert "Nothing to be done" in fresh.run()

    settings["seed"] = 5
    assert set(rules_run(fresh.run())) == {"study_fit_models", "best_model"}

    before = copy.read_bytes()
    runs = tiny_results()
    runs[runs["date"] != "2020-07-26"].to_csv(fresh.folder / "raw.csv", index=False)
    assert rules_run(fresh.run())["study_rate_windows"] == 1
    assert before != copy.read_bytes() == (fresh.folder / "imported/models.csv").read_bytes()


@pytest.mark.slow
def test_snakemakes_report_shows_the_figures(finished):
    finished.run("--report", "snakemake.html")
    page = (finished.folder / "snakemake.html").read_text()
    figures = {path.name for path in finished.layout.outdir.glob("figures/*.svg")}
    assert set(re.findall(r'"filename": ?"(\w+\.svg)"', page)) == figures != set()
    assert "data:image/svg" in page


def test_every_job_records_its_own_time_and_memory(undisturbed):
    paths = undisturbed.layout.benchmarks.rglob("*.tsv")
    jobs = pd.concat({path.stem: pd.read_csv(path, sep="\t") for path in paths}).droplevel(1)
    stages = ["bet", "fit", "gather", "read", "report", "standings"]
    assert sorted(jobs.index) == ["2020-06-03", "2020-07-01", *stages]
    assert (jobs["max_rss"] > 50).all()  # any process that has loaded NumPy and HDF5
    assert (jobs["cpu_time"] > 0.02).all()

    hours = (jobs["s"] * jobs["cores"]).sum() / 3600
    said = re.search(r"used (\S+) core-hours", undisturbed.log_file.read_text())
    assert float(said[1]) == pytest.approx(hours, rel=0.01)
    assert "core-hours" in undisturbed.layout.report.read_text()


def test_the_schema_is_current_and_checks_configs():
    assert SCHEMA.read_text(encoding="utf-8") == config_schema(), "run tests/config_manual.py"
    validator = jsonschema.Draft202012Validator(json.loads(config_schema()))
    for path in (ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")):
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    assert not validator.is_valid({"decay": 90})
    assert not validator.is_valid({"ranks": 0})
