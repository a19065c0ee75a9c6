"""A user's function gets all that a built-in rating does."""

import json
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess
from function_cases import MEAN_PLACE, ONLINE_WINS, RACING, races
from studies import ROOT, Study

from hodgerank import predict, run_study
from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("own functions")


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    (folder / "places.py").write_text(MEAN_PLACE)
    (folder / "mine.py").write_text("from places import rate")
    settings = RACING | {
        "ratings": ["mine", "elo"],
        "factors": [],
        "functions": {"mine": {"function": f"{folder}/mine.py:rate", "every_days": 7}},
        "search": {"mine.last": [1, 50]},
        "windows_per_job": 8,
    }
    return InProcess(folder, races(), **settings).run()


def test_a_search_chooses_a_parameter_and_the_models_use_it(searched):
    search = searched.table("search")
    assert search["mine.last"].tolist() == [1, 50]
    assert search["chosen"].tolist() == [False, True]
    assert searched.table("models").set_index("model").loc["mine", "r2"] > 0
    assert "odds+mine" in searched.table("betting")["model"].tolist()
    page = searched.layout.report.read_text()
    assert "a function of your own" in page
    assert str(searched.folder) not in page


def test_the_standings_are_from_all_the_results(searched):
    standings = searched.table("standings").set_index("name")
    runs = races()
    places = pd.to_numeric(runs["position"], errors="coerce").groupby(runs["horse"]).mean()
    np.testing.assert_allclose(standings["mine"], -places[standings.index], rtol=1e-5)
    assert standings["sd"].notna().any()


def test_predict_gives_the_studys_own_forecast(searched):
    runs = races()
    card = runs[runs["date"] == runs["date"].max()].drop(columns=["position", "beaten_lengths"])
    forecast = predict(searched.settings, card, model="odds+mine").set_index(["race_id", "horse"])
    expected = searched.forecasts()["odds+mine"][forecast.index]
    np.testing.assert_allclose(forecast["probability"], expected, atol=1e-5)
    assert forecast["sd"].notna().any()


def test_an_edit_to_an_imported_file_rates_that_function_again_and_nothing_else(searched):
    before = searched.batches()
    helper = searched.folder / "places.py"
    assert searched.run().rated_since(before) == []
    helper.write_text(MEAN_PLACE.replace("sign=-1", "sign=-100"))
    try:
        with pytest.raises(InputError, match="stale: it ran with another `functions`"):
            predict(searched.settings, races().tail(5))
        rated = searched.run().rated_since(before)
        assert rated == sorted(name for name, _ in before if name.startswith("mine"))
        assert searched.table("ratings")["mine"].max() <= -100
    finally:
        helper.write_text(MEAN_PLACE)
        searched.run()


def test_a_trial_call_sizes_the_batches(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\ndef rate(past, card):\n    time.sleep(0.1)\n    return card['weight_lb']"
    )
    settings = {"ratings": ["slow"], "functions": {"slow": f"{tmp_path}/slow.py:rate"}}
    plan = InProcess(tmp_path, races(), **RACING, **settings, factors=[]).planned()
    (batch,) = plan.batches
    assert plan.batch_costs[batch].seconds >= 0.1 * len(plan.batches[batch].days) > 3
    assert plan.batch_costs[batch].bytes > 50e6


def test_a_model_saved_by_the_trial_call_is_refused_before_any_day_is_rated(tmp_path):
    saving = f"""
import pathlib, pickle
saved, learn = pathlib.Path({str(tmp_path / "model")!r}), rate
if saved.exists():
    wins, learnt = pickle.loads(saved.read_bytes())

def rate(past, card):
    answer = learn(past, card)
    saved.write_bytes(pickle.dumps((wins, learnt)))
    return answer
"""
    (tmp_path / "saving.py").write_text(ONLINE_WINS + saving)
    settings = {"ratings": ["mine"], "functions": {"mine": f"{tmp_path}/saving.py:rate"}}
    with pytest.raises(InputError, match="`mine` cannot be used: it rates 2020-03-01 differently"):
        InProcess(tmp_path, races(), **RACING, **settings, factors=[]).planned()


def test_a_function_given_itself_is_rated_anew_and_can_predict(tmp_path):
    scale = [1.0]

    def weight(past, card):
        return scale[0] * card["weight_lb"]

    settings = RACING | {"functions": {"mine": weight}, "ratings": "mine", "outdir": tmp_path}
    first = run_study(races(), **settings)
    scale[0] = 2.0
    second = run_study(races(), **settings)
    np.testing.assert_allclose(second.ratings["mine"], 2 * first.ratings["mine"])
    card = races().tail(4).drop(columns="odds")
    assert predict(second.settings, card)["rating"].tolist() == (2 * card["weight_lb"]).tolist()


def test_predict_keeps_off_the_card_what_the_study_found_to_leak():
    def sees_leak(past, card):
        return card["weight_lb"] + 1000 * ("gap" in card)

    runs = races().assign(gap=races()["beaten_lengths"])
    study = run_study(runs, **RACING, functions={"mine": sees_leak}, ratings="mine")
    card = runs.tail(4).drop(columns="odds")
    assert predict(study.settings, card)["rating"].tolist() == card["weight_lb"].tolist()


def test_a_function_of_real_cards_alone_gets_a_study_and_may_search_any_values(caplog):
    days = set(pd.to_datetime(races()["date"]))

    def picky(past, card, options):
        assert card["date"][0] in days
        return card["weight_lb"] ** (2 if options else 1)

    search = {"mine.options": [None, "squared", {"power": 2}]}
    functions = {"mine": {"function": picky, "every_days": 28}}
    study = run_study(races(), **RACING, functions=functions, ratings="mine", search=search)
    assert len(study.search) == 3
    assert study.standings["mine"].isna().all()
    assert "`mine` has no standings" in caplog.text


@pytest.mark.slow
def test_the_workflow_finds_a_fault_keeps_batches_and_archives_the_function(tmp_path):
    study = Study.tiny(tmp_path)
    study.settings |= {
        "ratings": ["elo", "mine"],
        "functions": {"mine": {"function": "my code/mine.py:rate", "every_days": 7}},
        "search": {"mine.half_life": [30, "1e3"]},
    }
    code = tmp_path / "my code"
    code.mkdir()
    shutil.copy(ROOT / "examples/recent_form.py", code)
    (code / "mine.py").write_text("def rate(past, card, half_life):\n    return card['won']")
    log = study.run(succeeds=False)
    assert log.count("the function `mine` (my code/mine.py:rate) failed on 2020-06-03") == 1
    assert "line 2, in rate" in log
    assert study.batches() == set()

    (code / "mine.py").write_text("import hypothesis\nfrom recent_form import rate\n")
    study.run()
    before = study.batches()
    with (code / "recent_form.py").open("a") as file:
        file.write("# edited\n")
    study.run(target="archive")
    assert len(study.batches() & before) == 2  # Elo's
    assert len(study.batches() - before) == 3  # two candidates', and the winner's holdout

    with tarfile.open(study.layout.archive) as archive:
        archive.extractall(tmp_path / "elsewhere", filter="data")
    shutil.rmtree(code)
    unpacked = tmp_path / "elsewhere/hodgerank-archive"
    locked = json.loads((unpacked / "manifest.json").read_text())["environment"]
    assert "hypothesis" in [package["name"] for package in locked["conda"] + locked["pip"]]
    command = [sys.executable, "-P", "-m", "hodgerank", "reproduce", unpacked, "--cores", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "environment,matches" in done.stdout
