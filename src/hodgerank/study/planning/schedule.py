"""Share the days of each rater among batches, for a study and for the trials of its search."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hodgerank.config import Config
from hodgerank.contests.history import Dates, History
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.names import Models
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.registry import rater_of, settings_of
from hodgerank.study.grid import searched_settings
from hodgerank.study.plan import Batch, Candidate, Cost, Part, RaterRecipe, Trial
from hodgerank.study.planning.batching import batch_cost, cut_days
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
    """

    def __init__(self, history: History, configs: Sequence[Config], judges: Models) -> None:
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
            kind = type(raters[0])
            models = {name: each for name, each in judges.items() if rater_of(each[-1]) is kind}
            if models:
                self._add_judged(raters, models)
            else:
                self._add_study_days(raters, [self._train, self._holdout])

    def digests_for(self, rater: Rater) -> Digests:
        """Return the digests of what a rater reads."""
        key = RaterRecipe.of(rater).model_dump_json()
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
        used = set().union(*(settings_of(features[-1]) for features in models.values()))
        name = _name(kind, searched_settings(config), used)
        settings = config.group(FitSettings).model_dump(mode="json")
        # These settings change no trial, so a new value of theirs must not redo it.
        for key in ("holdout", "refit_days", "seed", "bootstrap"):
            del settings[key]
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
        pairs = np.max([rater.daily_pairs(self.calendar) for rater in raters], axis=0)
        pairs = pairs[wanted].tolist()
        recipes = [RaterRecipe.of(rater) for rater in raters]
        digests = [self.digests_for(rater) for rater in raters]
        variants = 1 if after_search else len(raters)

        names = []
        for cut in cut_days(days, pairs, self._configs[0].windows_per_job):
            name = f"{folder}/{days[cut][0]}"
            digest = fingerprint(sorted({each.until(days[cut][-1]) for each in digests}))
            self.batches[name] = Batch(
                days=days[cut], digest=digest, raters=recipes, after_search=after_search
            )
            self.costs[name] = batch_cost(pairs[cut], variants)
            names.append(name)
        if len(self.batches) > MAX_BATCHES:
            raise InputError(
                f"the study would take over {MAX_BATCHES:,} jobs, which is the limit: "
                "set `windows_per_job: auto`"
            )
        return names


def _name(stem: str, searched: Mapping[str, Any], keys: set[str]) -> str:
    """Name a file or folder by the searched settings that are among `keys`.

    >>> _name("windows", {"decay_days": 90.0, "ridge": 1.0}, {"decay_days", "floor"})
    'windows,decay_days=90.0'
    """
    own = {key: value for key, value in searched.items() if key in keys}
    name = ",".join([stem, *(f"{key}={value}" for key, value in own.items())])
    # A list of the user's columns is no safe name for a file.
    return name if PLAIN_NAME.fullmatch(name) else f"{stem},{fingerprint(own)}"
