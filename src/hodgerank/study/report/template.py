"""Fill the page's templates."""

import base64
import hashlib
import inspect
import platform
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from importlib import metadata, resources
from typing import Any

import jinja2
import pandas as pd

from hodgerank.contests import usable
from hodgerank.market import verdicts
from hodgerank.market.betting import RUIN
from hodgerank.market.returns import FEWEST_WINS
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.ratings.registry import description
from hodgerank.study.report import coverage, findings, formats, names, thesis
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.lookup import lookup_data
from hodgerank.words import counted

PACKAGE = "hodgerank.study.report"
SCRIPTS = ("elements.js", "saving.js", "matching.js", "chart.js", "lookup.js")  # in this order
SOLVERS = {"petsc": "PETSc", "scipy": "SciPy"}
PACKAGES = (
    "hodgerank",
    "numpy",
    "scipy",
    "pandas",
    "h5py",
    "numba",
    "petsc4py",
    "mpi4py",
    "matplotlib",
    "snakemake",
)


def fill_page(
    contents: Contents,
    pictures: Mapping[str, bytes],
    config: Mapping[str, Any],
    core_hours: float | None = None,
) -> str:
    """Return the page's HTML, given each figure's SVG by its stem. See `make_report`."""
    folder = resources.files(PACKAGE).joinpath("templates")
    script = "\n".join(folder.joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS)
    script_digest = hashlib.sha256(script.encode()).digest()
    now = datetime.now().astimezone()
    template = _load_template(contents, pictures)
    return template.render(
        inspect.getmembers(contents),
        gaps=coverage.gaps(contents.dates),
        config=config,
        description=partial(description, config=config),
        core_hours=core_hours,
        source=_source(config, contents.simulated),
        written=f"{now:%Y-%m-%d at %H:%M:%S %Z}",
        solver=_solver(contents.windows),
        versions=_versions(),
        lookup=lookup_data(contents.competitors),
        script=script,
        script_hash=_in_base64(script_digest),
    )


def _load_template(contents: Contents, pictures: Mapping[str, bytes]) -> jinja2.Template:
    """Load the page's template. It numbers its tables and figures, so it can be filled once."""
    seen: Counter[str] = Counter()

    def numbered(kind: str) -> str:
        seen[kind] += 1
        return f"{kind} {seen[kind]}."

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is filled once, so optimising it costs more than it saves
    )
    environment.filters |= {
        "in_words": formats.in_words,
        "number": formats.number,
        "p_value": formats.p_value,
        "percent": formats.percent,
        "setting": formats.setting,
        "two_digits": formats.two_digits,
        "rows": lambda table: table.to_dict("records"),
    }
    environment.tests["known"] = pd.notna
    # Unlike the values that fill the template, these reach the macros in parts.html too.
    environment.globals |= {
        "sport": contents.sport,
        "words": contents.sport.words,
        "simulated": contents.simulated,
        "several_markets": len(contents.markets) > 1,
        "pictures": {stem: _in_base64(svg) for stem, svg in pictures.items()},
        "numbered": numbered,
        "counted": counted,
        "interval": formats.interval,
        "findings": findings,
        "names": names,
        "thesis": thesis,
        "usable": usable,
        "verdicts": verdicts,
        "FEWEST_WINS": FEWEST_WINS,
        "KELLY": KELLY,
        "LEFT_OUT": coverage.LEFT_OUT,
        "MISSING": formats.MISSING,
        "RUIN": RUIN,
        "STRATEGIES": STRATEGIES,
    }
    return environment.get_template("report.html")


def _source(config: Mapping[str, Any], simulated: bool) -> str:
    """Name the results files in a few words."""
    without_file = "hodgerank's own simulated history" if simulated else "a DataFrame"
    files = config.get("results") or [without_file]
    if len(files) > 2:
        return f"{files[0]} and {len(files) - 1} more files"
    return formats.in_words(files)


def _solver(windows: pd.DataFrame) -> str | None:
    """Name what solved the windows, if there are any."""
    if windows.empty:
        return None
    return formats.in_words([SOLVERS[name] for name in windows["solver"].unique()])


def _versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _in_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
