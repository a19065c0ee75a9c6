"""A real Slurm of two nodes on the loopback interface, from Debian's packages, with or without accounting."""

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
PROGRAMS = (
    "mungekey",
    "munged",
    "slurmctld",
    "slurmd",
    "sbatch",
    "scancel",
    "scontrol",
    "sinfo",
    "squeue",
    "srun",
)
ACCOUNTING = ("mariadb-install-db", "mariadbd", "slurmdbd", "sacct", "sacctmgr")
NODES = ("n1", "n2")


def missing_programs():
    return [name for name in PROGRAMS + ACCOUNTING if not shutil.which(name, path=SEARCH_PATH)]


def wait_until(condition, what, seconds=180):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_ports(count):
    """Below those that Linux hands out by itself, which another test might be given before the daemons start."""
    return list(
        islice(
            filter(is_free, random.Random(os.getpid()).sample(range(20_000, 32_000), 100)), count
        )
    )


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def configuration(folder, ports, changes):
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    controller_port, *node_ports = ports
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
        "MpiDefault": "pmi2",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
    } | changes
    # With one core a node, two jobs must use both nodes, and so must one job of two ranks.
    nodes = [
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=1 RealMemory=8000"
        for name, port in zip(NODES, node_ports, strict=True)
    ]
    kinds = {
        "main": "Default=YES",
        "hidden": "Hidden=YES",
        "urgent": "PriorityTier=2",
        "short": "MaxTime=1",
    }
    partitions = [f"PartitionName={name} Nodes=ALL {kind}" for name, kind in kinds.items()]
    return "\n".join(
        [*(f"{key}={value}" for key, value in settings.items()), *nodes, *partitions, ""]
    )


def write_script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


class Cluster:
    def __init__(self, folder):
        self.folder, self.controller = folder, ExitStack()
        self.accounting_port, *self.ports = free_ports(2 + len(NODES))
        self.environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": f"{folder / 'bin'}:{SEARCH_PATH}",
            "MYSQL_UNIX_PORT": str(folder / "database.socket"),
            "UCX_NET_DEVICES": "lo",
            "FI_TCP_IFACE": "lo",
        }

    def ask(self, *command):
        return subprocess.run(
            command, env=os.environ | self.environment, capture_output=True, text=True
        ).stdout

    def configure(self, **changes):
        (self.folder / "slurm.conf").write_text(configuration(self.folder, self.ports, changes))

    def start_controller(self):
        """Start slurmctld, which `controller.close()` stops."""
        self.controller.enter_context(
            daemon(["slurmctld", "-D"], self, self.folder / "controller.log")
        )

    def jobs(self, *fields, states="all"):
        """The jobs that the controller remembers, oldest first, as dictionaries of squeue's fields."""
        columns = ",".join(f"{field}:|" for field in fields)
        found = self.ask(
            "squeue", "--all", "--noheader", f"--states={states}", "--sort=i", f"--Format={columns}"
        )
        return [dict(zip(fields, line.split("|"), strict=False)) for line in found.splitlines()]

    def drain(self):
        self.ask("scancel", "--user", getpass.getuser())
        wait_until(lambda: not self.ask("squeue", "--all", "--noheader"), "the queue to empty")


@contextmanager
def daemon(command, cluster, log):
    with log.open("w") as stream:
        process = subprocess.Popen(
            command, env=os.environ | cluster.environment, stdout=stream, stderr=stream
        )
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


def start_accounting(cluster, stack):
    """Start MariaDB and slurmdbd, and return the settings that use them. The user joins the account `racing`."""
    folder, user = cluster.folder, getpass.getuser()
    database = [
        "--no-defaults",
        f"--datadir={folder}/database",
        f"--user={user}",
        "--innodb-log-file-size=8M",
    ]
    cluster.ask("mariadb-install-db", *database, "--skip-test-db", "--force")
    server = ["mariadbd", *database, "--skip-networking", f"--socket={folder}/database.socket"]
    stack.enter_context(daemon(server, cluster, folder / "database.log"))
    wait_until((folder / "database.socket").exists, "MariaDB", 60)
    (folder / "slurmdbd.conf").touch(0o600)
    (folder / "slurmdbd.conf").write_text(
        f"AuthInfo=socket={folder}/munge.socket\nSlurmUser={user}\nPidFile={folder}/slurmdbd.pid\n"
        f"DbdHost=localhost\nCommunicationParameters=NoInAddrAny\nDbdPort={cluster.accounting_port}\n"
        f"StorageType=accounting_storage/mysql\nStorageHost=localhost\nStorageUser={user}\n"
    )
    stack.enter_context(daemon(["slurmdbd", "-D"], cluster, folder / "slurmdbd.log"))
    settings = {
        "AccountingStorageType": "accounting_storage/slurmdbd",
        "AccountingStorageHost": "127.0.0.1",
        "AccountingStoragePort": cluster.accounting_port,
        "AccountingStoragePass": folder / "munge.socket",
        "AccountingStorageEnforce": "associations",
    }
    cluster.configure(**settings)
    wait_until(
        lambda: "loopback" in cluster.ask("sacctmgr", "-i", "add", "cluster", "loopback"),
        "slurmdbd",
        60,
    )
    cluster.ask("sacctmgr", "-i", "add", "account", "racing")
    cluster.ask("sacctmgr", "-i", "add", "user", user, "account=racing")
    return settings


@contextmanager
def local_slurm(accounting=False, **changes):
    """Start the cluster with changes to its slurm.conf, and stop exactly the daemons that were started."""
    with ExitStack() as stack:
        # Not pytest's folder: a socket's path must be short, and munge wants every folder on it open to all.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        folder.chmod(0o755)
        for name in ("bin", "state", *NODES):
            (folder / name).mkdir()
        (folder / "cgroup.conf").write_text(
            "CgroupPlugin=cgroup/v1\n"
        )  # unused, but slurmd would probe for one
        if os.getuid() == 0:  # root would see the jobs that a hidden partition keeps from users
            write_script(
                folder / "bin" / "squeue",
                f'exec setpriv --reuid=nobody {shutil.which("squeue")} "$@"',
            )
        # Every job gets a home that not even root can write to.
        write_script(folder / "bin" / "homeless", "echo export HOME=/dev/null/home")

        cluster = Cluster(folder)
        cluster.ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
        munge_files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", f"--socket={folder}/munge.socket", *munge_files]
        stack.enter_context(daemon(munged, cluster, folder / "munge.log"))
        wait_until((folder / "munge.socket").exists, "munge", 30)
        cluster.configure(**changes, **(start_accounting(cluster, stack) if accounting else {}))
        stack.enter_context(cluster.controller)
        cluster.start_controller()
        for node in NODES:
            stack.enter_context(
                daemon(["slurmd", "-D", "-N", node], cluster, folder / f"{node}.log")
            )
        idle = (
            "sinfo",
            "--noheader",
            "--partition=main",
            "--states=idle",
            "--responding",
            "--format=%D",
        )
        wait_until(
            lambda: cluster.ask(*idle).strip() == str(len(NODES)), "both nodes to be idle", 60
        )
        stack.callback(cluster.drain)
        yield cluster
