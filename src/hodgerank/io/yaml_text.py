"""Parse users' YAML within limits on its depth and size."""

from collections import Counter
from typing import Any

import yaml

from hodgerank.errors import InputError

MAX_DEPTH = 20
MAX_SIZE = 1_000_000


class YamlLimit(InputError):
    """YAML is too deep or too large."""


def parse_yaml(text: str | bytes, where: object) -> Any:
    """Return the value of a YAML document. `where` names its file or option in messages.

    Raises:
        YamlLimit: If it passes a limit, counting what its aliases stand for.
        InputError: If it is not YAML, or sets a key twice.
    """
    too_deep = YamlLimit(f"{where} is nested over {MAX_DEPTH} levels deep, which is the limit")
    too_large = YamlLimit(f"{where} has over {MAX_SIZE:,} characters with any aliases expanded, which is the limit")
    if len(text) > MAX_SIZE:
        raise too_large
    try:
        size, repeated, pending = 0, [], [(yaml.compose(text, yaml.SafeLoader), 0)]
        while pending:
            node, depth = pending.pop()
            size += 2 + len(node.value if node else "")
            if depth > MAX_DEPTH or size > MAX_SIZE:
                raise too_deep if depth > MAX_DEPTH else too_large
            if isinstance(node, yaml.SequenceNode):
                pending += [(child, depth + 1) for child in node.value]
            elif isinstance(node, yaml.MappingNode):
                pending += [(child, depth + 1) for pair in node.value for child in pair]
                keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
                repeated += [key for key, count in keys.items() if count > 1]
        if repeated:  # YAML would silently keep the last
            raise InputError(f"{where} sets `{repeated[0]}` twice")
        return yaml.safe_load(text)
    except InputError:
        raise
    except RecursionError:
        raise too_deep from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{where} cannot be read as YAML: {' '.join(str(error).split())}") from None
