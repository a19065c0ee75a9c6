"""Select the files of the user's functions for an archive, and name the packages that they need."""

from collections.abc import Mapping
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any, NamedTuple

from hodgerank.errors import InputError
from hodgerank.ratings.functions.code import Code, find_code
from hodgerank.ratings.functions.settings import PLANNED, Function


class PackedFunctions(NamedTuple):
    settings: dict[str, dict[str, Any]]  # the value of `functions` in the archive's config
    files: dict[str, Path]  # by their names in the archive
    texts: dict[str, str]
    requirements: list[str]  # the installed distributions that the functions import


def pack_functions(functions: Mapping[str, Function]) -> PackedFunctions:
    """Give each function a folder with its own files. One from an installed package needs none.

    Raises:
        InputError: If a function's code is no longer that which the study ran.
    """
    packed = PackedFunctions({}, {}, {}, [])
    distributions = packages_distributions() if functions else {}
    for name, entry in functions.items():
        code = find_code(entry.function)
        if code.checksum != entry.checksum:
            raise InputError(
                f"the function `{name}` was edited after this run began, so no archive was made: "
                "run the same command again"
            )
        packed.settings[name] = entry.model_dump(mode="json", exclude=PLANNED)
        imported = set(code.packages)
        if code.is_installed:
            imported.add(code.module.partition(".")[0])
        else:
            file = _add_files(packed, code, Path("functions", name))
            packed.settings[name]["function"] = f"{file}:{entry.function.rpartition(':')[2]}"
        for module in sorted(imported):
            packed.requirements.extend(distributions.get(module, ()))
    return packed


def _add_files(packed: PackedFunctions, code: Code, folder: Path) -> Path:
    """Add a function's own files, and return the name of the one that defines it."""
    for path in code.files.values():
        packed.files[str(folder / path.relative_to(code.root))] = path
    own = code.files[code.module].relative_to(code.root)
    # A file is known to be in a package by these, which a namespace package lacks.
    for package in own.parents[:-1]:
        marker = str(folder / package / "__init__.py")
        if marker not in packed.files:
            packed.texts[marker] = ""
    return folder / own
