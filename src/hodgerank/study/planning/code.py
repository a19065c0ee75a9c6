"""Fingerprints of each stage's source code, so that an edit reruns the stage and those that depend on it."""

from hodgerank.io.fingerprints import fingerprint
from hodgerank.study.bundle import PACKAGE
from hodgerank.study.workspace import checksum

# The first stages that run each part of the package. A file belongs to the longest path that matches it.
STAGES_OF = {
    "": ("gather", "search"),  # what all stages share
    **dict.fromkeys(
        ["archive", "bundled", "cli", "pairwise", "notebook", "prediction", "workflow"], ()
    ),
    **dict.fromkeys(["contests", "io"], ("read",)),
    **dict.fromkeys(["numerics", "ratings", "ties.py"], ("rate",)),
    **dict.fromkeys(["study/stages/rate.py", "study/stages/batch_files.py"], ("rate",)),
    **dict.fromkeys(["contests/history.py", "contests/performance.py"], ("read", "rate")),
    "contests/formats/handicap.py": ("read", "rate"),
    **dict.fromkeys(
        ["contests/outcomes.py", "contests/sport.py", "contests/tables.py"],
        ("read", "gather", "search"),
    ),
    **dict.fromkeys(["market/features.py", "market/races.py"], ("rate",)),
    **dict.fromkeys(["market", "study/stages/fit.py"], ("fit", "search")),
    **dict.fromkeys(
        ["market/betting.py", "market/segments.py", "market/strategies", "study/stages/bet.py"],
        ("bet",),
    ),
    **dict.fromkeys(["report", "io/fonts.py"], ("report",)),
}


def code_fingerprints() -> dict[str, str]:
    """Return a fingerprint of the source files of each stage, including `read` and `rate`."""
    sums: dict[str, list[str]] = {}
    for path in sorted(
        path for suffix in ("py", "html", "css", "js") for path in PACKAGE.rglob(f"[!.]*.{suffix}")
    ):
        name = path.relative_to(PACKAGE).as_posix()
        part = max(
            (part for part in STAGES_OF if not part or f"{name}/".startswith(f"{part}/")), key=len
        )
        for stage in STAGES_OF[part]:
            sums.setdefault(stage, []).append(checksum(path))
    return {stage: fingerprint(each) for stage, each in sums.items()}
