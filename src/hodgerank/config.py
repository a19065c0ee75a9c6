"""The study's settings: one model behind `config.yaml`, its checks and its manual."""

import difflib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from hodgerank.contests.reading import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.tables.header import snake_case
from hodgerank.io.tables.spellings import calendar_day, number
from hodgerank.io.yaml_text import MAX_SIZE, YamlLimit, parse_yaml
from hodgerank.market.names import ELO, MARKET, ODDS, UNIFORM, Models, features_of, model_features
from hodgerank.market.parameters import MarketParameters
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.registry import (
    RANK,
    RATINGS,
    RatingSettings,
    in_order,
    make_raters,
    rater_of,
    rating_behind,
)
from hodgerank.settings import Settings

Group = TypeVar("Group", bound=Settings)

# The study's own tables and models use these names.
RESERVED = {
    ODDS,
    MARKET,
    UNIFORM,
    "date",
    "race_id",
    "horse",
    "component",
    "model",
    "data",
    "unrated",
}
SEARCHABLE = list(RatingSettings.model_fields)
MAX_CANDIDATES = 500


def as_path(value: object) -> Path:
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError(
            "should be a path (write ./ before one that looks like a number or a date)"
        )
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError("starts with the home folder of an unknown user") from None


def as_period(value: Any) -> tuple[date, date]:
    try:
        first, last = (date.fromisoformat(str(day)) for day in value)
    except (TypeError, ValueError):
        raise ValueError(
            "should be two dates of the calendar, such as [2019-01-01, 2022-12-31]"
        ) from None
    if first > last:
        raise ValueError("ends before it starts")
    return first, last


def as_day(value: object) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(
            "should be dates of the calendar, such as [2023-01-01, 2023-06-04]"
        ) from None


def other_readings(value: object) -> list[object]:
    """List what some text may mean as a keyword, as a number or as dates."""
    readings: list[object] = []
    if isinstance(value, str):
        readings += [
            "-".join(value.lower().split()),
            number(value, "point"),
            number(value, "comma"),
        ]
    if isinstance(days := value.split(" to ") if isinstance(value, str) else value, list):
        for order in ("day-first", "month-first"):
            readings.append(
                [calendar_day(day, order) if isinstance(day, str) else day for day in days]
            )
    return [reading for reading in readings if reading is not None]


def as_lists(mapping: object, expected: str) -> dict[Any, Sequence[Any]]:
    """Give each key of a mapping a list, where it has one value. `expected` describes the mapping, for the error."""
    if not isinstance(mapping, dict | None):
        raise ValueError(f"should hold {expected}")
    return {
        key: values if isinstance(values, list | tuple) else [values]
        for key, values in (mapping or {}).items()
    }


def as_model(name: str) -> str:
    return "+".join(snake_case(term.strip()) for term in name.split("+"))


RatingName = Annotated[str, AfterValidator(snake_case)]  # as the results' own columns are named
ModelName = Annotated[str, AfterValidator(as_model)]
UserPath = Annotated[Path, BeforeValidator(as_path)]
Period = Annotated[tuple[date, date], BeforeValidator(as_period)]


class StudyOptions(Settings):
    results: tuple[UserPath, ...] | None = Field(
        None,
        description="A results file, folder or pattern, or a list of them. Unset: a small simulated history.",
    )
    outdir: UserPath = Field(
        Path("results"), description="The folder for all that the study writes."
    )
    train: Period | None = Field(
        None,
        description="The first and last day on which the models are fitted. "
        "Unset: from a year after the first race until the holdout.",
    )
    holdout: Period | None = Field(
        None,
        description="The first and last day on which they are scored and bet, after `train`. Unset: the last year.",
    )
    harmonic_days: tuple[Annotated[date, BeforeValidator(as_day)], ...] | None = Field(
        None,
        description="Race days of `train` or `holdout` whose `harmonic_share` is added to `windows.csv`. "
        "Each takes seconds to minutes. Unset: none.",
    )
    segments: tuple[RatingName, ...] = Field(
        (),
        max_length=32,
        description="Columns that describe the race, such as `race_type`. [`segments.csv`](outputs.md#segmentscsv) "
        "gives the gain and the return for each of their values, as it does by year and by band of odds.",
    )


class RatingChoice(Settings):
    ratings: tuple[RatingName, ...] = Field(
        ("hodge", "local"),
        min_length=1,
        max_length=32,
        description=f"Any of {', '.join(f'`{name}`' for name in RATINGS)}, and columns of the results that hold "
        "[your own ratings](own-rating.md). Each is fitted alone and beside the odds.",
    )


