"""Load a config's finished study, and refuse one that ran with other settings or results."""

from importlib.metadata import version
from typing import Any, NamedTuple

from hodgerank.config import Config, load_config
from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import load_results
from hodgerank.contests.stored_history import stored_parameters
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import files_fingerprint
from hodgerank.io.stored_tables import Tables, load_tables
from hodgerank.market.names import Models
from hodgerank.ratings.functions.settings import with_searched
from hodgerank.study.functions import with_checksums, with_withheld
from hodgerank.study.grid import read_options
from hodgerank.study.layout import Layout, market_prefix
from hodgerank.study.planning.defaults import with_dates_and_defaults
from hodgerank.study.planning.digests import Digests

# These change the intervals or the files kept, but no forecast.
HARMLESS = ("seed", "bootstrap", "keep_complexes")
UNUSED_TABLES = (
    *("coefficients", "comparisons", "verdicts", "residuals", "places", "may_stake"),
    *("scores", "score_summaries", "void"),
)
CHANGED_RESULTS = (
    "the results have changed since it ran, and not only after a `holdout` that the config sets"
)


class FinishedStudy(NamedTuple):
    config: Config  # with its dates filled in, and the winner of its search
    history: History
    fits: dict[str, Tables]  # by market
    simulated: bool
    market: str = WIN  # the one that `fit` and `models` are of

    @property
    def fit(self) -> Tables:
        return self.fits[self.market]

    @property
    def models(self) -> Models:
        """The features of each of the market's models."""
        return self.fit.parameters["models"]

    def in_market(self, market: str) -> "FinishedStudy":
        return self._replace(market=market)


def finished_study(config: Config) -> FinishedStudy:
    """Load the results and the fit of the config's study. `outdir` may be read-only.

    Results that were added after the holdout are read from their files, since they change no fit.
    """
    layout = Layout(config.outdir)
    if not layout.history.exists():
        raise InputError(
            f"there is no study in {layout.outdir}: run it first, from the same folder as this "
            "command"
        )
    stored = stored_parameters(layout.history)
    if stored.get("files") and not config.results:
        raise InputError(
            f"`results` is unset, but the study in {layout.outdir} had results: set them as it ran "
            "with"
        )
    if stored.get("version") != version("hodgerank"):
        raise _stale(layout, "another version of hodgerank ran it")
    fit = _stored_fit(layout, WIN)
    origin = fit.parameters["origin"]
    history = _current_history(config, layout, stored["source"])
    _, studied_until = origin["settings"]["holdout"]
    if Digests(history).until(studied_until) != origin["digest"]:
        raise _stale(layout, CHANGED_RESULTS)

    config = with_dates_and_defaults(with_checksums(config), history)
    config = with_withheld(config, _withheld_columns(origin))
    changed = _changed_keys(origin, config)
    if changed:
        raise _stale(layout, "it ran with another " + ", ".join(f"`{key}`" for key in changed))

    config = load_config(with_searched(config.model_dump(mode="json"), origin["winner"]))
    fits = {WIN: fit}
    for market in config.markets:
        if market != WIN:
            fits[market] = _stored_fit(layout, market)
            if fits[market].parameters["origin"] != origin:
                raise _stale(layout, f"its models of the market `{market}` are of an earlier run")
    return FinishedStudy(config, history, fits, stored["simulated"])


def _stored_fit(layout: Layout, market: str) -> Tables:
    path = layout.stored("fit", market_prefix(market))
    if not path.exists():
        raise InputError(
            f"the study in {layout.outdir} is unfinished: its models are not fitted; run it to the "
            "end"
        )
    return load_tables(path, "fit", without=UNUSED_TABLES)


def _current_history(config: Config, layout: Layout, stored_source: str) -> History:
    """Return the stored history, or that of the results' files if they have changed."""
    files = result_files(config.results) if config.results else []
    options = read_options(config)
    if not files or files_fingerprint(files, options.model_dump()) == stored_source:
        return load_results(layout.history).history
    if not config.holdout:  # the dates would be chosen anew
        raise _stale(layout, CHANGED_RESULTS)
    return read_results(files, options).history


def _withheld_columns(origin: dict[str, Any]) -> list[str]:
    """List what the study kept off its functions' cards. Its tests for leaks need no repeating."""
    functions = origin["settings"]["functions"].values()
    return [column for function in functions for column in function["withheld"]]


def _changed_keys(origin: dict[str, Any], config: Config) -> list[str]:
    wanted = config.fit_origin("")["settings"]
    keys = [key for key in wanted if key not in HARMLESS]
    return [key for key in keys if wanted[key] != origin["settings"].get(key)]


def _stale(layout: Layout, reason: str) -> InputError:
    return InputError(
        f"the study in {layout.outdir} is stale: {reason}; run the study again, which redoes only "
        "what changed"
    )
