"""Gather what the stages stored, and fill the page's template."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from hodgerank.files import written_aside
from hodgerank.market.bootstrap import FEWEST_DAYS
from hodgerank.racing.history import read_counts
from hodgerank.report import findings, formats, thesis
from hodgerank.stored_tables import load_tables

PACKAGES = ("hodgerank", "numpy", "scipy", "pandas", "h5py", "numba", "petsc4py", "mpi4py", "snakemake")
WINDOW_FIGURES = ["vertices", "edges", "triangles", "components", "cyclicity", "iterations", "seconds"]
TOP_HORSES = 10


def write_report(
    output: Path, *, history: Path, ratings: Path, fit: Path, bets: Path, config: Mapping[str, Any]
) -> None:
    """`config` is shown as it is, so it should name none of the user's folders."""
    study, fitted = load_tables(fit, "fit", "models", "coefficients", "comparisons", "periods")
    terms, placed = load_tables(bets, "bets", "betting")
    _, rated = load_tables(ratings, "ratings", "ratings", "windows")
    comparisons = findings.judged(fitted.pop("comparisons"))
    tables = fitted | placed | {"counts": read_counts(history), "horses": top_horses(rated["ratings"], study)}
    page = template().render(
        {name: table.to_dict("records") for name, table in tables.items()},
        study=study,
        terms=terms,
        headline=findings.headline(comparisons, study["ratings"]),
        comparisons=comparisons.to_dict("index"),
        windows=rated["windows"][WINDOW_FIGURES].agg(["min", "median", "max"]).to_dict(),
        window_count=len(rated["windows"]),
        solve_seconds=rated["windows"]["seconds"].sum(),
        config=config,
        versions=versions(),
    )
    with written_aside(output) as scratch:
        scratch.write_text(page, encoding="utf-8")


def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hodgerank.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": formats.number, "p_value": formats.p_value}
    environment.globals |= {
        "interval": formats.interval,
        "findings": findings,
        "thesis": thesis,
        "FEWEST_DAYS": FEWEST_DAYS,
    }
    return environment.get_template("report.html")


def top_horses(ratings: pd.DataFrame, study: Mapping[str, Any]) -> pd.DataFrame:
    """The best horses at their last run in the holdout. Only scores within the largest component are comparable."""
    comparable = ratings[(ratings["date"] >= pd.Timestamp(study["holdout"][0])) & (ratings["component"] == 0)]
    latest = comparable.sort_values("date", kind="stable").drop_duplicates("horse", keep="last")
    return latest.nlargest(TOP_HORSES, study["ratings"][0])


def versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
