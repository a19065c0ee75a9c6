"""What a rule passes to its job."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hodgerank.io import hdf5
from hodgerank.ratings.functions.settings import with_searched
from hodgerank.study.usage import JOB_START, own_usage, write_usage


class Job:
    """A rule's `input`, `output` and `params`.

    Args:
        inputs: The files to read.
        outputs: The files to write.
        params: The settings, by name.
        benchmark: The file in which to record the job's time and memory, if any.
        cores: The cores that the job was given.
        started: When this process began, in seconds since 1970. A queued job counts from the start
            of its script instead, since it holds its cores while its ranks are launched.
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        outputs: Sequence[Path],
        params: dict[str, Any],
        benchmark: Path | None,
        cores: int,
        started: float,
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.params = params
        self.cores = cores
        self._benchmark = benchmark
        self._started = float(os.environ.get(JOB_START, started))
        self._by_name = {path.name: path for path in inputs}
        self._by_name |= {f"{path.parent.name}/{path.name}": path for path in inputs}

    def has(self, name: str) -> bool:
        return name in self._by_name

    def input(self, name: str) -> Path:
        """Return an input by its name, as `fit.h5`, or by its folder and name, as `elo/x.h5`."""
        return self._by_name[name]

    def search_result(self) -> tuple[int, dict[str, Any]]:
        """Return the position and the settings of the search's winner: 0 and none, if no search."""
        if not self.has("search.h5"):
            return 0, {}
        with hdf5.read(self.input("search.h5"), "search") as file:
            search = hdf5.parameters(file)
        return search["candidate"] - 1, search["winner"]

    def settings(self) -> dict[str, Any]:
        """Return the `settings` among the params, with those that a search chose."""
        _, chosen = self.search_result()
        return with_searched(self.params["settings"], chosen)

    def record_usage(self, usage: Sequence[float] | None = None) -> None:
        """Write the benchmark file, from the `own_usage` of this process or that of all ranks."""
        if self._benchmark:
            cpu_seconds, megabytes = usage or own_usage()
            write_usage(self._benchmark, self._started, self.cores, cpu_seconds, megabytes)
