"""Fill the page's template, and write it with its figures."""

import base64
import hashlib
import inspect
import logging
import platform
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from importlib import metadata, resources
from pathlib import Path
from typing import Any, cast

import jinja2
import jinja2.ext
from jinja2.lexer import Token, TokenStream

from hodgerank.contests.sport import Sport
from hodgerank.contests.tables import write_table
from hodgerank.io.atomic import written_aside
from hodgerank.io.stored_tables import store_tables
from hodgerank.market import betting, returns, usable
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.ratings.registry import description
from hodgerank.study.report import coverage, findings, formats, thesis, verdicts
from hodgerank.study.report.contents import Contents, read_contents
from hodgerank.study.report.figures import draw_figures
from hodgerank.study.report.horses import search_data

log = logging.getLogger(__name__)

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


def write_report(output: Path, config: Mapping[str, Any], **files: Any) -> None:
    """Write the page, and beside it its figures, `periods.csv`, `counts.csv` and `report.h5`, which has the answer.

    Args:
        output: The page's path.
        config: The settings. They are shown as they are, so they should name no folder.
        **files: The stages' files, as for `read_contents`.
    """
    contents = read_contents(**files, config=config)
    for warning in contents.leaks:
        log.warning("%s", contents.sport.say(warning))
    figures = draw_figures(contents)
    page = fill_page(contents, {name: figure.svg for name, figure in figures.items()}, config)
    drawn = {
        f"{name}.{kind}": data
        for name, figure in figures.items()
        for kind, data in figure._asdict().items()
    }
    for name, data in ({output.name: page.encode()} | drawn).items():
        with written_aside(output.with_name(name)) as scratch:
            scratch.write_bytes(data)
    for name, table in {
        "periods": contents.coverage,
        "counts": contents.counts.drop(columns="example"),
    }.items():
        write_table(
            table, output.with_name(f"{name}.csv"), contents.study["simulated"], contents.sport
        )
    store_tables(
        output.with_name("report.h5"), "report", {"summary": findings.summary(contents)}, {}
    )


def fill_page(contents: Contents, pictures: Mapping[str, bytes], config: Mapping[str, Any]) -> str:
    say, (rows, histories) = contents.sport.say, search_data(contents.competitors)
    files = config.get("results") or ["hodgerank's own simulated history"]
    script = (
        resources.files("hodgerank.study.report")
        .joinpath("templates/lookup.js")
        .read_text(encoding="utf-8")
    )
    return template(contents.sport, contents.study["simulated"]).render(
        inspect.getmembers(contents),
        answer=[*map(say, findings.answer(contents.tested, contents.leaks))],
        power=findings.power(contents.tested, contents.gain_needed, contents.like_thesis),
        comparisons=contents.comparisons.to_dict("index"),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        config=config,
        source=formats.in_words(
            files if len(files) < 3 else [files[0], f"{len(files) - 1} more files"]
        ),
        written=f"{datetime.now().astimezone():%Y-%m-%d at %H:%M:%S %Z}",
        solver=formats.in_words([SOLVERS[name] for name in contents.windows["solver"].unique()]),
        versions=versions(),
        gaps=coverage.gaps(contents.dates),
        search_rows=rows,
        search_histories=histories,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


class SportWords(jinja2.ext.Extension):
    """Put the templates' own prose into the sport's words. The user's text and lower-case keys are left alone."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        say = cast(Sport, self.environment.globals["sport"]).say
        for token in stream:
            is_prose = token.type == "data" or (
                token.type == "string" and not re.fullmatch(r"[a-z_.]*", token.value)
            )
            yield token._replace(value=say(token.value)) if is_prose else token


def template(sport: Sport, simulated: bool) -> jinja2.Template:
    """Load the template, to be filled once."""
    seen: Counter[str] = Counter()

    def numbered(kind: str) -> str:
        seen[kind] += 1
        return f"{kind} {seen[kind]}."

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hodgerank.study.report"),
        extensions=[SportWords],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        name: getattr(formats, name) for name in ("in_words", "number", "p_value", "setting")
    }
    environment.filters["rows"] = lambda table: table.to_dict("records")
    environment.globals |= {
        "interval": formats.interval,
        "findings": findings,
        "verdicts": verdicts,
        "thesis": thesis,
        "usable": usable,
        "KELLY": KELLY,
        "STRATEGIES": STRATEGIES,
        "RUIN": betting.RUIN,
        "FEWEST_WINS": returns.FEWEST_WINS,
        "description": lambda rating: sport.say(description(rating)),
        "LEFT_OUT": coverage.LEFT_OUT,
        "numbered": numbered,
        "simulated": simulated,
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
