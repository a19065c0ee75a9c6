"""The workflow does what Snakemake's users expect of one: reruns after edits, modules, reports and a schema."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml
from config_manual import SCHEMA, config_schema
from studies import ROOT, TINY, job_counts

from hodgerank.config import load_config
from hodgerank.study.planning import code
from hodgerank.study.planning.planner import plan_study

pytestmark = pytest.mark.xdist_group("local workflow")

IMPORTING = """
module study:
    snakefile: {snakefile!r}
    config: config["study"]

use rule * from study as study_*

rule best_model:
    default_target: True
    input: "imported/models.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"

onsuccess:
    study.onsuccess()
"""


@pytest.mark.parametrize(
    ("edited", "redone"),
    [
        ("consensus/borda.py", []),
        ("report/templates/report.html", ["report"]),
        ("market/betting.py", ["bet", "report"]),
        ("market/logit.py", ["fit", "bet", "report"]),
        ("ratings/windows/daily.py", ["rate", "gather", "standings", "fit", "bet", "report"]),
        (
            "contests/reading/race_rows.py",
            ["read", "standings", "report"],
        ),  # the others go by what was read
    ],
)
def test_an_edit_to_a_stages_code_reruns_it_and_what_follows(
    undisturbed, tmp_path, monkeypatch, edited, redone
):
    package = shutil.copytree(
        code.PACKAGE, tmp_path / "hodgerank", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / edited).write_text((package / edited).read_text() + "\n")
    monkeypatch.setattr(code, "PACKAGE", package)
    monkeypatch.chdir(undisturbed.folder)
    study = plan_study(load_config(TINY), slots=2)
    plan = study.plan
    done = {
        "read": plan.history not in study.outdated,
        "rate": all(path.exists() for path in plan.rating_files),
    }
    done |= {stage: plan.folder(stage).exists() for stage in plan.stages}
    assert [stage for stage in done if not done[stage]] == redone


def test_each_path_that_is_assigned_to_a_stage_exists():
    assert [part for part in code.STAGES_OF if not (code.PACKAGE / part).exists()] in (
        [],
        ["bundled"],
    )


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
    assert set(counts) == {"place_bets", "write_report", "publish_file", "all", "total"}


def test_a_finished_run_does_not_wait_out_the_limit_on_the_rate_of_jobs(finished):
    (finished.layout.outdir / "models.csv").unlink()
    finished.run("--max-jobs-per-timespan", "100/1h")
    assert (finished.layout.outdir / "models.csv").exists()


@pytest.mark.slow
def test_another_workflow_imports_the_study_with_its_own_config(fresh, undisturbed):
    """It runs under Snakemake's default settings, without the study's profile."""
    (fresh.folder / "Snakefile").write_text(IMPORTING.format(snakefile=str(ROOT / "Snakefile")))
    fresh.options = ("--cores", "2", "--snakefile", "Snakefile")
    fresh.settings = {"study": TINY | {"outdir": "imported"}}
    assert job_counts(fresh.run())["study_rate_windows"] == 2
    assert (fresh.folder / "copy.csv").read_bytes() == (
        undisturbed.layout.outdir / "models.csv"
    ).read_bytes()
    assert "Nothing to be done" in fresh.run()

    fresh.settings["study"]["seed"] = 5
    assert set(job_counts(fresh.run())) == {
        "study_fit_models",
        "study_publish_file",
        "best_model",
        "total",
    }
    assert len(list(fresh.folder.glob("imported/work/plan-*"))) == 1


@pytest.mark.slow
def test_snakemakes_report_shows_the_figures(finished):
    finished.run("--report", "snakemake.html")
    page = (finished.folder / "snakemake.html").read_text()
    figures = {path.name for path in finished.layout.figures.glob("*.svg")}
    assert set(re.findall(r'"filename": ?"(\w+\.svg)"', page)) == figures != set()
    assert "data:image/svg" in page


def test_every_stage_leaves_a_benchmark(undisturbed):
    names = sorted(path.stem.partition("-")[0] for path in undisturbed.layout.benchmarks.iterdir())
    assert names == ["bet", "fit", "gather", "rate", "rate", "report", "standings"]


def test_the_schema_is_current_and_checks_configs():
    assert SCHEMA.read_text(encoding="utf-8") == config_schema(), "run tests/config_manual.py"
    validator = jsonschema.Draft202012Validator(json.loads(config_schema()))
    for path in (ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")):
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    assert not validator.is_valid({"decay": 90})
    assert not validator.is_valid({"ranks": 0})
