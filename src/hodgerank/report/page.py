"""Fill the page's template, and write it with its figures."""

import base64
import logging
import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2

from hodgerank.io.atomic import written_aside
from hodgerank.market import betting, races
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.ratings.registry import description
from hodgerank.report import findings, formats, thesis
from hodgerank.report.contents import Contents, read_contents
from hodgerank.report.figures import draw_figures

log = logging.getLogger(__name__)

PACKAGES = ("hodgerank", "numpy", "scipy", "pandas", "h5py", "numba", "petsc4py", "mpi4py", "matplotlib", "snakemake")


def write_report(
    output: Path,
    *,
    history: Path,
    ratings: Path,
    fit: Path,
    bets: Path,
    config: Mapping[str, Any],
    search: Path | None = None,
) -> None:
    """Write the page, and beside it each figure as SVG and PDF.

    Args:
        output: The page's path.
        history: The stored results.
        ratings: The `ratings.h5` of the gather stage.
        fit: The `fit.h5` of the fit stage.
        bets: The `bets.h5` of the bet stage.
        config: The settings. They are shown as they are, so they should name no folder.
        search: The `search.h5` of the search, if there was one.
    """
    contents = read_contents(history, ratings, fit, bets, search, config)
    for warning in contents.leaks:
        log.warning("%s", warning)
    figures = draw_figures(contents)
    page = fill_page(contents, {name: figure.svg for name, figure in figures.items()}, config)
    files = {f"{name}.{kind}": data for name, figure in figures.items() for kind, data in figure._asdict().items()}
    for name, data in ({output.name: page.encode()} | files).items():
        with written_aside(output.with_name(name)) as scratch:
            scratch.write_bytes(data)


def fill_page(contents: Contents, pictures: Mapping[str, bytes], config: Mapping[str, Any]) -> str:
    return template().render(
        vars(contents),
        answer=findings.answer(contents.tested, contents.leaks),
        power=findings.power(contents.tested, contents.gain_needed),
        tested=contents.tested,
        comparisons=contents.comparisons.to_dict("index"),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        config=config,
        versions=versions(),
    )


def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hodgerank.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "in_words": formats.in_words,
        "number": formats.number,
        "p_value": formats.p_value,
        "setting": formats.setting,
        "rows": lambda table: table.to_dict("records"),
    }
    environment.globals |= {
        "interval": formats.interval,
        "findings": findings,
        "thesis": thesis,
        "races": races,
        "KELLY": KELLY,
        "STRATEGIES": STRATEGIES,
        "RUIN": betting.RUIN,
        "FEWEST_WINS": betting.FEWEST_WINS,
        "description": description,
    }
    return environment.get_template("report.html")


def versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
