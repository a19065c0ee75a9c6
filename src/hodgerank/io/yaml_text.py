"""Parse users' YAML within limits on its depth and size."""

from collections import Counter
from typing import Any

import yaml

from hodgerank.errors import InputError

MAX_DEPTH = 20
MAX_SIZE = 1_000_000


class YamlLimit(InputError):
    """YAML is too deep or too large."""


def _too_deep(where: object) -> YamlLimit:
    return YamlLimit(f"{where} is nested over {MAX_DEPTH} levels deep, which is the limit")


def _too_large(where: object) -> YamlLimit:
    return YamlLimit(
        f"{where} has over {MAX_SIZE:,} characters with any aliases expanded, which is the limit"
    )


def parse_yaml(text: str | bytes, where: object) -> Any:
    """Return the value of a YAML document. `where` names its file or option in messages.

    Raises:
        YamlLimit: If it passes a limit, counting what its aliases stand for.
        InputError: If it is not YAML, or sets a key twice.
    """
    if len(text) > MAX_SIZE:
        raise _too_large(where)
    try:
        _check_nodes(yaml.compose(text, yaml.SafeLoader), where)
        return yaml.safe_load(text)
    except InputError:
        raise
    except RecursionError:
        raise _too_deep(where) from None
    except (yaml.YAMLError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{where} cannot be read as YAML: {reason}") from None


def _check_nodes(root: yaml.Node | None, where: object) -> None:
    """Walk a document before it is built, since aliases can make a short one huge."""
    size = 0
    repeated = []
    pending = [(root, 0)] if root else []
    while pending:
        node, depth = pending.pop()
        size += 2 + len(node.value)
        if depth > MAX_DEPTH:
            raise _too_deep(where)
        if size > MAX_SIZE:
            raise _too_large(where)
        if isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
        elif isinstance(node, yaml.MappingNode):
            pending += [(child, depth + 1) for pair in node.value for child in pair]
            keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
            repeated += [key for key, count in keys.items() if count > 1]
    if repeated:  # YAML would silently keep the last
        raise InputError(f"{where} sets `{repeated[0]}` twice")