class ModelOptions(Settings):
    baseline: Literal["odds", "elo"] | None = Field(
        None,
        description="What the ratings are tested against. With `elo`, no model has the odds and nothing is bet. "
        "Unset: `odds` if the results have any.",
    )
    models: tuple[ModelName, ...] = Field(
        (),
        max_length=32,
        description="Further models, such as `odds+form+my_figure`. Each is tested against itself less its last term.",
    )
    ranked: tuple[RatingName, ...] = Field(
        (),
        description="Entries of `ratings` whose rank in the race is also modelled, as `hodge_rank` and so on. "
        "Not `form`, nor your own columns.",
    )
    only: dict[str, tuple[str | bool | int | float | None, ...]] | None = Field(
        None,
        description="Model and bet on only the races with one of these values in each of these columns, such as "
        "`{handicap: 1, surface: [turf, dirt]}`. All races are still rated. Unset: every race.",
    )
    refit_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Fit the models again every so many days of the holdout, on all earlier races. Unset: fit once.",
    )
    search: dict[str, tuple[Any, ...]] | None = Field(
        None,
        description="Values to try for settings of the ratings, such as `{decay_days: [90, 180, 360]}`; "
        "see [searching](models.md#searching-for-settings). Unset: no search.",
    )
    search_by: tuple[ModelName, ...] | None = Field(
        None,
        description="The models whose mean validation R² chooses the winner. "
        "Unset: each rating, alone, that a searched setting affects.",
    )

    @field_validator("only", mode="before")
    @classmethod
    def check_filter(cls, only: object) -> object:
        lists = as_lists(only, "columns with their values, such as `{handicap: 1}`")
        for key, values in lists.items():
            if not values or not all(
                isinstance(value, str | int | float | None) for value in values
            ):
                raise ValueError(f"should give `{key}` a word or a number, or a list of them")
        return lists or None

    @field_validator("search", mode="before")
    @classmethod
    def check_grid(cls, grid: Any) -> object:
        lists = as_lists(grid, "settings with their values, such as `decay_days: [90, 180]`")
        for key, values in lists.items():
            if key not in SEARCHABLE:
                raise ValueError(
                    f"names `{key}`, which is no setting of a rating: {suggestion(str(key), SEARCHABLE)}"
                )
            if not values or grid[key] is None:
                raise ValueError(f"lists no value for `{key}`")
        if (count := math.prod(map(len, lists.values()))) > MAX_CANDIDATES:
            raise ValueError(
                f"has {count:,} combinations, and the limit is {MAX_CANDIDATES}: list fewer values"
            )
        return lists or None


class JobOptions(Settings):
    windows_per_job: Literal["auto"] | Annotated[int, Field(ge=1)] = Field(
        "auto",
        description="How many daily windows a job solves. `auto` batches them so that start-up costs little.",
    )
    ranks: int = Field(1, ge=1, description="MPI ranks a job. More than one needs PETSc.")
    solver: Literal["auto", "petsc", "scipy"] = Field(
        "auto", description="`auto` is `petsc` where that is installed, else `scipy`."
    )
    keep_complexes: bool = Field(
        False, description="Also write each window's complex to `outdir/complexes`."
    )
    archive_inputs: bool = Field(
        True,
        description="Whether `snakemake archive` packs the results files, or only their checksums.",
    )
    archive_environment: bool = Field(
        False,
        description="Whether it also packs the conda environment, to reproduce with no network.",
    )


