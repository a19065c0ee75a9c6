"""Where a study's files are, inside its `outdir`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from hodgerank.contests.names import WIN
from hodgerank.study.report.names import MARKET_FIGURES, SUFFIXES, figure_stem, study_figures

# The tables that users get, by the stage that makes them. Each market has its own `fit` and `bet`.
TABLES = {
    "search": ("search",),
    "gather": ("ratings", "windows"),
    "standings": ("standings",),
    "fit": ("models", "coefficients", "comparisons", "residuals", "places"),
    "bet": ("predictions", "betting", "bank", "segments"),
    "report": ("periods", "counts", "scores"),
}
# The HDF5 file in which each stage leaves its result for later ones. Its stem is its kind.
STORED = {
    "search": "search.h5",
    "gather": "ratings.h5",
    "standings": "standings.h5",
    "fit": "fit.h5",
    "bet": "bets.h5",
    "report": "report.h5",
}


def market_prefix(market: str) -> str:
    """Return what goes before the names of a market's files: a folder, but for `win`."""
    return "" if market == WIN else f"{market}/"


def market_of(prefix: str) -> str:
    """Undo `market_prefix`."""
    return prefix.removesuffix("/") or WIN


@dataclass(frozen=True)
class Layout:
    outdir: Path

    @property
    def history(self) -> Path:
        return self.outdir / "history.h5"

    @property
    def report(self) -> Path:
        return self.outdir / "report.html"

    @property
    def archive(self) -> Path:
        return self.outdir / "archive.tar.gz"

    @property
    def logs(self) -> Path:
        return self.outdir / "logs"

    @property
    def work(self) -> Path:
        return self.outdir / "work"

    @property
    def plan(self) -> Path:
        return self.work / "plan.json"

    @property
    def trial_calls(self) -> Path:
        return self.work / "trial_calls.json"

    @property
    def owner(self) -> Path:
        """The file that marks the folder as a study's, and says from where it was last run."""
        return self.work / "owner"

    @property
    def benchmarks(self) -> Path:
        return self.work / "benchmarks"

    def batch(self, name: str) -> Path:
        return self.work / "ratings" / f"{name}.h5"

    def trial(self, name: str) -> Path:
        return self.work / "trials" / f"{name}.h5"

    def harmonic(self, day: date | str) -> Path:
        return self.work / "harmonic" / f"{day}.h5"

    def stored(self, stage: str, prefix: str = "") -> Path:
        """Return a stage's HDF5 file. `prefix` is its market's, from `market_prefix`."""
        return self.work / f"{prefix}{STORED[stage]}"

    def tables(self, stage: str, prefix: str = "") -> list[Path]:
        """List a stage's CSV files."""
        return [self.outdir / f"{prefix}{name}.csv" for name in TABLES[stage]]

    def figure(self, name: str, prefix: str = "") -> list[Path]:
        """List the files of one figure."""
        return [self.outdir / f"{figure_stem(name, prefix)}{suffix}" for suffix in SUFFIXES]

    def figures(self, markets: Sequence[str] = (WIN,), searched: bool = False) -> list[Path]:
        """List the files of every figure of a study."""
        paths = [path for name in study_figures(searched) for path in self.figure(name)]
        for prefix in map(market_prefix, markets):
            paths += [path for name in MARKET_FIGURES for path in self.figure(name, prefix)]
        return paths

    def all_tables(self, markets: Sequence[str] = (WIN,), searched: bool = False) -> list[Path]:
        """List every CSV file of a study."""
        paths = self.tables("search") if searched else []
        paths += self.tables("gather") + self.tables("standings")
        for prefix in map(market_prefix, markets):
            paths += self.tables("fit", prefix) + self.tables("bet", prefix)
        return paths + self.tables("report")

    def published(self, markets: Sequence[str] = (WIN,), searched: bool = False) -> list[Path]:
        """List the files that a study gives its user."""
        return [*self.all_tables(markets, searched), self.report, *self.figures(markets, searched)]
