"""Try out the raters whose cost nobody knows, which also finds their faults before any job.

The times are kept, since new ones would cut the days into other batches, and all would be redone.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from hodgerank.config import Config
from hodgerank.contests.history import History
from hodgerank.io.atomic import written_aside
from hodgerank.study.plan import Cost, RaterRecipe, TrialCall
from hodgerank.study.usage import own_usage

_STORED = TypeAdapter(dict[str, TrialCall])


def make_trial_calls(
    history: History, candidates: Sequence[Config], known: Mapping[str, TrialCall]
) -> dict[str, TrialCall]:
    """Return what a fit costs, by `RaterRecipe.key`. Those that are `known` are not tried again."""
    dates = history.during(*candidates[0].periods).contests["date"]
    days = dates.drop_duplicates().dt.date.tolist()
    entries = int((history.column("date") <= dates.max()).sum())
    raters = {RaterRecipe.of(rater).key: rater for each in candidates for rater in each.raters}

    calls = {key: known[key] for key in raters if key in known}
    for key in [key for key in raters if key not in known]:
        seconds = raters[key].time_trial(history, days)
        if seconds is not None:
            _, megabytes = own_usage()
            cost = Cost(seconds=seconds, bytes=1e6 * megabytes)
            calls[key] = TrialCall(cost=cost, entries=entries)
    return calls


def load_trial_calls(path: Path) -> dict[str, TrialCall]:
    return _STORED.validate_json(path.read_bytes()) if path.exists() else {}


def store_trial_calls(path: Path, calls: dict[str, TrialCall]) -> None:
    if calls:
        with written_aside(path) as scratch:
            scratch.write_bytes(_STORED.dump_json(calls))
