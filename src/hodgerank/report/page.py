"""Fill the page's template, and write it with its figures."""

import base64
import logging
import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, cast

import jinja2
import jinja2.ext
from jinja2.lexer import Token, TokenStream

from hodgerank.contests.sport import Sport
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
        log.warning("%s", contents.sport.say(warning))
    figures = draw_figures(contents)
    page = fill_page(contents, {name: figure.svg for name, figure in figures.items()}, config)
    files = {f"{name}.{kind}": data for name, figure in figures.items() for kind, data in figure._asdict().items()}
    for name, data in ({output.name: page.encode()} | files).items():
        with written_aside(output.with_name(name)) as scratch:
            scratch.write_bytes(data)


def fill_page(contents: Contents, pictures: Mapping[str, bytes], config: Mapping[str, Any]) -> str:
    say = contents.sport.say
    return template(contents.sport).render(
        vars(contents),
        answer=[*map(say, findings.answer(contents.tested, contents.leaks))],
        power=findings.power(contents.tested, contents.gain_needed, contents.like_thesis),
        baseline=contents.baseline,
        priced=contents.priced,
        like_thesis=contents.like_thesis,
        tested=contents.tested,
        comparisons=contents.comparisons.to_dict("index"),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        config=config,
        versions=versions(),
    )


class SportWords(jinja2.ext.Extension):
    """Put the templates' own prose into the sport's words. The user's text and lower-case keys are left alone."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        say = cast(Sport, self.environment.globals["sport"]).say
        for token in stream:
            is_prose = token.type == "data" or (token.type == "string" and not re.fullmatch(r"[a-z_.]*", token.value))
            yield token._replace(value=say(token.value)) if is_prose else token


def template(sport: Sport) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hodgerank.report"),
        extensions=[SportWords],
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
        "description": lambda rating: sport.say(description(rating)),
        "sport": sport,
        "run": "run" if sport.is_racing else sport.contest,
        "runs": "runs" if sport.is_racing else sport.say("races"),
    }
    return environment.get_template("report.html")


def versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
