"""Run a whole study in this process, by calling its stages one after another."""

import os
import shutil
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from hodgerank.config import Config, load_config
from hodgerank.contests.names import WIN
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.results import store_results
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import Tables
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.functions.code import with_absolute_path
from hodgerank.ratings.functions.settings import with_searched
from hodgerank.ratings.interface import RatedDays, Rater
from hodgerank.ratings.rated import SOLVER
from hodgerank.ratings.windows.harmonic import window_share
from hodgerank.ratings.windows.parameters import WindowSettings
from hodgerank.study.arguments import ResultsSource, plain
from hodgerank.study.batch_files import read_batch, write_batch
from hodgerank.study.bundle import over_defaults
from hodgerank.study.functions import with_checksums
from hodgerank.study.grid import read_options
from hodgerank.study.layout import Layout, market_prefix
from hodgerank.study.leftovers import remove_leftovers
from hodgerank.study.outdir import check_outdir, lock
from hodgerank.study.plan import Part
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.planning.trial_calls import store_trial_calls
from hodgerank.study.report.page import make_report
from hodgerank.study.settings import BetSettings, FitSettings, RatingChoice
from hodgerank.study.source import Source, read_for_study, source_parameters
from hodgerank.study.stages.bet import place_bets
from hodgerank.study.stages.choose import choose_settings
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.stages.gather import StudyRatings, as_tables, gather_ratings, trial_ratings
from hodgerank.study.stages.rate import rate_batch
from hodgerank.study.stages.standings import standings
from hodgerank.study.stages.trial import score_trial
from hodgerank.study.tables import for_user, write_outputs, write_report


class Study(dict[str, pd.DataFrame]):
    """A finished study's tables by name, as in `study["models"]` or `study.models`.

    Attributes:
        settings: Its config, which `predict` takes.
        outdir: The folder of its files.
        report: Its `report.html`.
    """

    def __init__(self, tables: dict[str, pd.DataFrame], settings: dict[str, Any]) -> None:
        super().__init__(tables)
        self.settings = settings
        self.outdir = Path(settings["outdir"])
        self.report = Layout(self.outdir).report

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise AttributeError(f"the study has no table {name!r}: it has {', '.join(self)}")
        return self[name]

    def __repr__(self) -> str:
        return f"<Study in {self.outdir}, with the tables {', '.join(self)}>"


def run_study(results: ResultsSource, *, cores: int | None = None, **settings: Any) -> Study:
    """Run the stages of `hodgerank study` in this process, and return the tables.

    Args:
        results: A DataFrame with the columns of a results file, or the path of a file or folder, or
            a list of paths.
        cores: How many batches to rate at once. By default, one on each core.
        **settings: Any keys of the config, such as `ratings` or `train`. With an `outdir`, the
            files are kept, and a later call rates only the batches that have changed. Without one,
            they last as long as the returned study. `ranks` and `solver` are for the workflow
            alone: here SciPy solves, to the same accuracy. An entry of `functions` may hold the
            function itself, which is then rated anew by every call.

    Raises:
        InputError: If the results or a setting cannot be used.
    """
    scratch = Path(tempfile.mkdtemp(prefix="hodgerank-"))
    try:
        given = {"outdir": scratch / "results"} | plain(settings)
        if not isinstance(results, pd.DataFrame):
            given["results"] = results
        config = _with_absolute_paths(load_config(over_defaults(given)))
        check_outdir(config, has_results=True)
        source = (
            results if isinstance(results, pd.DataFrame) else result_files(config.results or ())
        )
        tables = _Run(source, with_checksums(config), cores or os.cpu_count() or 1).run()
    except BaseException:
        shutil.rmtree(scratch)
        raise
    study = Study(tables, config.model_dump(mode="json", include=set(given)))
    weakref.finalize(study, shutil.rmtree, scratch, ignore_errors=True)
    return study


def _with_absolute_paths(config: Config) -> Config:
    results = config.results and tuple(path.absolute() for path in config.results)
    functions = {}
    for name, entry in config.functions.items():
        reference = with_absolute_path(entry.function)
        functions[name] = entry.model_copy(update={"function": reference})
    paths = {"results": results, "outdir": config.outdir.absolute(), "functions": functions}
    return config.model_copy(update=paths)


