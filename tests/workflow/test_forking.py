"""A job that the fork server runs must look, to its rule's shell, like any other command."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from local_slurm import wait_until

from hodgerank.workflow.forking import ADDRESS, control

# The real server, whose jobs run their argument as Python.
SERVER = """
import runpy, sys
import hodgerank.cli
def main():
    exec(sys.argv[2], job := {"sys": sys})
    sys.kept = job
    return job.get("status", 0)
hodgerank.cli.main = main
runpy.run_module("hodgerank.cli._fork_server", run_name="__main__")
"""
WAIT = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"

pytestmark = pytest.mark.xdist_group("fork server")


@pytest.fixture(scope="module")
def server(require):
    require(sys.platform == "linux", "jobs are forked only on Linux")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(control, "PROGRAM", [sys.executable, "-c", SERVER])
        signal.signal(signal.SIGINT, signal.default_int_handler)
        control.stop_fork_server()
        control.start_fork_server()
        yield Path(os.environ[ADDRESS])
        control.stop_fork_server()


def start(*words, **options):
    command = [sys.executable, "-P", "-m", "hodgerank", "stage", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **options)


def run(*words, **options):
    with start(*words, **options) as job:
        printed, errors = job.communicate(timeout=120)
    return job.returncode, printed, errors


def exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_job_has_its_commands_folder_variables_streams_and_status(server, tmp_path):
    code = "import os; print(os.getcwd(), os.environ['WORD']); sys.stderr.write('no'); status = 3"
    found = run(code, cwd=tmp_path, env=os.environ | {"WORD": "yes"})
    assert found == (3, f"{tmp_path} yes\n", "no")


def test_a_job_leaves_nothing_for_the_next_and_draws_its_own_numbers(server):
    code = "import numpy; print(hasattr(numpy, 'seen'), numpy.random.rand()); numpy.seen = 1"
    first, second = (run(code)[1].split() for _ in range(2))
    assert first[0] == second[0] == "False"
    assert first[1] != second[1]


def test_a_job_ends_as_python_does(server, tmp_path):
    code = "import atexit; file = open('calls', 'w'); atexit.register(file.write, 'last')"
    assert run(code, cwd=tmp_path)[0] == 0
    assert (tmp_path / "calls").read_text() == "last"
    status, _, errors = run("1 / 0")
    assert (status, errors.splitlines()[-1]) == (1, "ZeroDivisionError: division by zero")


def test_a_job_may_leave_a_dead_proxy_and_a_file_that_is_open_for_update(server, tmp_path):
    code = "import weakref; dead = weakref.proxy(set()); file = open('kept', 'w+b'); "
    code += "file.write(b'last')"
    assert run(code, cwd=tmp_path) == (0, "", "")
    assert (tmp_path / "kept").read_text() == "last"


def test_a_job_that_leaves_a_pool_of_processes_still_ends(server):
    code = "from concurrent.futures import ProcessPoolExecutor as Pool; pool = Pool(1); "
    code += "print(pool.submit(abs, -2).result())"
    assert run(code)[:2] == (0, "2\n")


def test_a_job_ends_petsc_and_leaves_no_shared_memory(server, petsc):
    code = "import hodgerank.numerics.solvers.petsc; print(open('/proc/self/maps').read())"
    _, printed, _ = run(code, env=os.environ | {"PETSC_OPTIONS": "-log_view"})
    assert "PETSc Performance Summary" in printed
    shared = [Path(word) for word in printed.split() if word.startswith("/dev/shm/")]
    assert not list(filter(Path.exists, shared))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("target", ["command", "fork"])
def test_a_signal_to_either_the_command_or_its_fork_ends_both(server, target, number):
    with start(WAIT) as job:
        fork = int(job.stdout.readline())
        os.kill(job.pid if target == "command" else fork, number)
        assert job.wait(timeout=120) == -number
    wait_until(lambda: not exists(fork), "the fork to end")


def test_the_server_loads_the_kernels_of_its_jobs_and_starts_no_thread(server):
    code = "from hodgerank.numerics.jit.arrays import np, take; print(len(take.signatures)); "
    code += "take(np.zeros(1), np.zeros(1, 'u4'))"
    assert run(code)[1] == "0\n"
    wait_until(lambda: run(code)[1] == "1\n", "the server to load the kernel")
    assert run("import os; print(len(os.listdir(f'/proc/{os.getppid()}/task')))")[1] == "1\n"


def test_only_its_owner_can_reach_the_server(server):
    assert server.parent.stat().st_mode & 0o077 == 0


def test_without_a_server_the_command_runs_the_job_itself(tmp_path):
    status, _, errors = run("read", "a.csv", env=os.environ | {ADDRESS: str(tmp_path / "gone")})
    assert status == 1
    assert "a job needs its files" in errors


def test_the_jobs_and_the_socket_go_when_the_server_stops(server):
    """This is the last test, since it stops the server."""
    with start(WAIT) as job:
        job.stdout.readline()
        control.stop_fork_server()
        assert job.wait(timeout=120) == -signal.SIGKILL
    assert not server.parent.exists()
