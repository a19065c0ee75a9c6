"""A checkout's environment is built from its lock, packed, and used in another checkout."""

import shutil
import subprocess
from pathlib import Path

import pytest
from offline import require_isolation, run_offline

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
NOT_SOURCE = shutil.ignore_patterns(".git", ".env*", "packed-*", ".*_cache", "__pycache__")
PROGRAM = """
import hodgerank
from hodgerank.numerics.solvers import open_solver
with open_solver("petsc", ranks=2) as solver:
    if solver.rank == 0:
        print(hodgerank.__file__)
"""


def test_a_packed_environment_runs_mpi_with_no_network_and_no_conda(require, tmp_path):
    require_isolation(require)
    laptop = tmp_path / "laptop"
    cluster = tmp_path / "cluster"
    for checkout in (laptop, cluster):
        shutil.copytree(ROOT, checkout, symlinks=True, ignore=NOT_SOURCE)
    try:
        packing = subprocess.run([laptop / "envs/pack"], capture_output=True, text=True)
        assert packing.returncode == 0, packing.stderr
        assert "only the versions in environment.yaml are pinned" not in packing.stderr
        shutil.move(packing.stdout.strip(), cluster / "envs")
        script = 'hodgerank --version && mpiexec -n 2 python -c "$0"'
        command = ["envs/run", "bash", "-c", script, PROGRAM]
        done = run_offline(command, cluster, hidden=laptop, scratch=tmp_path)
    finally:
        for checkout in (laptop, cluster):
            shutil.rmtree(checkout / "envs")  # gigabytes
    assert done.returncode == 0, done.stderr
    version, source = done.stdout.splitlines()
    assert version.startswith("hodgerank ")
    assert source == str(cluster / "src/hodgerank/__init__.py")
