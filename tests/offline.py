"""Running a command as on a cluster that has no network, no conda and nothing in the home."""

import shutil
import subprocess
import sys
from pathlib import Path

# Any Linux has these. There is no Python among them.
PROGRAMS = "bash cat cksum cp dirname env flock gzip mkdir mv rm sed sh tar tee uname which"
NAMESPACES = ("unshare", "--net", "--mount")
# Only the loopback interface is up, and the folder `$0` looks empty.
ISOLATE = 'ip link set lo up && mount -t tmpfs none "$0" && exec env -i "$@"'


def require_isolation(require):
    require(Path(sys.prefix, "conda-meta").is_dir(), "this is not a conda environment")
    require(shutil.which("unshare") and shutil.which("ip"), "unshare or ip is not installed")
    require(subprocess.run([*NAMESPACES, "true"]).returncode == 0, "namespaces are not allowed")


def run_offline(command, folder, hidden, scratch, **variables):
    """Run `command` in `folder`, out of sight of the environment `hidden` that was packed."""
    for name in ("bin", "home"):
        (scratch / name).mkdir()
    for name in PROGRAMS.split():
        (scratch / "bin" / name).symlink_to(shutil.which(name))
    variables |= {"HOME": scratch / "home", "PATH": scratch / "bin"}
    settings = [f"{name}={value}" for name, value in variables.items()]
    isolated = [*NAMESPACES, "sh", "-c", ISOLATE, hidden, *settings, *command]
    return subprocess.run(isolated, cwd=folder, capture_output=True, text=True, timeout=900)
