"""The environment variables that the jobs run with."""

import os
from pathlib import Path

_LIBRARIES = ["OMP_NUM", "OPENBLAS_NUM", "GOTO_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM"]
ONE_THREAD = {f"{library}_THREADS": "1" for library in _LIBRARIES}
# HDF5 and MPI load UCX, whose memory hooks are slow to install and serve only messages.
ONE_RANK = {"UCX_MEM_EVENTS": "no"}


def set_job_variables(ranks: int, on_cluster: bool) -> None:
    """Set the variables that every job inherits from Snakemake."""
    if ranks == 1:
        for name, value in ONE_RANK.items():
            os.environ.setdefault(name, value)
    # If Snakemake itself runs under srun, MPI would take each job for a rank of that launch.
    for name in [name for name in os.environ if name.startswith(("PMI_", "PMIX_"))]:
        del os.environ[name]
    # A compute node may be unable to write to the home folder even where the login node can.
    if on_cluster or not os.access(Path.home(), os.W_OK):
        cache = Path(".snakemake/cache").absolute()
        os.environ["XDG_CACHE_HOME"] = str(cache)
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))
