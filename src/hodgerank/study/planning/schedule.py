"""Which days each rater must rate, and which of that work has to wait for the winner of a search."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from hodgerank.config import Config
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.races import dated
from hodgerank.study.plan import Batch, Candidate, Layout, Period, Trial
from hodgerank.study.planning.race_days import Calendar, RaceDay, table_digest, with_harmonic_shares
from hodgerank.study.planning.rating_jobs import kept_batches, new_batches, waiting_batches
from hodgerank.study.raters import Kind, Rater, fit_settings, kind_of, raters_of

MAX_SEARCH_JOBS = 50_000
EMPTY_WINDOW = {
    "windows": ("window_days", "no race has two runners with `beaten_lengths`"),
    "form": ("form_window_days", "no race was run"),
}


class Jobs(NamedTuple):
    kept: dict[str, Batch]
    new: dict[str, Batch]
    waiting: dict[str, dict[str, Batch]]


class Schedule:
    """The raters, trials and candidates of a study. Candidates that agree in all that a rater uses share it."""

    def __init__(self, runs: pd.DataFrame, config: Config, periods: tuple[Period, Period], version: str) -> None:
        self._config, self._periods, self._version = config, periods, version
        self._calendar = Calendar(runs)
        training = dated(runs, periods[0])
        self._training, self._training_runs = table_digest(training) if config.search else "", len(training)
        self.raters: dict[str, Rater] = {}
        self.days: dict[str, list[RaceDay]] = {}  # of each rater, in both periods
        self.trials: dict[str, Trial] = {}
        self.candidates: list[Candidate] = []

    def add_candidate(self, config: Config, settings: dict[str, object], judges: Mapping[str, str]) -> None:
        """`judges` are the models that score it, with their ratings."""
        raters, trials = {}, []
        for kind, rater in raters_of(config).items():
            raters[kind] = self._add_rater(rater)
            if models := {model: rating for model, rating in judges.items() if kind_of(rating) == kind}:
                bare = kind == "windows" and bool(config.keep_complexes or config.harmonic_days)
                key = self._add_rater(rater.model_copy(update={"bare": bare}))
                fit = fit_settings(config) if kind == "form" else {}
                days = [day.fingerprint for day in self._training_days(key)]
                trials.append(fingerprint(days, self._training, models, fit))
                self.trials[trials[-1]] = Trial(rater=key, models=models, settings=fit, runs=self._training_runs)
        self.candidates.append(Candidate(settings=settings, raters=raters, trials=trials))

    def _add_rater(self, rater: Rater) -> str:
        if (key := rater.key) in self.raters:
            return key
        self.raters[key] = rater
        self.days[key] = self._calendar.race_days(self._periods, rater, self._version)
        if rater.kind == "windows" and not rater.bare:
            self.days[key] = with_harmonic_shares(self.days[key], self._config.harmonic_days or ())
        # Beside `form` alone, which needs no margins, the windows feed no model and may be empty.
        modelled = rater.kind in map(kind_of, self._config.ratings)
        if modelled and not any(day.pairs for day in self._training_days(key)):
            setting, lack = EMPTY_WINDOW[rater.kind]
            raise InputError(
                f"no day of `train` ({self._periods[0][0]} to {self._periods[0][1]}) can be rated: in the "
                f"{rater.in_use[setting]} days before each (`{setting}`), {lack}"
            )
        return key

    def _training_days(self, rater: str) -> list[RaceDay]:
        return [day for day in self.days[rater] if day.day <= self._periods[0][1]]

    def jobs(self, layout: Layout, finalists: Sequence[Candidate], slots: int) -> Jobs:
        """`finalists` are the candidates that may yet win. A kind of rating on which they differ has to wait."""
        wanted = {trial.rater: self._training_days(trial.rater) for trial in self.trials.values()}
        size = self._config.windows_per_job
        if size != "auto" and (count := sum(map(len, wanted.values())) // size) > MAX_SEARCH_JOBS:
            raise InputError(
                f"`search` would take {count:,} jobs, and the limit is {MAX_SEARCH_JOBS:,}: set `windows_per_job: auto`"
            )
        undecided: dict[Kind, dict[str, list[RaceDay]]] = {}
        for kind in finalists[0].raters:
            possible = {(key := candidate.raters[kind]): self.days[key] for candidate in finalists}
            if len(possible) == 1:
                wanted |= possible
            else:
                undecided[kind] = {key: days[len(wanted.get(key, ())) :] for key, days in possible.items()}

        with_complexes = {key for key, rater in self.raters.items() if rater.kind == "windows" and not rater.bare}
        everything = [day for group in (wanted, *undecided.values()) for days in group.values() for day in days]
        kept = kept_batches(layout, everything, with_complexes if self._config.keep_complexes else ())
        rated = {key for batch in kept.values() for key in batch.days.values()}

        def unrated(group: Mapping[str, list[RaceDay]]) -> dict[str, list[RaceDay]]:
            left = {rater: [day for day in days if day.fingerprint not in rated] for rater, days in group.items()}
            return {rater: days for rater, days in left.items() if days}

        jobs, left = Jobs(kept, {}, {}), unrated(wanted)
        for days in left.values():
            jobs.new.update(new_batches(layout, days, size, math.ceil(slots / len(left)) if self.trials else slots))
        for alternatives in undecided.values():
            jobs.waiting.update(waiting_batches(layout, unrated(alternatives), size, slots))
        return jobs
