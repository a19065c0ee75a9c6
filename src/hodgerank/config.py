"""The study's settings: one model behind `config.yaml`, its checks and its manual."""

import difflib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from hodgerank.contests.names import WIN
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.yaml_text import MAX_SIZE, YamlLimit, parse_yaml
from hodgerank.ratings.functions.settings import parameter_named, without_folders
from hodgerank.ratings.registry import RatingSettings
from hodgerank.settings import Settings
from hodgerank.study.setting_types import Day, ModelName, UserPath, as_lists
from hodgerank.study.settings import BetSettings, FitSettings

Group = TypeVar("Group", bound=Settings)

UNSEARCHABLE = ("keep_complexes", "forecasts", "functions")
SEARCHABLE = [key for key in RatingSettings.model_fields if key not in UNSEARCHABLE]
MAX_CANDIDATES = 500
# Keys that take a list, or one value for it. Those that take names also take `a,b`.
LISTS_OF_NAMES = ("ratings", "markets", "models", "ranked", "search_by", "segments")
LISTS = ("results", "harmonic_days", *LISTS_OF_NAMES)
MAY_BE_EMPTY = ("models", "ranked", "segments")


class FileOptions(Settings):
    results: tuple[UserPath, ...] | None = Field(
        None,
        description="A results file, folder or pattern, or a list of them. "
        "Unset: a small simulated history.",
    )
    outdir: UserPath = Field(
        Path("results"), description="The folder for all that the study writes."
    )


class StudyOptions(Settings):
    search: dict[str, tuple[Any, ...]] | None = Field(
        None,
        description="Values to try for settings of the ratings, such as "
        "`{decay_days: [90, 180, 360]}`, or `{kick.drift: [0.05, 0.1]}` for a function; "
        "see [searching](models.md#searching-for-settings). Unset: no search.",
    )
    search_by: tuple[ModelName, ...] | None = Field(
        None,
        description="The models whose mean validation R² chooses the winner. "
        "Unset: each rating, alone, that a searched setting affects.",
    )
    harmonic_days: tuple[Day, ...] | None = Field(
        None,
        description="Race days of `train` or `holdout` whose `harmonic_share` is added to "
        "`windows.csv`. Each takes seconds to minutes. Unset: none.",
    )

    @field_validator("search", mode="before")
    @classmethod
    def check_grid(cls, grid: Any) -> object:
        lists = as_lists(grid, "settings with their values, such as `decay_days: [90, 180]`")
        for key, values in lists.items():
            if key not in SEARCHABLE and not parameter_named(str(key)):
                hint = suggestion(str(key), SEARCHABLE)
                raise ValueError(f"names `{key}`, which is no setting of a rating: {hint}")
            if not values or grid[key] is None:
                raise ValueError(f"lists no value for `{key}`")
        count = math.prod(len(values) for values in lists.values())
        if count > MAX_CANDIDATES:
            raise ValueError(
                f"has {count:,} combinations, and the limit is {MAX_CANDIDATES}: list fewer values"
            )
        return lists or None


class JobOptions(Settings):
    windows_per_job: Literal["auto"] | Annotated[int, Field(ge=1)] = Field(
        "auto",
        description="How many daily windows a job solves. "
        "`auto` takes a calendar year at a time, so that start-up costs little.",
    )
    ranks: int = Field(1, ge=1, description="MPI ranks a job. More than one needs PETSc.")
    solver: Literal["auto", "petsc", "scipy"] = Field(
        "auto", description="`auto` is `petsc` where that is installed, else `scipy`."
    )
    archive_inputs: bool = Field(
        True,
        description="Whether `snakemake archive` packs the results files, or only their checksums.",
    )
    archive_environment: bool = Field(
        False,
        description="Whether it also packs the conda environment, to reproduce with no network.",
    )


class Config(JobOptions, BetSettings, StudyOptions, FitSettings, ReadOptions, FileOptions):
    """Every key of a config file."""

    def group(self, kind: type[Group]) -> Group:
        """Return one group's settings alone, such as `config.group(ReadOptions)`."""
        return kind.taken_from(dict(self))

    def shown(self) -> dict[str, Any]:
        """Return the settings for the report, which gets shared: without the user's folders."""
        archiving = {key for key in type(self).model_fields if key.startswith("archive_")}
        shown = self.model_dump(mode="json", exclude={"outdir", *archiving})
        shown["results"] = self.results and [path.name for path in self.results]
        shown["functions"] = without_folders(self.functions, exclude={"withheld"})
        return shown

    def fit_origin(self, digest: str) -> dict[str, Any]:
        """Return what a fit records, by which `predict` tells whether it is still current.

        Args:
            digest: That of the results up to the end of the holdout.
        """
        keys = {*FitSettings.model_fields, "search", "search_by"}
        settings = self.model_dump(mode="json", include=keys)
        settings["functions"] = without_folders(self.functions)
        return {"digest": digest, "settings": settings}

    @field_validator("*", mode="before")
    @classmethod
    def refuse_booleans(cls, value: object, info: ValidationInfo) -> object:
        # YAML reads yes, no, on and off as booleans, which would pass for the numbers 1 and 0.
        expected = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and expected not in (bool, bool | None):
            raise ValueError("should not be yes or no")
        return value

    @field_validator(*LISTS, mode="before")
    @classmethod
    def accept_one_for_a_list(cls, value: object, info: ValidationInfo) -> object:
        if value == [] and info.field_name not in MAY_BE_EMPTY:
            raise ValueError("is an empty list")
        if isinstance(value, str) and info.field_name in LISTS_OF_NAMES:
            return value.split(",")
        if value is None or isinstance(value, list | tuple):
            return value
        return [value]

    @field_validator(*LISTS)
    @classmethod
    def refuse_repeats(cls, values: tuple | None) -> tuple | None:
        seen = set()
        for value in values or ():
            if value in seen:
                raise ValueError(f"lists {value} twice")
            seen.add(value)
        return values

    @model_validator(mode="after")
    def refuse_conflicts(self) -> Self:
        if self.search_by and not self.search:
            raise ValueError("`search_by` is set, but there is no `search`")
        for key in self.search or ():
            named = parameter_named(key)
            if named and named[0] not in self.functions:
                raise ValueError(f"`search` names `{key}`, but `functions` has no `{named[0]}`")
        if self.ranks > 1 and self.solver == "scipy":
            raise ValueError(f"`ranks` is {self.ranks}, but `solver: scipy` runs on one rank")
        if WIN not in self.markets:
            raise ValueError("`markets` must list win, on whose forecasts the others build")
        return self


class BadConfig(InputError):
    """A config whose keys are known, but whose values cannot be used."""

    @property
    def reason(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return f"bad config: {self.reason}"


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
        raise BadConfig(explain(error, mapping)) from None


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
    """Refuse `--config` entries that pass the limits on YAML.

    Snakemake takes one that is not YAML as text.
    """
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
        return reason
    given = json.dumps(mapping.get(str(place[0])), default=str, ensure_ascii=False, skipkeys=True)
    return f"`{place[0]}` {reason} (it is {given[:200]})"
