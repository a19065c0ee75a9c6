"""A real Slurm of two nodes on the loopback interface, from Debian's packages.

It can keep accounts, and then have a second cluster beside it.
"""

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
DAEMONS = ("mungekey", "munged", "slurmctld", "slurmd")
CLIENTS = ("sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
ACCOUNTING = ("mariadb-install-db", "mariadbd", "slurmdbd", "sacct", "sacctmgr")
NODES = ("n1", "n2")
PARTITIONS = {
    "main": "Default=YES",
    "hidden": "Hidden=YES",
    "urgent": "PriorityTier=2",
    "short": "MaxTime=1",
    "narrow": "MaxNodes=1",
}


def missing_programs():
    programs = DAEMONS + CLIENTS + ACCOUNTING
    return [name for name in programs if not shutil.which(name, path=SEARCH_PATH)]


def wait_until(condition, what, seconds=180):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def free_ports(count):
    """Choose ports below those that Linux hands out by itself.

    Another test might be given one of those before the daemons start.
    """
    candidates = random.Random(os.getpid()).sample(range(20_000, 32_000), 100)
    return list(islice(filter(is_free, candidates), count))


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def configuration(folder, ports, cores, changes):
    host = socket.gethostname().partition(".")[0]
    user = getpass.getuser()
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
    }
    lines = [f"{key}={value}" for key, value in (settings | changes).items()]
    # With one core a node, two jobs must use both nodes, and so must one job of two ranks.
    for name, port in zip(NODES, node_ports, strict=True):
        address = f"NodeHostname={host} NodeAddr=127.0.0.1 Port={port}"
        lines.append(f"NodeName={name} {address} CPUs={cores} RealMemory=8000")
    for name, kind in PARTITIONS.items():
        lines.append(f"PartitionName={name} Nodes=ALL {kind}")
    return "\n".join(lines) + "\n"


def write_script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.controller = ExitStack()
        self.settings = {}
        self.cores = 1  # of each node
        self.accounting_port, *self.ports = free_ports(2 + len(NODES))
        self.environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": f"{folder / 'bin'}:{SEARCH_PATH}",
            "MYSQL_UNIX_PORT": str(folder / "database.socket"),
            "UCX_NET_DEVICES": "lo",
            "FI_TCP_IFACE": "lo",
        }

    def ask(self, *command):
        variables = os.environ | self.environment
        return subprocess.run(command, env=variables, capture_output=True, text=True).stdout

    def configure(self, **changes):
        self.settings |= changes
        text = configuration(self.folder, self.ports, self.cores, self.settings)
        (self.folder / "slurm.conf").write_text(text)

    def start_controller(self):
        """Start slurmctld, which `controller.close()` stops."""
        log = self.folder / "controller.log"
        self.controller.enter_context(daemon(["slurmctld", "-D"], self, log))

    def jobs(self, *fields, states="all"):
        """The jobs that the controller remembers, oldest first, each as squeue's fields by name."""
        columns = ",".join(f"{field}:|" for field in fields)
        options = ("--all", "--noheader", "--sort=i", f"--states={states}", f"--Format={columns}")
        lines = self.ask("squeue", *options).splitlines()
        return [dict(zip(fields, line.split("|"), strict=False)) for line in lines]

    def idle_nodes(self):
        options = ("--noheader", "--partition=main", "--states=idle", "--responding", "--format=%D")
        return int(self.ask("sinfo", *options).strip() or 0)

    def drain(self):
        self.ask("scancel", "--user", getpass.getuser())
        wait_until(lambda: not self.ask("squeue", "--all", "--noheader"), "the queue to empty")


@contextmanager
def daemon(command, cluster, log):
    variables = os.environ | cluster.environment
    with log.open("w") as stream:
        process = subprocess.Popen(command, env=variables, stdout=stream, stderr=stream)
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


def new_cluster(stack):
    # Not pytest's folder: a socket's path must be short, and munge wants every folder on it open.
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
    folder.chmod(0o755)
    for name in ("bin", "state", *NODES):
        (folder / name).mkdir()
    # This is unused, but slurmd would probe for one.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    if os.getuid() == 0:  # root would see the jobs that a hidden partition keeps from users
        as_nobody = f'exec setpriv --reuid=nobody {shutil.which("squeue")} "$@"'
        write_script(folder / "bin" / "squeue", as_nobody)
    # Every job gets a home that not even root can write to.
    write_script(folder / "bin" / "homeless", "echo export HOME=/dev/null/home")
    return Cluster(folder)


def start_munge(cluster, stack):
    folder = cluster.folder
    cluster.ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    munged = ["munged", "--foreground", f"--socket={folder}/munge.socket", *files]
    stack.enter_context(daemon(munged, cluster, folder / "munge.log"))
    wait_until((folder / "munge.socket").exists, "munge", 30)
    cluster.configure(AuthInfo=f"socket={folder}/munge.socket")


def start_accounting(cluster, stack):
    """Start MariaDB and slurmdbd, and set the cluster to use them."""
    folder = cluster.folder
    user = getpass.getuser()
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
        f"AuthInfo=socket={folder}/munge.socket\n"
        f"SlurmUser={user}\n"
        f"PidFile={folder}/slurmdbd.pid\n"
        "DbdHost=localhost\n"
        "CommunicationParameters=NoInAddrAny\n"
        f"DbdPort={cluster.accounting_port}\n"
        "StorageType=accounting_storage/mysql\n"
        "StorageHost=localhost\n"
        f"StorageUser={user}\n"
    )
    stack.enter_context(daemon(["slurmdbd", "-D"], cluster, folder / "slurmdbd.log"))
    cluster.configure(
        AccountingStorageType="accounting_storage/slurmdbd",
        AccountingStorageHost="127.0.0.1",
        AccountingStoragePort=cluster.accounting_port,
        AccountingStoragePass=folder / "munge.socket",
        AccountingStorageEnforce="associations,limits,qos",
    )
    open_account(cluster, "loopback")


def open_account(cluster, name):
    """Enter the cluster `name` in the database. The user joins its account `racing`."""
    add = ("sacctmgr", "-i", "add")
    wait_until(lambda: name in cluster.ask(*add, "cluster", name), "slurmdbd", 60)
    cluster.ask(*add, "account", "racing", f"cluster={name}")
    cluster.ask(*add, "user", getpass.getuser(), "account=racing", f"cluster={name}")


def start_slurm(cluster, stack):
    stack.enter_context(cluster.controller)
    cluster.start_controller()
    for node in NODES:
        log = cluster.folder / f"{node}.log"
        stack.enter_context(daemon(["slurmd", "-D", "-N", node], cluster, log))
    wait_until(lambda: cluster.idle_nodes() == len(NODES), "both nodes to be idle", 60)
    stack.callback(cluster.drain)


@contextmanager
def local_slurm(accounting=False, cores=1, **changes):
    """Start the cluster with changes to its slurm.conf, and stop just the daemons that it ran."""
    with ExitStack() as stack:
        cluster = new_cluster(stack)
        cluster.cores = cores
        start_munge(cluster, stack)
        if accounting:
            start_accounting(cluster, stack)
        cluster.configure(**changes)
        start_slurm(cluster, stack)
        yield cluster


@contextmanager
def second_cluster(first):
    """Start the cluster `second`. It shares the first one's accounts, but numbers its own jobs."""
    with ExitStack() as stack:
        cluster = new_cluster(stack)
        cluster.configure(**first.settings, ClusterName="second")
        open_account(first, "second")
        start_slurm(cluster, stack)
        yield cluster
