"""Write docs/api.md from the docstrings: `envs/run python tests/api_manual.py`."""

import ast
import inspect
import re
import textwrap
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import hodgerank
from hodgerank.pairwise.readers.ballots.reading import BallotOptions
from hodgerank.pairwise.readers.entries import EntryOptions
from hodgerank.pairwise.readers.layouts import PairsOptions

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """\
<!-- Written by tests/api_manual.py from the docstrings: edit those. -->

# Python reference

This page gives the parameters and results of every public function and class.
[The library](library.md) says which one does what. The examples start from these imports:

```python
import pandas as pd
from hodgerank import *
```
"""
SECTIONS = {
    "Studies": ["run_study", "Study", "rolling_ratings", "compare", "predict"],
    "Scores from pairwise results": [
        "rank",
        "predict_pairs",
        "next_pairs",
        "outlying_votes",
        "outlying_voters",
        "plot_ranking",
    ],
    "Contradictions": [
        "decompose",
        "inconsistent_pairs",
        "inconsistent_triangles",
        "cycle_inconsistency",
        "plot_decomposition",
        "operators",
        "Operators",
    ],
    "Voting rules": [
        "kemeny",
        "KemenyResult",
        "borda",
        "BordaResult",
        "posterior",
        "PosteriorResult",
        "condorcet",
        "CondorcetResult",
        "read_tally",
        "Tally",
    ],
    "Errors": ["HodgerankError", "InputError", "ConvergenceError"],
}
READING = """\
## Options for reading

The functions for pairwise results take the entries of `PairsOptions`, `EntryOptions` and
`BallotOptions` as keywords, as in `rank("games.csv", winner="victor", loser="beaten")`.
[Pairwise results](pairs.md#input) describes each layout.
"""
TITLES = {
    "Args": "Parameters",
    "Attributes": "Attributes",
    "Returns": "Returns",
    "Raises": "Raises",
}


def bullet(name, text):
    return f"- `{name}`: {' '.join(text.split())}"


def as_list(text):
    """Turn a docstring's `name: meaning` entries into a list. Their further lines are indented."""
    return re.sub(r"^([\w*]+):", r"- `\1`:", text, flags=re.MULTILINE)


def with_names_as_code(text):
    """Put backquotes round the names in the lists that a docstring already has."""
    return re.sub(r"^( *)- ([\w, ]+):", r"\1- `\2`:", text, flags=re.MULTILINE)


def markdown(docstring):
    """Return a docstring in Google's style as paragraphs, lists and a checked example."""
    prose, prompt, example = docstring.partition(">>> ")
    summary, *sections = re.split(r"^(\w+):\n", prose, flags=re.MULTILINE)
    parts = [summary.strip()]
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        text = textwrap.dedent(indented).strip()
        if title != "Returns":
            text = as_list(text)
        parts += [f"**{TITLES[title]}**", with_names_as_code(text)]
    if example:
        parts.append(f"```pycon\n{prompt}{example}\n```")
    return "\n\n".join(parts)


def signature(name, function):
    """Return the call with its defaults. The docstring says what each parameter takes."""
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return f"`{name}{inspect.Signature(bare)}`"


def function_entry(name, function):
    parts = [f"### {name}", signature(name, function), markdown(inspect.getdoc(function))]
    return "\n\n".join(parts)


def attributes(owner):
    """Yield the name and docstring of each documented field and property, inherited ones first."""
    ours = [base for base in owner.__mro__ if base.__module__.startswith("hodgerank.")]
    for base in reversed(ours):
        # Python does not keep a field's docstring, so it is read from the source.
        body = ast.parse(inspect.getsource(base)).body[0].body
        for field, after in pairwise(body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                yield field.target.id, after.value.value
        for name, member in vars(base).items():
            is_property = isinstance(member, property | cached_property)
            if is_property and member.__doc__ and not name.startswith("_"):
                yield name, member.__doc__
    for name, field in getattr(owner, "model_fields", {}).items():
        yield name, field.description


def class_entry(owner):
    parts = [f"### {owner.__name__}", markdown(inspect.getdoc(owner))]
    listed = [bullet(name, text) for name, text in attributes(owner)]
    if listed:
        parts.append("\n".join(listed))
    return "\n\n".join(parts)


def entry(name):
    public = getattr(hodgerank, name)
    return class_entry(public) if inspect.isclass(public) else function_entry(name, public)


def manual():
    parts = [INTRODUCTION.strip()]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *map(entry, names)]
        if "Tally" in names:
            for method in ("from_ballots", "from_matrix"):
                parts.append(function_entry(f"Tally.{method}", getattr(hodgerank.Tally, method)))
    options = [PairsOptions, EntryOptions, BallotOptions, hodgerank.TableOptions]
    parts += [READING.strip(), *map(class_entry, options)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(manual(), encoding="utf-8")
