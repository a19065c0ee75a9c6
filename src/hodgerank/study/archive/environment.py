"""Pack the installed packages that the study needs, so that they run where there is no network.

conda-pack makes the files relocatable. Left to itself it would pack the whole environment, with
the addresses that its packages came from, so it is given a list of files.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from conda_pack import CondaEnv, CondaPackException, File

from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.study.archive.lock import ROOT, conda_records, lock_of, needed_distributions

# What `lock_of` reads, so that a reproduction can compare the environment with its manifest.
RECORD_KEYS = ("name", "version", "build", "sha256", "depends", "files")
COMPRESSION_LEVEL = 2


def _check_packable() -> None:
    """Raise `InputError` unless this process runs in a conda environment."""
    if not Path(sys.prefix, "conda-meta").is_dir():
        raise InputError(
            "only a conda environment can be packed, since a venv lacks its own Python: "
            "install micromamba, mamba or conda, and use envs/run in a checkout"
        )


def pack_environment(path: Path, with_hodgerank: bool = False, further: Sequence[str] = ()) -> None:
    """Write the running environment's locked packages as a `.tar.gz` file.

    `unpack` in envs/common.sh installs it.

    Args:
        path: The file to write.
        with_hodgerank: Whether to pack hodgerank as it is installed. An archive has its own copy.
        further: The installed packages to pack beside those that hodgerank needs.

    Raises:
        InputError: If this is not a conda environment, or conda has dropped its packages' files.
    """
    _check_packable()
    prefix = Path(sys.prefix)
    distributions = needed_distributions(ROOT, *further)
    records = conda_records(prefix)
    locked = [records[package.name] for package in lock_of(prefix, distributions).conda]
    if not with_hodgerank:
        distributions = [each for each in distributions if each.name != "hodgerank"]

    wanted = _installed_files(distributions, prefix)
    for record in locked:
        wanted.update(record["files"])
    files = []
    for file in _all_files(prefix):
        # Bytecode names the place where it was made, and direct_url.json where a wheel came from.
        if file.target in wanted and not file.target.endswith((".pyc", "/direct_url.json")):
            files.append(file)

    with tempfile.TemporaryDirectory() as folder, written_aside(path) as scratch:
        for record in locked:
            name = "{name}-{version}-{build}.json".format_map(record)
            public = Path(folder, name)
            public.write_text(json.dumps({key: record.get(key) for key in RECORD_KEYS}))
            files.append(File(str(public), f"conda-meta/{name}"))
        environment = CondaEnv(str(prefix), files)
        environment.pack(str(scratch), "tar.gz", compress_level=COMPRESSION_LEVEL)


def _installed_files(distributions: Iterable[metadata.Distribution], prefix: Path) -> set[str]:
    names = set()
    for distribution in distributions:
        for file in distribution.files or []:
            names.add(os.path.relpath(file.locate(), prefix))
    return names


def _all_files(prefix: Path) -> list[File]:
    try:
        environment = CondaEnv.from_prefix(
            str(prefix),
            on_missing_cache="raise",
            ignore_editable_packages=True,
            ignore_missing_files=True,
        )
    except CondaPackException as error:
        # Only the cached files still have the placeholders that let a program be moved.
        raise InputError(
            f"the environment cannot be packed, since conda's cache no longer has its packages: "
            f"delete {prefix}, and build it again"
        ) from error
    return environment.files
