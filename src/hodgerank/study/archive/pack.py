"""Write a study's archive. Files are added one by one: no folder is ever packed whole."""

import hashlib
import io
import logging
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import BinaryIO

import yaml

from hodgerank.config import Config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.stored_history import stored_parameters
from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.io.fingerprints import checksum, files_fingerprint
from hodgerank.numerics.solvers import choose_solver
from hodgerank.study.archive.code import code_files, metadata_files
from hodgerank.study.archive.environment import pack_environment
from hodgerank.study.archive.functions import pack_functions
from hodgerank.study.archive.lock import current_lock
from hodgerank.study.archive.manifest import MANIFEST, Manifest
from hodgerank.study.bundle import PACKAGE, workflow_folder
from hodgerank.study.layout import Layout
from hodgerank.study.source import SIMULATION_SEED

log = logging.getLogger(__name__)

TOP_FOLDER = "hodgerank-archive"
SCRIPT = "reproduce"
ENVIRONMENT = "environment.tar.gz"


def pack_study(
    archive: Path, config: Config, results: Sequence[Path], outputs: Mapping[str, Path]
) -> None:
    """Write the archive of a finished study.

    Args:
        archive: The file to write.
        config: The study's settings, with its dates and a search's winner filled in.
        results: The files that it read, or none if it simulated its results.
        outputs: Its tables, report and figures, by their names in `outdir`.

    Raises:
        InputError: If the results' files are no longer those that the study read.
    """
    _check_unchanged(results, Layout(config.outdir).history)
    inputs = input_files(results)
    functions = pack_functions(config.functions)
    lock = current_lock(functions.requirements)
    settings = config.model_dump(mode="json")
    settings |= {"results": list(inputs) or None, "outdir": "results"}
    settings["functions"] = functions.settings
    seeds = {"bootstrap": config.seed}
    if not inputs:
        seeds["simulator"] = SIMULATION_SEED

    files = {f"code/{name}": path for name, path in code_files(PACKAGE, workflow_folder()).items()}
    files[SCRIPT] = workflow_folder() / "envs" / SCRIPT
    files |= {f"outputs/{name}": path for name, path in outputs.items()}
    files |= functions.files
    texts = {"config.yaml": yaml.safe_dump(settings, sort_keys=False, default_flow_style=None)}
    texts |= functions.texts
    texts |= {f"code/{name}": text for name, text in metadata_files().items()}
    texts |= {f"lock/{name}": text for name, text in lock.files().items()}

    with tempfile.TemporaryDirectory() as scratch:
        if config.archive_environment:
            files[ENVIRONMENT] = Path(scratch, ENVIRONMENT)
            pack_environment(files[ENVIRONMENT], further=functions.requirements)
        sums = {name: checksum(path) for name, path in (files | inputs).items()}
        sums |= {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
        now = datetime.now(UTC).replace(microsecond=0)
        manifest = Manifest(
            hodgerank=metadata.version("hodgerank"),
            created=now.isoformat(),
            solver=choose_solver(config.solver, config.ranks),
            seeds=seeds,
            sha256=dict(sorted(sums.items())),
            environment=lock,
            requirements=tuple(sorted(set(functions.requirements))),
        )
        texts[MANIFEST] = manifest.model_dump_json(indent=2) + "\n"
        if config.archive_inputs:
            files |= inputs
        write_tar(archive, {**files, **texts}, now)
    log.info("wrote %s (%.1f MB)", archive, archive.stat().st_size / 1e6)


def _check_unchanged(results: Sequence[Path], history: Path) -> None:
    """A user may edit the results while jobs wait, and the archive could then not reproduce."""
    stored = stored_parameters(history)
    options = ReadOptions(**{key: stored[key] for key in ReadOptions.model_fields})
    if files_fingerprint(results, options.model_dump()) != stored["source"]:
        raise InputError(
            "the results have changed since this run read them, so no archive was made: "
            "run the same command again"
        )


def input_files(results: Sequence[Path]) -> dict[str, Path]:
    """Name the results files in the archive. Folders are numbered, as their names are private."""
    numbers: dict[Path, int] = {}
    for path in results:
        numbers.setdefault(path.parent, len(numbers) + 1)
    if len(numbers) == 1:
        return {f"inputs/{path.name}": path for path in results}
    return {f"inputs/{numbers[path.parent]}/{path.name}": path for path in results}


def write_tar(path: Path, members: Mapping[str, Path | str], time: datetime) -> None:
    """Pack files and texts as regular files, without their owner's name or ID."""
    with written_aside(path) as scratch, tarfile.open(scratch, "w:gz", compresslevel=6) as tar:
        for name, content in sorted(members.items()):
            with _opened(content) as stream:
                header = tarfile.TarInfo(f"{TOP_FOLDER}/{name}")
                header.size = stream.seek(0, io.SEEK_END)
                header.mode = 0o755 if name == SCRIPT else 0o644
                header.mtime = int(time.timestamp())
                stream.seek(0)
                tar.addfile(header, stream)


def _opened(content: Path | str) -> BinaryIO:
    if isinstance(content, Path):
        return content.open("rb")
    return io.BytesIO(content.encode())
