"""Fill in what a study needs to know of the user's functions, beyond their settings."""

from collections.abc import Sequence

from hodgerank.config import Config
from hodgerank.errors import InputError
from hodgerank.ratings.functions.code import find_code, is_given
from hodgerank.ratings.functions.settings import Function


def with_checksums(config: Config) -> Config:
    """Note each function's code as it is now, so that an edit counts as a change of settings.

    Raises:
        InputError: If a function's file or module is not found.
    """
    functions = {}
    for name, entry in config.functions.items():
        try:
            checksum = "" if is_given(entry.function) else find_code(entry.function).checksum
        except InputError as error:
            raise InputError(f"the function `{name}` cannot be loaded: {error}") from None
        functions[name] = entry.model_copy(update={"checksum": checksum})
    return _with_functions(config, functions)


def with_withheld(config: Config, columns: Sequence[str]) -> Config:
    """Keep some further columns of the results off every function's card."""
    withheld = {"withheld": tuple(sorted(set(columns)))}
    functions = {name: each.model_copy(update=withheld) for name, each in config.functions.items()}
    return _with_functions(config, functions)


def _with_functions(config: Config, functions: dict[str, Function]) -> Config:
    return config.model_copy(update={"functions": functions}) if functions else config
