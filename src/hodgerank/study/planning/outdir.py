"""Checking that a study may write into its `outdir`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hodgerank.errors import InputError
from hodgerank.study.report.names import figure_files
from hodgerank.study.plan import STAGE_FILES, Layout
from hodgerank.study.stored_history import history_parameters
from hodgerank.study.workspace import holds_figure, holds_search, stored_complexes, stored_plans

FIRST_TABLES = {
    *("ratings", "windows", "models", "coefficients", "comparisons"),
    *("residuals", "predictions", "betting", "bank"),
}


def check_outdir(layout: Layout, results: tuple[Path, ...], searching: bool) -> None:
    """Refuse a folder that cannot be used, or in which the study would overwrite a user's file."""
    outdir = layout.outdir
    if set("{}") & set(str(outdir)):
        raise InputError(
            f"`outdir` ({outdir}) holds a brace, which Snakemake would take for a wildcard"
        )
    for folder in (outdir, layout.work, layout.logs, layout.figures):
        if folder.exists() and not folder.is_dir():
            raise InputError(
                f"{folder} is a file, where the study needs a folder: choose another `outdir`"
            )
    for path in results:
        if outdir.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"`outdir` ({outdir}) is inside `results` ({path}), where outputs would be read as races: "
                "choose another `outdir`"
            )
        if path.resolve() in [output.resolve() for output in layout.published]:
            raise InputError(
                f"the study would write over its `results` ({path}): choose another `outdir`"
            )

    for path in layout.copies(["search"] if searching else []):
        if path.exists() and not holds_search(path):
            raise InputError(
                f"the search would replace {path}, which is not its own: choose another `outdir`"
            )
    for path in (layout.figures / name for name in figure_files(searching)):
        # A copy that was edited or cut short may have lost its mark, but then its original is still there.
        if (
            path.exists()
            and not holds_figure(path)
            and not any(layout.work.glob(f"report-*/{path.name}"))
        ):
            raise InputError(
                f"the study would replace {path}, which is not its own: move it, or choose another `outdir`"
            )
    earlier = earlier_study(layout)
    unclaimed = []
    if earlier is None and not stored_plans(layout):
        logs = [layout.logs / f"{job}.log" for job in ("read", *STAGE_FILES, "archive")]
        unclaimed = [
            *layout.published,
            layout.history,
            layout.archive,
            *logs,
            *sorted(stored_complexes(layout)),
        ]
    elif earlier and "code" not in earlier:  # version 0.2.0 wrote it, with fewer files
        tables = [
            path
            for path in layout.published
            if path.suffix == ".csv" and path.stem not in FIRST_TABLES
        ]
        unclaimed = [*tables, layout.logs / "read.log"]
    for path in filter(Path.exists, unclaimed):
        raise InputError(
            f"the study would replace {path}, which is not its own: move it, or choose another `outdir`"
        )
    if earlier and earlier.get("files") and not results:
        raise InputError(
            f"`results` is unset, so the simulated example would replace the study in {outdir}: "
            "give that study's --configfile, or choose another `outdir`"
        )


def earlier_study(layout: Layout) -> dict[str, Any] | None:
    """Return the parameters of the stored history, if it exists and can be read."""
    with suppress(InputError):
        return history_parameters(layout.history)
    return None
