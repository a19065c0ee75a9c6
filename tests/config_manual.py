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

The study reads `config.yaml`, then your own file over it, then `--config`:

```sh dry-run
snakemake --configfile mine.yaml --config kelly_fraction=0.25
hodgerank study mine.yaml    # the same from an installed package
```

Relative paths are taken from the folder in which the command runs. Dates are written `2023-01-31`.
Put quotes round a name that YAML would take for true or false, such as `"No"`. An unknown key, a
key set twice or a bad value is refused by name before any job starts. A file or a `--config` value
may be nested 20 levels deep, and may have a million characters once its aliases are expanded.

| key | default | values | meaning |
|---|---|---|---|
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
    return INTRODUCTION + "".join(
        f"| `{key}` | {default(defaults[key])} | {values(schema)} | {schema['description']} |\n"
        for key, schema in Config.model_json_schema()["properties"].items()
    )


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
