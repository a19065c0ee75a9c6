"""What one run of the study will do and where its files go. Every job reads this, so it imports nothing heavy."""

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.report.names import SUFFIXES, figure_files
from hodgerank.settings import Settings
from hodgerank.study.raters import PlannedRater

Period = tuple[date, date]

# The stages that follow the ratings, in order, with their files. HDF5 is for the next stage, the rest for users.
STAGE_FILES = {
    "search": ("search.h5", "search.csv"),  # only where the config asks for one
    "gather": ("ratings.h5", "ratings.csv", "windows.csv"),
    "standings": ("standings.h5", "standings.csv"),
    "fit": (
        "fit.h5",
        "models.csv",
        "coefficients.csv",
        "comparisons.csv",
        "residuals.csv",
        "places.csv",
    ),
    "bet": ("bets.h5", "predictions.csv", "betting.csv", "bank.csv", "segments.csv"),
    "report": ("report.h5", "report.html", "periods.csv", "counts.csv"),
}


def stage_files(stage: str, searched: bool) -> list[str]:
    return [*STAGE_FILES[stage], *(figure_files(searched) if stage == "report" else ())]


def shown_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Return the config as the report shows it: without the user's folders, since a report gets shared."""
    hidden = ("outdir", "archive_inputs", "archive_environment")
    shown = {key: value for key, value in config.items() if key not in hidden}
    return shown | {
        "results": config["results"] and [Path(path).name for path in config["results"]]
    }


class Layout(Settings):
    """The paths inside `outdir`."""

    outdir: Path

    @property
    def history(self) -> Path:
        return self.outdir / "history.h5"

    @property
    def work(self) -> Path:
        return self.outdir / "work"

    @property
    def archive(self) -> Path:
        return self.outdir / "archive.tar.gz"

    @property
    def logs(self) -> Path:
        return self.outdir / "logs"

    @property
    def benchmarks(self) -> Path:
        return self.work / "benchmarks"

    @property
    def complexes(self) -> Path:
        return self.outdir / "complexes"

    @property
    def published(self) -> list[Path]:
        """The files that every study gives its user."""
        return self.copies([stage for stage in STAGE_FILES if stage != "search"])

    def copies(self, stages: Collection[str]) -> list[Path]:
        """Return the paths in `outdir` to which these stages' tables and figures are copied."""
        names = [
            name
            for stage in stages
            for name in stage_files(stage, "search" in stages)
            if not name.endswith(".h5")
        ]
        return [(self.figures if name.endswith(SUFFIXES) else self.outdir) / name for name in names]

    @property
    def figures(self) -> Path:
        return self.outdir / "figures"

    @property
    def batch_folder(self) -> Path:
        return self.work / "batches"

    def batch_file(self, batch: str) -> Path:
        return self.batch_folder / f"{batch}.h5"

    @property
    def trial_folder(self) -> Path:
        return self.work / "trials"

    def trial_file(self, trial: str) -> Path:
        return self.trial_folder / f"{trial}.h5"

    def complex_file(self, day: date) -> Path:
        return self.complexes / f"{day}.h5"


class Batch(Settings):
    """The days that one job rates, for one rater or for several variants of one that share their work."""

    fingerprints: dict[
        str, dict[date, str]
    ]  # by rater and day, of all that the day's ratings depend on
    largest_window: int  # its memory, in pairs of a HodgeRank window
    seconds: float  # estimated

    @property
    def days(self) -> list[date]:
        """The day of each window, so a day comes once for each variant."""
        return [day for days in self.fingerprints.values() for day in days]


class Trial(Settings):
    """The validation of one rater on the training dates."""

    rater: str
    models: dict[str, list[str]]  # the features of each
    settings: dict[str, Any]  # of the fit, which the rater leaves open
    runs: int  # in the training dates


class Candidate(Settings):
    """One choice of the searched settings. A study without a search has one candidate, with no settings or trials."""

    settings: dict[str, Any]
    raters: dict[str, str]  # the key of each kind of rater
    trials: list[str]


class Plan(Layout):
    """The jobs of one run, with all that they need to know. It is stored as JSON in `work`."""

    config: dict[str, Any]  # resolved, with the dates filled in
    results: list[Path]  # empty for the simulated history
    source: str  # the fingerprint of the results that the history must hold
    raters: dict[str, PlannedRater]  # by key
    candidates: list[Candidate]
    trials: dict[str, Trial]  # by name
    solver: Literal["auto", "petsc", "scipy"]
    ranks: int
    keep_complexes: bool
    harmonic_days: tuple[date, ...]
    batches: dict[str, Batch]  # by name, whether rated already or not
    waiting: dict[
        str, dict[str, Batch]
    ]  # jobs that follow the search: by name, the batch for each rater that may win
    stages: dict[str, str]  # the fingerprint of all that each stage depends on

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{path} is damaged or from another version: run the study again to renew it"
            ) from error

    @property
    def file(self) -> Path:
        return self.work / f"plan-{fingerprint(self.model_dump_json())}.json"

    @property
    def published(self) -> list[Path]:
        return self.copies(self.stages)

    @property
    def train(self) -> Period:
        first, last = map(date.fromisoformat, self.config["train"])
        return first, last

    @property
    def holdout(self) -> Period:
        first, last = map(date.fromisoformat, self.config["holdout"])
        return first, last

    @property
    def rating_files(self) -> list[Path]:
        return [self.batch_file(name) for name in (*self.batches, *self.waiting)]

    @property
    def search_files(self) -> list[Path]:
        return self.outputs("search") if "search" in self.stages else []

    def training_files(self, trial: str) -> list[Path]:
        """Return the batches that a trial reads."""
        rater, last = self.trials[trial].rater, self.train[1]
        chosen = [
            key
            for key, batch in self.batches.items()
            if rater in batch.fingerprints and min(batch.days) <= last
        ]
        return [self.batch_file(key) for key in chosen]

    def costliest(self, batch: str) -> Batch:
        """Return the batch, or its largest alternative during a search."""
        return self.batches.get(batch) or max(
            self.waiting[batch].values(), key=lambda each: each.largest_window
        )

    def settled(self) -> Self:
        """Return the plan with the search's winner as its only candidate, and with its settings and batches."""
        if "search" not in self.stages:
            return self
        from hodgerank.io import hdf5

        with hdf5.read(self.original("search.h5"), "search") as file:
            winner = self.candidates[hdf5.parameters(file)["candidate"] - 1]
        raters = winner.raters.values()
        chosen = {
            name: each[key] for name, each in self.waiting.items() for key in raters if key in each
        }
        settled = {"config": self.config | winner.settings, "batches": self.batches | chosen}
        return self.model_copy(update=settled | {"candidates": [winner], "waiting": {}})

    def folder(self, stage: str) -> Path:
        """Return the folder that a stage writes to. Its name changes with its inputs, so no file in it is stale."""
        return self.work / f"{stage}-{self.stages[stage]}"

    def checksums(self, stage: str) -> Path:
        return self.folder(stage) / "checksums.json"

    def outputs(self, stage: str) -> list[Path]:
        names = stage_files(stage, "search" in self.stages)
        return [*(self.folder(stage) / name for name in names), self.checksums(stage)]

    def original(self, name: str) -> Path:
        """Return the path of a stage's own file, of which the one in `outdir` is a copy."""
        return next(
            self.folder(stage) / name
            for stage in STAGE_FILES
            if name in stage_files(stage, searched=True)
        )
