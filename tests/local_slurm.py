"""A real Slurm of two nodes on the loopback interface, from Debian's slurmctld, slurmd, slurm-client and munge."""

import getpass
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
NODES = ("n1", "n2")


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]


def wait_until(condition, what, seconds=180):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_ports(count):
    """Below those that Linux hands out by itself, which another test might be given before the daemons start."""
    return list(islice(filter(is_free, random.Random(os.getpid()).sample(range(20_000, 32_000), 100)), count))


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def configuration(folder):
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    controller_port, *node_ports = free_ports(1 + len(NODES))
    settings = {
        "ClusterName": "loopback",
        "MinJobAge": 3600,  # with no accounting, squeue is the only record of a finished job
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": controller_port,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": user,
        "SlurmdUser": user,
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "%n",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "%n.pid",
        "ProctrackType": "proctrack/linuxproc",  # containers give no control of cgroups
        "TaskPlugin": "task/none",
        "TaskProlog": folder / "bin" / "homeless",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
        "SlurmdParameters": "config_overrides",
        "KillWait": 2,
    }
    # With one core a node, two jobs must use both nodes, and so must one job of two ranks.
    nodes = [
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=1 RealMemory=8000"
        for name, port in zip(NODES, node_ports, strict=True)
    ]
    partitions = [
        f"PartitionName={name} Nodes=ALL Default={default}" for name, default in [("main", "YES"), ("other", "NO")]
    ]
    return "\n".join([*(f"{key}={value}" for key, value in settings.items()), *nodes, *partitions, ""])


def write_script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


class Cluster:
    def __init__(self, folder):
        self.environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": f"{folder / 'bin'}:{SEARCH_PATH}",
            "UCX_NET_DEVICES": "lo",
            "FI_TCP_IFACE": "lo",
        }

    def ask(self, *command):
        return subprocess.run(command, env=os.environ | self.environment, capture_output=True, text=True).stdout

    def jobs(self, *fields, states="all"):
        """The jobs that the controller remembers, oldest first, as dictionaries of squeue's fields."""
        columns = ",".join(f"{field}:|" for field in fields)
        lines = self.ask("squeue", "--noheader", f"--states={states}", "--sort=i", f"--Format={columns}").splitlines()
        return [dict(zip(fields, line.split("|"), strict=False)) for line in lines]

    def drain(self):
        self.ask("scancel", "--user", getpass.getuser())
        wait_until(lambda: not self.ask("squeue", "--noheader"), "the queue to empty")


@contextmanager
def daemon(command, cluster, log):
    with log.open("w") as stream:
        process = subprocess.Popen(command, env=os.environ | cluster.environment, stdout=stream, stderr=stream)
    try:
        yield
    except AssertionError as error:
        error.add_note(f"{log.name} ends:\n{log.read_text()[-1000:]}")
        raise
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def local_slurm():
    """Start the cluster, and stop exactly the daemons that were started."""
    with ExitStack() as stack:
        # Not pytest's folder: a socket's path must be short, and munge wants every folder on it open to all.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        folder.chmod(0o755)
        for name in ("bin", "state", *NODES):
            (folder / name).mkdir()
        (folder / "slurm.conf").write_text(configuration(folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # unused, but slurmd would probe for one
        # Snakemake takes SLURM_CONF out of a job's environment, which a site's srun does not need and this one does.
        write_script(folder / "bin" / "srun", f'SLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"')
        # Every job gets a home that not even root can write to.
        write_script(folder / "bin" / "homeless", "echo export HOME=/dev/null/home")

        cluster = Cluster(folder)
        cluster.ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
        munge_files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", f"--socket={folder}/munge.socket", *munge_files]
        stack.enter_context(daemon(munged, cluster, folder / "munge.log"))
        wait_until((folder / "munge.socket").exists, "munge", 30)
        stack.enter_context(daemon(["slurmctld", "-D", "-c"], cluster, folder / "controller.log"))
        for node in NODES:
            stack.enter_context(daemon(["slurmd", "-D", "-N", node], cluster, folder / f"{node}.log"))
        idle = ("sinfo", "--noheader", "--partition=main", "--states=idle", "--responding", "--format=%D")
        wait_until(lambda: cluster.ask(*idle).strip() == str(len(NODES)), "both nodes to be idle", 60)
        stack.callback(cluster.drain)
        yield cluster
