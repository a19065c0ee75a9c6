"""Write docs/config.md and the config's schema from the settings' model: `envs/run python
tests/config_manual.py`.
"""

import json
from pathlib import Path

import yaml

from hodgerank.config import Config

PAGE = Path(__file__).parents[1] / "docs" / "config.md"
SCHEMA = Path(__file__).parents[1] / "workflow" / "schemas" / "config.schema.json"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
KINDS = {"integer": "whole number", "boolean": "`true` or `false`", "string": "text"}
INTRODUCTION = """\
<!-- Written by tests/config_manual.py from the settings' own descriptions: edit those. -->

# Settings

A study is described by a *config*: a YAML file of settings. Every setting has a default, so a
config needs only those that you want to change. Most need no more than these:

```yaml
results: races.csv                 # your past results
outdir: results                    # where the report and the tables go
train: [2019-01-01, 2022-12-31]    # the dates on which the models are fitted
holdout: [2023-01-01, 2023-12-31]  # the later dates on which they are judged
ratings: [hodge, form]             # the ratings to test
```

`hodgerank init mine.yaml` writes such a file, with comments. To change a setting for one run, give
it after `--config`:

```sh dry-run
hodgerank study mine.yaml --config kelly_fraction=0.25
snakemake --configfile mine.yaml --config kelly_fraction=0.25    # the same in a checkout
```

A value after `--config` wins over your file, and your file wins over the checkout's `config.yaml`.
A relative path is taken from the folder in which you run the command. Write dates as `2023-01-31`
and numbers with a point. An unknown key, a key that is set twice or a bad value is refused by name
before any work starts.

## Every setting

The table goes from reading the results, through the ratings, the models and the bets, to how the
jobs are run. [Input](input.md), [the ratings](method.md) and [models](models.md) explain its terms.
It speaks of horse racing, and other sports have
[some defaults of their own](other-sports.md#4-tune-it).
Where it says "one or more", give a single value or a list such as `[hodge, form]`.

| key | default | values | meaning |
|---|---|---|---|
"""
ENDING = """
## Rare cases

Put quotes round a name that YAML would take for true or false, such as `"No"`. A file or a
`--config` value may be nested 20 levels deep, and may have a million characters once its aliases
are expanded.
"""


def values(schema):
    if "anyOf" in schema:
        return ", or ".join(
            values(option) for option in schema["anyOf"] if option.get("type") != "null"
        )
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "prefixItems" in schema:
        return f"[{', '.join(map(values, schema['prefixItems']))}]"
    if "items" in schema:
        return f"one or more: {values(schema['items'])}"
    bounds = " and ".join(
        f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema
    )
    return f"{schema.get('format') or KINDS.get(schema['type'], schema['type'])} {bounds}".strip()


def default(value):
    return (
        "unset"
        if value is None
        else f"`{yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]}`"
    )


def manual():
    defaults = Config().model_dump(mode="json")
    rows = "".join(
        f"| `{key}` | {default(defaults[key])} | {values(schema)} | {schema['description']} |\n"
        for key, schema in Config.model_json_schema()["properties"].items()
    )
    return INTRODUCTION + rows + ENDING


def with_single_items(schema):
    """Let one item stand for a list of it, as the config does."""
    if "anyOf" in schema:
        return schema | {"anyOf": [with_single_items(option) for option in schema["anyOf"]]}
    notes = {key: schema[key] for key in ("title", "description", "default") if key in schema}
    listed = {key: value for key, value in schema.items() if key not in notes}
    return notes | {"anyOf": [listed, schema["items"]]} if "items" in schema else schema


def config_schema():
    model = Config.model_json_schema()
    properties = {key: with_single_items(schema) for key, schema in model["properties"].items()}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return (
        json.dumps(dialect | model | {"properties": properties}, indent=1, ensure_ascii=False)
        + "\n"
    )


if __name__ == "__main__":
    SCHEMA.write_text(config_schema(), encoding="utf-8")
    PAGE.write_text(manual(), encoding="utf-8")
