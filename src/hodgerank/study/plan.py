"""The plan of a study: its settings once they are filled in, and the jobs that rate its days."""

from datetime import date
from pkgutil import resolve_name
from typing import Any, Self

from hodgerank.io.fingerprints import fingerprint
from hodgerank.ratings.interface import Rater
from hodgerank.settings import Settings


class RaterRecipe(Settings):
    """A rater as plain data, from which a job makes it without importing any other."""

    path: str  # of its class, as `module:name`
    ratings: list[str]
    settings: dict[str, Any]

    @classmethod
    def of(cls, rater: Rater) -> Self:
        kind = type(rater)
        return cls(
            path=f"{kind.__module__}:{kind.__qualname__}",
            ratings=list(rater.ratings),
            settings=rater.settings.model_dump(mode="json"),
        )

    @property
    def key(self) -> str:
        return fingerprint(self.model_dump(mode="json"))

    def create(self) -> Rater:
        kind = resolve_name(self.path)
        return kind(self.ratings, kind.SETTINGS(**self.settings))


class Batch(Settings):
    """All that one rating job depends on."""

    days: list[date]
    digest: str  # of the results that those days see
    raters: list[RaterRecipe]  # one, or the variants that a search tries together
    after_search: bool = False  # if so, `raters` has each candidate's, and only the winner's is run

    def for_winner(self, winner: int) -> Self:
        """Return the batch as it is run, given the position of the search's winner."""
        if not self.after_search:
            return self
        return self.model_copy(update={"raters": [self.raters[winner]], "after_search": False})

    @property
    def key(self) -> str:
        """A fingerprint, which the batch's file records."""
        return fingerprint(self.model_dump(mode="json"))


class Cost(Settings):
    """A job's estimated time on one core, and the memory for each of its cores."""

    seconds: float
    bytes: float


class TrialCall(Settings):
    """What one fit of a rater cost, and the entries of the history on which it was made."""

    cost: Cost
    entries: int


class Part(Settings):
    """Where some of a rater's days are."""

    batch: str
    variant: int = 0  # the rater's position in the batch's file


class Trial(Settings):
    """The validation of one rater's ratings, inside the training dates."""

    parts: list[Part]
    settings: dict[str, Any]  # of the fit
    models: dict[str, list[str]]  # the features of each
    digest: str  # of the results up to the end of the training


class Candidate(Settings):
    """One choice of the searched settings. A study without a search has one, with no settings."""

    settings: dict[str, Any]
    parts: dict[str, list[Part]]  # all the study's days, in order, for each kind of rater
    trials: list[str]


class Plan(Settings):
    """What `plan_study` decides. The workflow stores it as `work/plan.json`."""

    source: str = ""  # a fingerprint of the files and settings from which the workflow made it
    config: dict[str, Any]  # the keys that were set, or filled in from the results
    digest: str  # of all the results
    studied_digest: str  # of the results up to the end of the holdout
    entries: int  # in `train` and `holdout`
    batches: dict[str, Batch]  # by name
    batch_costs: dict[str, Cost]
    trial_calls: dict[str, TrialCall] = {}  # noqa: RUF012  # by `RaterRecipe.key`
    harmonic_digests: dict[date, str]  # of the results that each of `harmonic_days` sees
    harmonic_costs: dict[date, Cost]
    trials: dict[str, Trial]  # by name
    candidates: list[Candidate]

    @property
    def search_digest(self) -> str:
        """A fingerprint of all that decides the search's winner."""
        trials = {name: trial.model_dump(mode="json") for name, trial in self.trials.items()}
        return fingerprint(trials, [candidate.settings for candidate in self.candidates])
