from datetime import date, datetime
from pathlib import Path

import pytest
from config_manual import PAGE, manual

from hodgerank.config import Config, load_config, read_settings
from hodgerank.errors import InputError
from hodgerank.ratings.windows.parameters import RatingParameters

ROOT = Path(__file__).parents[1]
TRAIN = ["2019-01-01", "2022-12-31"]
NOT_BOOLEAN = [key for key, field in Config.model_fields.items() if field.annotation is not bool]


def test_the_manual_is_current():
    assert PAGE.read_text(encoding="utf-8") == manual(), (
        "run: envs/run python tests/config_manual.py"
    )


def test_the_shipped_file_holds_the_defaults():
    assert load_config(read_settings(ROOT / "config.yaml")) == Config()


def test_settings_as_people_write_them(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    config = load_config(
        {
            "results": "~/a.csv",
            "ratings": "hodge",
            "train": [date(2019, 1, 1), 20221231],
            "decay_days": "1e2",
        }
    )
    assert config.results == (Path("/home/ann/a.csv"),)
    assert config.train == (date(2019, 1, 1), date(2022, 12, 31))
    assert config.group(RatingParameters) == RatingParameters(ratings=("hodge",), decay_days=100)
    assert load_config(config.model_dump(mode="json")) == config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"kelly-fraction": 1},
            "unknown config key `kelly-fraction`: did you mean `kelly_fraction`?",
        ),
        ({"RANKS": 1}, "did you mean `ranks`?"),
        ({7: 1}, "unknown config key `7`: the keys are results, outdir"),
        ({"decay_days": 0}, "`decay_days` should be greater than 0 (it is 0)"),
        ({"decay_days": float("nan")}, "`decay_days` should be a finite number"),
        ({"decay_days": None}, "`decay_days` should be a valid number"),
        ({"decay_days": "1,095"}, "`decay_days` should be a valid number"),
        ({"kelly_fraction": "0,5"}, "`kelly_fraction` should be a valid number"),
        ({"markets": "total"}, "`markets` must list win"),
        ({"window_days": 1.5}, "`window_days` should be a valid integer"),
        (
            {"windows_per_job": 0},
            "`windows_per_job` should be 'auto', or should be greater than or equal to 1",
        ),
        ({"ratings": ["hodge", "Odds"]}, "`ratings` lists odds, a name that the study uses"),
        ({"ratings": "hodge_rank"}, "list hodge there and under `ranked`"),
        ({"models": "odds+hodge+elo"}, "in which `elo` is not in `ratings`"),
        ({"models": "odds + Hodge + hodge"}, "in which `hodge` comes twice"),
        ({"ratings": ["hodge", "hodge"]}, "`ratings` lists hodge twice"),
        ({"ratings": []}, "`ratings` is an empty list"),
        ({"results": []}, "`results` is an empty list"),
        ({"results": ""}, "`results` should be a path"),
        ({"outdir": 10}, "`outdir` should be a path"),
        ({"train": TRAIN[::-1]}, "`train` ends before it starts"),
        ({"train": [2019, 2022]}, "`train` should be two dates"),
        ({"train": [0, 86400]}, "`train` should be two dates"),
        ({"train": ["01/02/2019", "01/02/2022"]}, "`train` should be two dates"),
        ({"train": [datetime(2019, 1, 1, 12), "2022-12-31"]}, "`train` should be two dates"),
        ({"holdout": date(2023, 1, 1)}, "`holdout` should be two dates"),
        (
            {"train": TRAIN, "holdout": ["2022-12-31", "2023-12-31"]},
            "overlaps `train` (2019-01-01 to 2022-12-31)",
        ),
        ({"train": TRAIN, "holdout": ["2018-01-01", "2018-12-31"]}, "comes before `train`"),
        ({"ranks": 2, "solver": "scipy"}, "`solver: scipy` runs on one rank"),
        *(({key: True}, f"`{key}` should") for key in NOT_BOOLEAN),
    ],
)
def test_a_bad_setting_is_named_in_one_line(settings, message):
    with pytest.raises(InputError) as error:
        load_config(settings)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_bytes("results: é.csv\r\nranks: 2\r\n".encode(encoding))
    assert read_settings(tmp_path / "mine.yaml") == {"results": "é.csv", "ranks": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ranks: 1\nranks: 2\n", "sets `ranks` twice"),
        (b"ranks=2\n", "key: value"),
        (b"ranks: 1\n\tfloor: 2\n", "line 2"),
        (b"train: [2019-01-01, 2022-02-30]\n", "range"),
        (b"results: \xe9.csv\n", "cannot be read as YAML"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(InputError, match=rf"mine\.yaml .*{message}"):
        read_settings(tmp_path / "mine.yaml")


def test_a_list_of_one_needs_no_brackets():
    typed = {"factors": "jockey", "trust": "odds", "columns": {"Horse": "Name", "Off": "off"}}
    clean = {"factors": ["jockey"], "trust": ["odds"], "columns": {"horse": "Name", "off": "off"}}
    assert load_config(typed) == load_config(clean)


def test_an_alias_may_repeat_a_value(tmp_path):
    (tmp_path / "mine.yaml").write_text("ratings: &both [hodge, local]\nranked: *both\n")
    assert load_config(read_settings(tmp_path / "mine.yaml")).ranked == ("hodge", "local")


def test_names_may_be_listed_in_one_text_and_in_any_case():
    assert load_config({"ratings": "Hodge, LOCAL"}) == load_config({"ratings": ["hodge", "local"]})
