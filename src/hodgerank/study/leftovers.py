"""Find and delete the files in `outdir` that a study no longer uses."""

import re
from collections.abc import Iterable
from pathlib import Path

from hodgerank.config import load_config
from hodgerank.contests.markets import MARKETS
from hodgerank.study.layout import Layout, market_prefix
from hodgerank.study.outdir import DAY_FILE, bears_our_mark, search_files
from hodgerank.study.plan import Plan
from hodgerank.study.report.names import FORMER_FIGURE

PARTIAL = re.compile(r"\.partial-[0-9a-f]{32}-.+")  # what `written_aside` leaves if it is killed


def remove_leftovers(layout: Layout, plan: Plan) -> None:
    """Delete what other settings, other results and killed jobs left. Call it after a success."""
    for path in _leftovers(layout, plan):
        path.unlink(missing_ok=True)


def current_benchmarks(layout: Layout, plan: Plan) -> set[Path]:
    """Return the benchmark files of the jobs that the plan still needs."""
    return set(layout.benchmarks.rglob("[!.]*.tsv")) - _leftovers(layout, plan)


def _leftovers(layout: Layout, plan: Plan) -> set[Path]:
    jobs: dict[str, tuple[str, Iterable[object]]] = {
        "ratings": (f"*/{DAY_FILE}", plan.batches),
        "harmonic": (DAY_FILE, plan.harmonic_digests),
        "trials": ("*-trial*", plan.trials),
    }
    places = {layout.work: ".h5", layout.logs: ".log", layout.benchmarks: ".tsv"}
    leftovers = set()
    for job, (pattern, names) in jobs.items():
        for folder, suffix in places.items():
            current = {folder / job / f"{name}{suffix}" for name in names}
            leftovers |= set(folder.glob(f"{job}/{pattern}{suffix}")) - current

    leftovers |= set(filter(bears_our_mark, layout.figure(FORMER_FIGURE)))
    for market in MARKETS.keys() - set(load_config(plan.config).markets):
        leftovers |= _market_files(layout, market)
    if not plan.trials:
        leftovers |= set(filter(bears_our_mark, search_files(layout)))
        leftovers |= {layout.stored("search"), layout.benchmarks / "search.tsv"}
    for pattern in (".partial-*", "*/.partial-*", "work/**/.partial-*"):
        leftovers |= {path for path in layout.outdir.glob(pattern) if PARTIAL.fullmatch(path.name)}
    return leftovers


def _market_files(layout: Layout, market: str) -> set[Path]:
    """List what an earlier study wrote for a market, if its stored fit shows that one did."""
    prefix = market_prefix(market)
    if not layout.stored("fit", prefix).exists():
        return set()
    published = set(layout.published([market])) - set(layout.published([]))
    return published | {layout.stored(stage, prefix) for stage in ("fit", "bet")}
