"""Which days each rater must rate, and which of that work has to wait for the winner of a search."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.config import Config
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.names import Models
from hodgerank.market.races import dated
from hodgerank.ratings.calendar import Calendar, digest, row_hashes
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.registry import KINDS, make_raters, rater_of
from hodgerank.study.plan import Batch, Candidate, Layout, Period, Trial
from hodgerank.study.planning.days import RaceDay, race_days, with_harmonic_shares
from hodgerank.study.planning.rating_jobs import kept_batches, new_batches, waiting_batches
from hodgerank.study.raters import PlannedRater

MAX_SEARCH_JOBS = 50_000


class Jobs(NamedTuple):
    kept: dict[str, Batch]
    new: dict[str, Batch]
    waiting: dict[str, dict[str, Batch]]


def with_windows(config: Config) -> list[Rater]:
    """Return the config's raters. `windows.csv` and the components come from `hodge` where none of them gives those."""
    described = any(rater.DESCRIBES_WINDOWS for rater in config.raters)
    return config.raters if described else make_raters(["hodge", *config.ratings], dict(config))


def gives_extras(rater: PlannedRater) -> bool:
    """Say whether a rater gives the complexes and harmonic shares that the config asks for."""
    return KINDS[rater.kind].DESCRIBES_WINDOWS and not rater.search_only


class Schedule:
    """The raters, trials and candidates of a study. Candidates that agree in all that a rater uses share it."""

    def __init__(
        self,
        runs: pd.DataFrame,
        config: Config,
        periods: tuple[Period, Period],
        version: str,
        trial_code: str,
    ) -> None:
        self._config, self._periods, self._version, self._trial_code = (
            config,
            periods,
            version,
            trial_code,
        )
        self._calendar = Calendar(runs)
        training = dated(runs, periods[0])
        self._training, self._training_runs = (
            digest(row_hashes(training)) if config.search else "",
            len(training),
        )
        self.raters: dict[str, PlannedRater] = {}
        self.days: dict[str, list[RaceDay]] = {}  # of each rater, in both periods
        self.trials: dict[str, Trial] = {}
        self.candidates: list[Candidate] = []

    def add_candidate(self, config: Config, settings: dict[str, object], judges: Models) -> None:
        """Add one choice of the searched `settings`, with a trial for each rater whose models are among `judges`."""
        raters, trials = {}, []
        for rater in with_windows(config):
            raters[rater.KIND] = self._add_rater(PlannedRater.of(rater))
            if models := {
                name: features
                for name, features in judges.items()
                if rater_of(features[-1]) is type(rater)
            }:
                has_extras = rater.DESCRIBES_WINDOWS and bool(
                    config.keep_complexes or config.harmonic_days
                )
                key = self._add_rater(PlannedRater.of(rater, search_only=has_extras))
                fit = rater.settings.model_dump(mode="json", include=set(rater.FIT_SETTINGS))
                days = [day.fingerprint for day in self._training_days(key)]
                trials.append(
                    fingerprint(days, self._training, models, fit, config.only, self._trial_code)
                )
                self.trials[trials[-1]] = Trial(
                    rater=key, models=models, settings=fit, runs=self._training_runs
                )
        self.candidates.append(Candidate(settings=settings, raters=raters, trials=trials))

    def _add_rater(self, planned: PlannedRater) -> str:
        if (key := planned.key) in self.raters:
            return key
        self.raters[key] = planned
        self.days[key] = race_days(self._calendar, self._periods, planned, self._version)
        if gives_extras(planned):
            self.days[key] = with_harmonic_shares(self.days[key], self._config.harmonic_days or ())
        if set(planned.ratings) <= set(
            self._config.ratings
        ):  # windows that feed no model may be empty
            self._check_evidence(planned.create())
        return key

    def _check_evidence(self, rater: Rater) -> None:
        calendar, (first, last) = self._calendar, self._periods[0]
        daily = np.add.reduceat(rater.counted_runs(calendar.runs), calendar.starts[:-1], dtype=int)
        training = (calendar.days >= np.datetime64(first)) & (calendar.days <= np.datetime64(last))
        if not calendar.window_sums(daily, rater.window_days)[training].any():
            span = (
                f"in the {rater.window_days} days before each"
                if rater.window_days < math.inf
                else "before each"
            )
            raise InputError(
                f"no day of `train` ({first} to {last}) can be rated by {' or '.join(rater.ratings)}: "
                f"{span}, no race has {rater.EVIDENCE_NEEDED}"
            )

    def _training_days(self, rater: str) -> list[RaceDay]:
        return [day for day in self.days[rater] if day.day <= self._periods[0][1]]

    def jobs(self, layout: Layout, finalists: Sequence[Candidate], slots: int) -> Jobs:
        """Share the unrated days among jobs. A rater on which the `finalists`, who may yet win, differ has to wait."""
        wanted = {trial.rater: self._training_days(trial.rater) for trial in self.trials.values()}
        size = self._config.windows_per_job
        if size != "auto" and (count := sum(map(len, wanted.values())) // size) > MAX_SEARCH_JOBS:
            raise InputError(
                f"`search` would take {count:,} jobs, and the limit is {MAX_SEARCH_JOBS:,}: set `windows_per_job: auto`"
            )
        undecided: dict[str, dict[str, list[RaceDay]]] = {}
        for kind in finalists[0].raters:
            possible = {(key := candidate.raters[kind]): self.days[key] for candidate in finalists}
            if len(possible) == 1:
                wanted |= possible
            else:
                undecided[kind] = {
                    key: days[len(wanted.get(key, ())) :] for key, days in possible.items()
                }

        with_complexes = {key for key, rater in self.raters.items() if gives_extras(rater)}
        everything = [
            day
            for group in (wanted, *undecided.values())
            for days in group.values()
            for day in days
        ]
        kept = kept_batches(
            layout, everything, with_complexes if self._config.keep_complexes else ()
        )
        rated = {
            key
            for batch in kept.values()
            for days in batch.fingerprints.values()
            for key in days.values()
        }

        def unrated(group: Mapping[str, list[RaceDay]]) -> dict[str, list[RaceDay]]:
            left = {
                rater: [day for day in days if day.fingerprint not in rated]
                for rater, days in group.items()
            }
            return {rater: days for rater, days in left.items() if days}

        # Variants of a rater share their jobs if they lack the same days.
        jobs, left = Jobs(kept, {}, {}), defaultdict[object, list[RaceDay]](list)
        for key, days in unrated(wanted).items():
            left[self.raters[key].family, *(day.day for day in days)] += days
        for days in left.values():
            jobs.new.update(
                new_batches(
                    layout, days, size, math.ceil(slots / len(left)) if self.trials else slots
                )
            )
        for alternatives in undecided.values():
            jobs.waiting.update(waiting_batches(layout, unrated(alternatives), size, slots))
        return jobs
