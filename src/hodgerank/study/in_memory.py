"""Run a whole study from Python."""

import logging
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import yaml
from pandas.api.types import is_list_like

from hodgerank.config import load_config
from hodgerank.contests.sport import in_any_sport
from hodgerank.errors import HodgerankError, InputError
from hodgerank.io.tables import write_csv
from hodgerank.io.tables.writing import unguard
from hodgerank.study.plan import STAGE_FILES

log = logging.getLogger(__name__)

ResultsSource: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]
TABLES = [
    Path(name).stem for names in STAGE_FILES.values() for name in names if name.endswith(".csv")
]
# These are text, even where they look like numbers.
NAMES = in_any_sport("race_id", "horse", "ruin_race_id", "position")
ERROR = "hodgerank: error: "


class Study(dict[str, pd.DataFrame]):
    """A finished study's tables by name, as in `study["models"]` or `study.models`.

    Attributes:
        settings: Its config, which `predict` takes.
        outdir: The folder of its files.
        report: Its `report.html`.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings, self.outdir = settings, Path(settings["outdir"])
        self.report = self.outdir / "report.html"
        super().__init__(
            {
                name: read_output(path)
                for name in TABLES
                if (path := self.outdir / f"{name}.csv").exists()
            }
        )

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise AttributeError(f"the study has no table {name!r}: it has {', '.join(self)}")
        return self[name]

    def __repr__(self) -> str:
        return f"<Study in {self.outdir}, with the tables {', '.join(self)}>"


def run_study(results: ResultsSource, *, cores: int | None = None, **settings: Any) -> Study:
    """Run the workflow that `hodgerank study` runs, and return its tables.

    Args:
        results: A DataFrame with the columns of a results file, or the path of a file or folder, or a list of paths.
        cores: How many cores to use. By default, all.
        **settings: Any keys of the config, such as `ratings` or `train`. With an `outdir`, the files are kept and a
            later call redoes only what changed. Without one, they last as long as the returned study.

    Raises:
        InputError: If the results or a setting cannot be used.
        HodgerankError: If a job fails.
    """
    scratch = Path(tempfile.mkdtemp(prefix="hodgerank-"))
    try:
        config = load_config({"outdir": scratch / "results"} | plain(settings))
        outdir = config.outdir.absolute()
        if isinstance(results, pd.DataFrame):
            named_index = any(
                name is not None and name not in results for name in results.index.names
            )
            write_csv(
                results.reset_index(drop=not named_index),
                frame := outdir / "work" / "DataFrame.csv",
            )
            paths = [frame]
        else:
            paths = [path.absolute() for path in load_config({"results": results}).results or ()]
        resolved = config.model_dump(mode="json", exclude_unset=True)
        resolved |= {"results": list(map(str, paths)), "outdir": str(outdir)}
        run_workflow(resolved, scratch, ["--cores", str(cores or "all")])
        study = Study(resolved)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    weakref.finalize(study, shutil.rmtree, scratch, ignore_errors=True)
    return study


def plain(value: Any) -> Any:
    """Turn the arrays, ranges, NumPy scalars and timestamps among some settings into what a config file holds."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if is_list_like(value):
        return [plain(each) for each in value]
    if isinstance(value, datetime | np.datetime64):
        return str(pd.Timestamp(value).date())
    return value.item() if isinstance(value, np.generic) else value


def run_workflow(settings: dict[str, Any], folder: Path, options: Sequence[str]) -> None:
    """Run the command in a process of its own, since Snakemake and PETSc take over signals and the event loop."""
    (folder / "config.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    command, lines = (
        [sys.executable, "-P", "-X", "utf8", "-m", "hodgerank", "study", "config.yaml", *options],
        [],
    )
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        try:
            for line in process.stderr or ():
                lines.append(
                    line.rstrip().replace(
                        f"{settings['outdir']}/work/DataFrame.csv", "the DataFrame"
                    )
                )
                is_warning = line.startswith(("Doubted", " "))  # what a job says is indented
                log.log(logging.WARNING if is_warning else logging.INFO, lines[-1])
        except KeyboardInterrupt:
            process.terminate()
            raise
    if process.returncode and lines and lines[-1].startswith(ERROR):
        raise InputError(lines[-1].removeprefix(ERROR))
    if process.returncode:
        raise HodgerankError("\n".join(["the study did not finish:", *lines[-30:]]))


def read_output(path: Path) -> pd.DataFrame:
    """Read one of a study's CSV tables, with its names as they were given and its dates as dates."""
    names = NAMES | {"segments": {"level"}, "standings": {"id", "name"}}.get(path.stem, set())
    table = pd.read_csv(
        path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""]
    )
    for name, column in table.items():
        if str(name).endswith(("date", "last_run")):
            table[name] = pd.to_datetime(column)
        elif name in names:
            table[name] = column.replace(
                {text: unguard(text) for text in column.dropna().unique() if text[0] == "'"}
            )
    return table