class _Run:
    """One study. Making it reads and checks the results, and writes nothing."""

    def __init__(self, source: Source, config: Config, cores: int) -> None:
        options = read_options(config)
        self.results = read_for_study(source, config)
        self.history = self.results.history
        self.parameters = source_parameters(source, options, self.results)
        self.layout = Layout(config.outdir)
        self.plan = plan_study(self.results, config, self.layout)
        self.config = load_config(self.plan.config)
        self.cores = cores
        self.tables: dict[str, pd.DataFrame] = {}
        self._batches: dict[str, list[RatedDays]] = {}

    def run(self) -> dict[str, pd.DataFrame]:
        """Run each stage, write its files, and return the user's tables."""
        with lock(self.layout):
            # Snakemake has no record of these files, so it must not take them for its own.
            self.layout.owner.write_text("run_study")
            store_results(self.results, self.layout.history, self.parameters)
            store_trial_calls(self.layout.trial_calls, self.plan.trial_calls)
            self._run_stages()
            remove_leftovers(self.layout, self.plan)
        return self.tables

    def _run_stages(self) -> None:
        search = self._search() if self.config.search else None
        winner = search.parameters["candidate"] - 1 if search else 0
        chosen = self.plan.candidates[winner].settings
        config = load_config(with_searched(self.plan.config, chosen))

        ratings = self._ratings(config, winner)
        self._publish("gather", as_tables(self.history, ratings, config.ratings))
        best = standings(self.history, config.group(RatingChoice))
        self._publish("standings", best)

        fits = {WIN: self._fit(config, ratings, WIN, chosen)}
        for market in config.markets:
            if market != WIN:
                fits[market] = self._fit(config, ratings, market, chosen, fits[WIN])
        markets = {market: (fit, self._bet(config, fits, market)) for market, fit in fits.items()}
        report = make_report(
            self.history,
            self.results.counts,
            ratings,
            best,
            markets,
            search,
            config.shown(),
            self.parameters["simulated"],
        )
        self._publish("report", write_report(*report, self.layout.outdir))

    def _search(self) -> Tables:
        trials = self.plan.trials
        self._rate([part for trial in trials.values() for part in trial.parts], winner=0)
        logliks = {}
        for name, trial in trials.items():
            settings = FitSettings(**trial.settings)
            rated = trial_ratings(self.history, settings, trial.models, self._days(trial.parts))
            logliks[name] = score_trial(self.history, rated, settings, trial.models)
        search = choose_settings(
            [candidate.settings for candidate in self.plan.candidates],
            [[logliks[name] for name in candidate.trials] for candidate in self.plan.candidates],
            self.config.group(BootstrapParameters),
        )
        self._publish("search", search)
        return search

    def _ratings(self, config: Config, winner: int) -> StudyRatings:
        parts = self.plan.candidates[winner].parts
        self._rate([part for own in parts.values() for part in own], winner)
        batches = {rater: self._days(parts[rater.KIND]) for rater in config.raters}
        windows = config.group(WindowSettings)
        harmonic = {
            day: window_share(self.history, day, windows) for day in config.harmonic_days or ()
        }
        return gather_ratings(self.history, config.periods, batches, harmonic)

    def _fit(
        self,
        config: Config,
        ratings: StudyRatings,
        market: str,
        chosen: dict[str, Any],
        win_fit: Tables | None = None,
    ) -> Tables:
        fit = fit_models(self.history, ratings.rated, config.group(FitSettings), market, win_fit)
        fit.parameters["origin"] = {
            **self.config.fit_origin(self.plan.studied_digest),
            "winner": chosen,
        }
        self._publish("fit", fit, market_prefix(market))
        return fit

    def _bet(self, config: Config, fits: dict[str, Tables], market: str) -> Tables:
        bets = place_bets(self.history, fits[market], config.group(BetSettings), market, fits)
        self._publish("bet", bets, market_prefix(market))
        return bets

    def _rate(self, parts: list[Part], winner: int) -> None:
        """Rate the batches that are not rated yet, in a thread on each core if they allow that."""
        names = sorted({part.batch for part in parts} - self._batches.keys())
        # The others go one by one, in order of date, so that none can remember a later day.
        for name in [name for name in names if not self._first_rater(name).THREAD_SAFE]:
            self._batches[name] = self._rate_batch(name, winner)
            names.remove(name)
        names.sort(key=lambda name: -self.plan.batch_costs[name].seconds)
        # An OpenMP build of BLAS keeps a limit for each thread.
        pool = ThreadPoolExecutor(self.cores, initializer=threadpool_limits, initargs=(1,))
        with threadpool_limits(1), pool:
            rated = pool.map(self._rate_batch, names, [winner] * len(names))
            self._batches.update(zip(names, rated, strict=True))

    def _rate_batch(self, name: str, winner: int) -> list[RatedDays]:
        batch = self.plan.batches[name].for_winner(winner)
        path = self.layout.batch(name)
        if self._first_rater(name).is_repeatable:
            with suppress(InputError):  # there is no such file, or it has other results or settings
                return [read_batch(path, batch.key, number) for number in range(len(batch.raters))]
        with open_solver(SOLVER) as solver:
            variants = rate_batch(self.history, batch, solver, self.layout.outdir)
        write_batch(path, batch, variants)
        return variants

    def _first_rater(self, batch: str) -> Rater:
        return self.plan.batches[batch].raters[0].create()

    def _days(self, parts: list[Part]) -> list[RatedDays]:
        return [self._batches[part.batch][part.variant] for part in parts]

    def _publish(self, stage: str, result: Tables, prefix: str = "") -> None:
        """Write a stage's files, and keep its tables for the user."""
        sport, simulated = self.history.sport, self.parameters["simulated"]
        paths = self.layout.tables(stage, prefix)
        write_outputs(result, [self.layout.stored(stage, prefix), *paths], sport, simulated)
        for path in paths:
            table = for_user(result.tables[path.stem], path.stem, sport, simulated)
            self.tables[prefix + path.stem] = _with_plain_types(table)


def _with_plain_types(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table the types that pandas would read from its file: text, and floats with NaN."""
    types: dict[Any, Any] = {}
    for name, column in table.items():
        if column.dtype == "category":
            types[name] = "str"
        elif column.dtype == "Int64":
            types[name] = float if column.hasnans else int
    return table.astype(types)