class Config(
    JobOptions,
    MarketParameters,
    ModelOptions,
    RatingSettings,
    RatingChoice,
    ReadOptions,
    StudyOptions,
):
    """Every key of a config file."""

    def group(self, kind: type[Group]) -> Group:
        """One group's settings alone, such as `config.group(ReadOptions)`."""
        return kind(**{key: getattr(self, key) for key in kind.model_fields})

    @property
    def periods(self) -> tuple[tuple[date, date], tuple[date, date]]:
        """The first and last days of `train` and of `holdout`, once planning has filled them in."""
        assert self.train and self.holdout
        return self.train, self.holdout

    @property
    def raters(self) -> list[Rater]:
        """The raters that compute `ratings`."""
        return make_raters(self.ratings, dict(self))

    @property
    def model_features(self) -> Models:
        """The features of each of the study's models."""
        ratings = in_order([*self.ratings, *(rating + RANK for rating in self.ranked)])
        return model_features(ratings, self.models, self.baseline or ODDS)

    @field_validator("*", mode="before")
    @classmethod
    def refuse_booleans(cls, value: object, info: ValidationInfo) -> object:
        # YAML reads yes, no, on and off as booleans, which would pass for the numbers 1 and 0.
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation not in (
            bool,
            bool | None,
        ):
            raise ValueError("should not be yes or no")
        return value

    @field_validator(
        "results",
        "harmonic_days",
        "ratings",
        "models",
        "ranked",
        "search_by",
        "segments",
        mode="before",
    )
    @classmethod
    def accept_one_for_a_list(cls, value: object, info: ValidationInfo) -> object:
        if value == [] and info.field_name not in ("models", "ranked", "segments"):
            raise ValueError("is an empty list")
        if isinstance(value, str) and info.field_name not in ("results", "harmonic_days"):
            return value.split(",")
        return value if value is None or isinstance(value, list | tuple) else [value]

    @field_validator("*", mode="wrap")
    @classmethod
    def accept_other_spellings(cls, value: object, validate: Callable[[object], object]) -> object:
        """Take `0,5`, `Day first` or `31/12/2022` where just one reading of it is valid."""
        try:
            return validate(value)
        except ValidationError:
            valid = set()
            for reading in other_readings(value):
                with suppress(ValidationError):
                    valid.add(validate(reading))
            if len(valid) != 1:
                raise
            return valid.pop()

    @field_validator(
        "results", "harmonic_days", "ratings", "models", "ranked", "search_by", "segments"
    )
    @classmethod
    def refuse_repeats(cls, values: tuple | None) -> tuple | None:
        for value in values or ():
            if values and values.count(value) > 1:
                raise ValueError(f"lists {value} twice")
        return values

    @model_validator(mode="after")
    def check_model_terms(self) -> Self:
        for rating in self.ratings:
            if rating in RESERVED:
                raise ValueError(
                    f"`ratings` lists {rating}, a name that the study uses: give your column another"
                )
            if rating_behind(rating) != rating:
                raise ValueError(
                    f"`ratings` lists {rating}: list {rating_behind(rating)} there and under `ranked`"
                )
        for rating in self.ranked:
            if (
                rating not in self.ratings
                or rating not in RATINGS
                or rater_of(rating).FITS_FORECAST
            ):
                raise ValueError(
                    f"`ranked` lists {rating}, but takes only built-in `ratings` that fit no forecast"
                )
        known = {MARKET, *self.ratings, *(rating + RANK for rating in self.ranked)}
        for model in self.models:
            if self.baseline == ELO and MARKET in features_of(model):
                raise ValueError(f"`models` lists {model}, but this study is without odds")
            for term in (terms := features_of(model)):
                if term not in known or terms.count(term) > 1:
                    problem = "comes twice" if term in known else "is not in `ratings`"
                    raise ValueError(f"`models` lists {model}, in which `{term}` {problem}")
        return self

    @model_validator(mode="after")
    def refuse_conflicts(self) -> Self:
        if self.train and self.holdout and self.holdout[0] <= self.train[1]:
            relation = "comes before" if self.holdout[1] < self.train[0] else "overlaps"
            raise ValueError(
                f"`holdout` ({self.holdout[0]} to {self.holdout[1]}) {relation} `train` "
                f"({self.train[0]} to {self.train[1]}): it must start after the training ends"
            )
        if self.search_by and not self.search:
            raise ValueError("`search_by` is set, but there is no `search`")
        if self.ranks > 1 and self.solver == "scipy":
            raise ValueError(f"`ranks` is {self.ranks}, but `solver: scipy` runs on one rank")
        return self


def load_config(mapping: Mapping[str, Any]) -> Config:
    """Check settings, and fill in the defaults of those left out.

    Args:
        mapping: Config keys and their values.

    Raises:
        InputError: Naming the first unknown key or bad value.

    >>> load_config({"decay_days": 90}).decay_days
    90.0
    >>> load_config({"decay": 90})
    Traceback (most recent call last):
    hodgerank.errors.InputError: unknown config key `decay`: did you mean `decay_days`?
    """
    for key in mapping:
        if key not in Config.model_fields:
            raise InputError(
                f"unknown config key `{key}`: {suggestion(str(key), list(Config.model_fields))}"
            )
    try:
        return Config.model_validate(dict(mapping))
    except ValidationError as error:
        raise InputError(explain(error, mapping)) from None


def read_settings(path: Path) -> dict[str, Any]:
    """Return the keys and values of a YAML file, for `load_config` to check."""
    if not path.exists():
        raise InputError(f"{path}: no such config file")
    with path.open("rb") as stream:
        settings = parse_yaml(stream.read(MAX_SIZE + 1), path)
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} should hold lines of the form `key: value`")
    return settings or {}


def parse_override(text: str) -> tuple[str, Any]:
    """Return the key and value of a `--config` entry such as `bank=250`."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--config takes KEY=VALUE, such as bank=250, not {text[:60]!r}")
    return key, parse_yaml(value, f"--config {key}")


def check_overrides(entries: list[str]) -> None:
    """Refuse `--config` entries that pass the limits on YAML. Snakemake takes one that is not YAML as text."""
    for entry in entries:
        try:
            parse_override(entry)
        except InputError as error:
            if isinstance(error, YamlLimit):
                raise


def suggestion(key: str, keys: list[str]) -> str:
    close = difflib.get_close_matches(key.lower(), keys, n=1)
    return f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(keys)}"


def explain(error: ValidationError, mapping: Mapping[str, Any]) -> str:
    """Describe the first bad key, with a reason for each type that it may have."""
    problems = error.errors()
    place = problems[0]["loc"]
    reasons = [
        problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        for problem in problems
        if problem["loc"][:1] == place[:1]
        and (problem["type"] != "too_short" or problem is problems[0])
    ]
    reason = ", or ".join(dict.fromkeys(reasons))
    if not place:
        return f"bad config: {reason}"
    given = json.dumps(mapping.get(str(place[0])), default=str, ensure_ascii=False, skipkeys=True)
    return f"bad config: `{place[0]}` {reason} (it is {given[:200]})"
