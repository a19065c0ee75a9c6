"""Parse users' YAML within limits on its depth and size."""

from collections import Counter
from functools import reduce
from typing import Any

import yaml

from hodgerank.errors import InputError

MAX_DEPTH = 20
MAX_SIZE = 1_000_000


class YamlLimit(InputError):
    """YAML is too deep or too large."""


class _Loader(yaml.SafeLoader):
    """Reads only true and false as booleans, as YAML 1.2 does, since `Off` and `No` are common names of columns."""


_BOOLEANS = {"true": True, "false": False}
_Loader.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, node: _BOOLEANS.get(node.value.lower(), node.value)
)


def as_written(value: Any, written: Any) -> Any:
    """Restore the words that a YAML 1.1 parser made booleans in `value`, from `parse_yaml`'s reading of the same text.

    >>> as_written({"a": [False, 1], False: True, "b": True}, parse_yaml("{a: [Off, 1], No: true, b: no}", ""))
    {'a': ['Off', 1], 'No': True, 'b': True}
    """
    if isinstance(value, dict) and isinstance(written, dict):
        keys = [key if key in written else reduce(as_written, written, key) for key in value]
        return {
            key: as_written(item, written.get(key))
            for key, item in zip(keys, value.values(), strict=True)
        }
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return list(map(as_written, value, written))
    is_word = isinstance(value, bool) and isinstance(written, str)
    return written if is_word and _Loader.bool_values.get(written.lower()) is value else value


def parse_yaml(text: str | bytes, where: object) -> Any:
    """Return the value of a YAML document. `where` names its file or option in messages.

    Raises:
        YamlLimit: If it passes a limit, counting what its aliases stand for.
        InputError: If it is not YAML, or sets a key twice.
    """
    too_deep = YamlLimit(f"{where} is nested over {MAX_DEPTH} levels deep, which is the limit")
    too_large = YamlLimit(
        f"{where} has over {MAX_SIZE:,} characters with any aliases expanded, which is the limit"
    )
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
                keys = Counter(
                    key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)
                )
                repeated += [key for key, count in keys.items() if count > 1]
        if repeated:  # YAML would silently keep the last
            raise InputError(f"{where} sets `{repeated[0]}` twice")
        return yaml.load(text, _Loader)
    except InputError:
        raise
    except RecursionError:
        raise too_deep from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{where} cannot be read as YAML: {' '.join(str(error).split())}"
        ) from None
