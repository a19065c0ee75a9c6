"""Share the days of each rater among batches, for a study and for the trials of its search."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Any

import numpy as np

from hodgerank.config import Config
from hodgerank.contests.history import Dates, History
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.names import Models, ratings_in
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import Rater, stretch_start
from hodgerank.ratings.registry import parameters_of, rating_behind
from hodgerank.study.grid import searched_for, searched_settings
from hodgerank.study.plan import Batch, Candidate, Cost, Part, RaterRecipe, Trial, TrialCall
from hodgerank.study.planning.batching import batch_cost, cut_days, tried_cost, window_cost
from hodgerank.study.planning.digests import Digests
from hodgerank.study.settings import FitSettings

MAX_BATCHES = 50_000
PLAIN_NAME = re.compile(r"[\w.,=-]{1,100}", re.ASCII)


class Schedule:
    """The batches, trials and candidates of a study.

    A search rates the training days for every candidate, and the holdout only for the winner.

    Args:
        history: The results.
        configs: A config for each candidate, with its dates filled in; one if there is no search.
        judges: The models that choose among the candidates.
        trial_calls: The costs of the raters that were tried, by `RaterRecipe.key`.
    """

    def __init__(
        self,
        history: History,
        configs: Sequence[Config],
        judges: Models,
        trial_calls: Mapping[str, TrialCall],
    ) -> None:
        self._trial_calls = trial_calls
        self.calendar = Calendar(history)
        self.digests = Digests(history)
        self.batches: dict[str, Batch] = {}
        self.costs: dict[str, Cost] = {}
        self.trials: dict[str, Trial] = {}
        self.candidates = [
            Candidate(settings=searched_settings(config), parts={}, trials=[]) for config in configs
        ]
        self._configs = configs
        self._train, self._holdout = configs[0].periods
        self._rater_digests: dict[str, Digests] = {}

        for raters in zip(*(config.raters for config in configs), strict=True):
            own = raters[0].ratings
            models = {name: each for name, each in judges.items() if rating_behind(each[-1]) in own}
            if models:
                self._add_judged(raters, models)
            else:
                self._add_study_days(raters, [self._train, self._holdout])

    def digests_for(self, rater: Rater) -> Digests:
        """Return the digests of what a rater reads."""
        key = RaterRecipe.of(rater).key
        if key not in self._rater_digests:
            history = self.calendar.history
            inputs = rater.inputs(history)
            self._rater_digests[key] = self.digests if inputs is None else Digests(history, inputs)
        return self._rater_digests[key]

    def _add_study_days(self, raters: Sequence[Rater], periods: Sequence[Dates]) -> None:
        """Add the study's own batches for some periods, given each candidate's rater."""
        kind = raters[0].KIND
        after_search = any(rater.settings != raters[0].settings for rater in raters)
        names = self._add_batches(
            kind, raters if after_search else raters[:1], periods, after_search
        )
        for candidate in self.candidates:
            candidate.parts.setdefault(kind, []).extend(Part(batch=name) for name in names)

    def _add_judged(self, raters: Sequence[Rater], models: Models) -> None:
        """Add the trials of one kind of rater, and its batches, given each candidate's rater."""
        kind = raters[0].KIND
        # Trials keep no complexes. A study that wants them rates the winner's training days again.
        configs = [config.model_copy(update={"keep_complexes": False}) for config in self._configs]
        tried = [next(each for each in config.raters if kind == each.KIND) for config in configs]
        parts = self._add_training_days(tried)
        for config, candidate, own_parts in zip(configs, self.candidates, parts, strict=True):
            candidate.trials.append(self._add_trial(kind, config, own_parts, models))

        if tried[0].settings != raters[0].settings:
            self._add_study_days(raters, [self._train, self._holdout])
            return
        for candidate, own_parts in zip(self.candidates, parts, strict=True):
            candidate.parts[kind] = list(own_parts)
        self._add_study_days(raters, [self._holdout])

    def _add_training_days(self, raters: Sequence[Rater]) -> list[list[Part]]:
        """Add a search's batches, and return each candidate's. Variants share their jobs."""
        families: dict[str, dict[str, Rater]] = {}
        places = []
        for rater, candidate in zip(raters, self.candidates, strict=True):
            used = set().union(*map(rater.settings_of, rater.ratings))
            used |= parameters_of(rater.KIND, candidate.settings)
            apart = used - rater.shared_settings()
            family = _name(f"{rater.KIND}-search", candidate.settings, apart)
            variant = _name(rater.KIND, candidate.settings, used)
            families.setdefault(family, {}).setdefault(variant, rater)
            places.append((family, list(families[family]).index(variant)))

        names = {
            family: self._add_batches(family, list(variants.values()), [self._train])
            for family, variants in families.items()
        }
        return [
            [Part(batch=name, variant=variant) for name in names[family]]
            for family, variant in places
        ]

    def _add_trial(self, kind: str, config: Config, parts: list[Part], models: Models) -> str:
        """Add a trial, unless an earlier candidate has the same one, and return its name."""
        used = set().union(*(searched_for(features[-1], config) for features in models.values()))
        name = _name(f"{kind}-trial", searched_settings(config), used)
        settings = config.group(FitSettings).model_dump(mode="json")
        # These settings change no trial, so a new value of theirs must not redo it.
        for key in ("holdout", "refit_days", "seed", "bootstrap"):
            del settings[key]
        functions = settings["functions"]
        settings["functions"] = {
            key: functions[key] for key in ratings_in(models) if key in functions
        }
        digest = self.digests.until(self._train[1])
        trial = Trial(parts=parts, settings=settings, models=models, digest=digest)
        self.trials.setdefault(name, trial)
        return name

    def _add_batches(
        self,
        folder: str,
        raters: Sequence[Rater],
        periods: Sequence[Dates],
        after_search: bool = False,
    ) -> list[str]:
        """Add the batches in which the raters rate some periods, and return their names."""
        wanted = np.zeros(len(self.calendar.days), bool)
        for first, last in periods:
            wanted |= (self.calendar.days >= first) & (self.calendar.days <= last)
        days = self.calendar.days[wanted].tolist()
        # The days that share a fit stay in one batch, and the first of them bears its cost.
        every = raters[0].every_days
        fits = [list(own) for _, own in groupby(days, lambda day: stretch_start(day, every))]
        first_days = [own[0] for own in fits]
        costs = self._costs(raters, first_days)
        recipes = [RaterRecipe.of(rater) for rater in raters]
        digests = [self.digests_for(rater) for rater in raters]
        variants = 1 if after_search else len(raters)

        names = []
        # After a search, the holdout is all that is left to share among the cores.
        months = 6 if after_search else 12
        for cut in cut_days(first_days, costs, self._configs[0].windows_per_job, months):
            own_days = [day for own in fits[cut] for day in own]
            name = f"{folder}/{own_days[0]}"
            digest = fingerprint(sorted({each.until(own_days[-1]) for each in digests}))
            self.batches[name] = Batch(
                days=own_days, digest=digest, raters=recipes, after_search=after_search
            )
            self.costs[name] = batch_cost(costs[cut], variants)
            names.append(name)
        if len(self.batches) > MAX_BATCHES:
            raise InputError(
                f"the study would take over {MAX_BATCHES:,} jobs, which is the limit: "
                "set `windows_per_job: auto`"
            )
        return names

    def _costs(self, raters: Sequence[Rater], days: Sequence[date]) -> list[Cost]:
        """Estimate the cost of each day's fit, by the costliest of the raters."""
        positions = np.searchsorted(self.calendar.days, np.array(days, "datetime64[D]"))
        keys = [RaterRecipe.of(rater).key for rater in raters]
        tried = [self._trial_calls[key] for key in keys if key in self._trial_calls]
        if tried:
            slowest = max(tried, key=lambda trial: trial.cost.seconds)
            return [tried_cost(slowest, entries) for entries in self.calendar.starts[positions]]
        pairs = np.max([rater.daily_pairs(self.calendar) for rater in raters], axis=0)
        return [window_cost(each) for each in pairs[positions].tolist()]


def _name(stem: str, searched: Mapping[str, Any], keys: set[str]) -> str:
    """Name a file or folder by the searched settings that are among `keys`.

    >>> _name("windows", {"decay_days": 90.0, "ridge": 1.0}, {"decay_days", "floor"})
    'windows,decay_days=90.0'
    """
    own = {key: value for key, value in searched.items() if key in keys}
    name = ",".join([stem, *(f"{key}={value}" for key, value in own.items())])
    # A list of the user's columns is no safe name for a file.
    return name if PLAIN_NAME.fullmatch(name) else f"{stem},{fingerprint(own)}"
