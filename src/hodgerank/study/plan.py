"""What one run of the study will do and where its files go. Every job reads this, so it imports nothing heavy."""

import hashlib
import json
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from hodgerank.errors import InputError
from hodgerank.racing.parameters import RatingParameters
from hodgerank.settings import Settings

Period = tuple[date, date]

# The stages that follow the ratings, in order, with their files. HDF5 is for the next stage, the rest for users.
STAGE_FILES = {
    "gather": ("ratings.h5", "ratings.csv", "windows.csv"),
    "fit": ("fit.h5", "models.csv", "coefficients.csv", "comparisons.csv", "residuals.csv"),
    "bet": ("bets.h5", "predictions.csv", "betting.csv", "bank.csv"),
    "report": ("report.html",),
}


def fingerprint(*parts: object) -> str:
    """Sixteen hexadecimal digits that change whenever one of the parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def shown_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The config as the report shows it. A report gets passed around, so it names none of the user's folders."""
    shown = {key: value for key, value in config.items() if key not in ("outdir", "archive_inputs")}
    return shown | {"results": config["results"] and [Path(path).name for path in config["results"]]}


class Layout(Settings):
    """The places inside `outdir`."""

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
    def complexes(self) -> Path:
        return self.outdir / "complexes"

    @property
    def published(self) -> list[Path]:
        return [self.outdir / name for names in STAGE_FILES.values() for name in names if not name.endswith(".h5")]

    @property
    def batch_folder(self) -> Path:
        return self.work / "batches"

    def batch_file(self, batch: str) -> Path:
        return self.batch_folder / f"{batch}.h5"

    def complex_file(self, day: date) -> Path:
        return self.complexes / f"{day}.h5"


class Batch(Settings):
    """The days that one job rates, each with the fingerprint of all that its ratings depend on."""

    days: dict[date, str]
    largest_window: int  # in pairs, or in as many as would take its memory
    seconds: float  # estimated


class Plan(Layout):
    config: dict[str, Any]  # resolved, with the dates filled in
    results: list[Path]  # empty for the simulated history
    source: str  # the fingerprint of the results that the history must hold
    parameters: RatingParameters
    solver: Literal["auto", "petsc", "scipy"]
    ranks: int
    keep_complexes: bool
    harmonic_days: tuple[date, ...]
    batches: dict[str, Batch]  # by name, whether rated already or not
    stages: dict[str, str]  # the fingerprint of all that each stage depends on

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(f"{path} is not a whole plan of this version: run the study again to renew it") from error

    @property
    def file(self) -> Path:
        return self.work / f"plan-{fingerprint(self.model_dump_json())}.json"

    def folder(self, stage: str) -> Path:
        """Where a stage writes. The name changes with its inputs, so a file that is there is never stale."""
        return self.work / f"{stage}-{self.stages[stage]}"

    def checksums(self, stage: str) -> Path:
        return self.folder(stage) / "checksums.json"

    def outputs(self, stage: str) -> list[Path]:
        return [*(self.folder(stage) / name for name in STAGE_FILES[stage]), self.checksums(stage)]

    def original(self, name: str) -> Path:
        """A stage's file by its name. The one in `outdir` itself is a copy."""
        return next(self.folder(stage) / name for stage, names in STAGE_FILES.items() if name in names)
