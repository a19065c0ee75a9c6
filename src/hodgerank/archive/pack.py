"""Write a study's archive. Files are added one by one: no folder is ever packed whole."""

import hashlib
import io
import logging
import tarfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import yaml

from hodgerank.archive.code import code_files, metadata_files
from hodgerank.archive.lock import current_lock
from hodgerank.archive.manifest import MANIFEST, Manifest
from hodgerank.config import load_config
from hodgerank.io.atomic import written_aside
from hodgerank.numerics.solvers import choose_solver
from hodgerank.study.bundle import PACKAGE, workflow_folder
from hodgerank.study.plan import Plan
from hodgerank.study.planning.source import SIMULATION_SEED
from hodgerank.study.workspace import checksum

log = logging.getLogger(__name__)

TOP_FOLDER = "hodgerank-archive"
SCRIPT = "reproduce"


def write_archive(plan: Plan) -> Path:
    """Pack the finished study that `plan` describes, and return the archive's path."""
    config = load_config(plan.settled().config)
    inputs = input_files(plan.results)
    lock = current_lock()
    settings = config.model_dump(mode="json") | {
        "results": list(inputs) or None,
        "outdir": "results",
    }

    files = {f"code/{name}": path for name, path in code_files(PACKAGE, workflow_folder()).items()}
    files[SCRIPT] = workflow_folder() / "envs" / SCRIPT
    # The copies in outdir are the user's, who may have edited them.
    files |= {
        f"outputs/{path.relative_to(plan.outdir)}": plan.original(path.name)
        for path in plan.published
    }
    texts = {"config.yaml": yaml.safe_dump(settings, sort_keys=False, default_flow_style=None)}
    texts |= {f"code/{name}": text for name, text in metadata_files().items()}
    texts |= {f"lock/{name}": text for name, text in lock.files().items()}

    sums = {name: checksum(path) for name, path in (files | inputs).items()}
    sums |= {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
    now = datetime.now(UTC).replace(microsecond=0)
    manifest = Manifest(
        hodgerank=metadata.version("hodgerank"),
        created=now.isoformat(),
        solver=choose_solver(config.solver, config.ranks),
        seeds={"bootstrap": config.seed} | ({} if inputs else {"simulator": SIMULATION_SEED}),
        sha256=dict(sorted(sums.items())),
        environment=lock,
    )
    texts[MANIFEST] = manifest.model_dump_json(indent=2) + "\n"

    write_tar(plan.archive, {**files, **texts, **(inputs if config.archive_inputs else {})}, now)
    log.info("wrote %s (%.1f MB)", plan.archive, plan.archive.stat().st_size / 1e6)
    return plan.archive


def input_files(results: Sequence[Path]) -> dict[str, Path]:
    """Return the results files by their names in the archive. Folders are numbered, as their names are private."""
    folders = list(dict.fromkeys(path.parent for path in results))
    if len(folders) == 1:
        return {f"inputs/{path.name}": path for path in results}
    return {f"inputs/{folders.index(path.parent) + 1}/{path.name}": path for path in results}


def write_tar(path: Path, members: Mapping[str, Path | str], time: datetime) -> None:
    """Pack files and texts as regular files, without their owner's name or ID."""
    with written_aside(path) as scratch, tarfile.open(scratch, "w:gz", compresslevel=6) as tar:
        for name, content in sorted(members.items()):
            with (
                content.open("rb")
                if isinstance(content, Path)
                else io.BytesIO(content.encode()) as stream
            ):
                header = tarfile.TarInfo(f"{TOP_FOLDER}/{name}")
                header.size = stream.seek(0, io.SEEK_END)
                header.mode = 0o755 if name == SCRIPT else 0o644
                header.mtime = int(time.timestamp())
                stream.seek(0)
                tar.addfile(header, stream)
