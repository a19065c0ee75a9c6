"""Run a shell command and write a rule's `benchmark` file: `python -m hodgerank.workflow.benchmark FILE COMMAND`."""

import subprocess
import sys

from snakemake.benchmark import benchmarked, write_benchmark_records

if __name__ == "__main__":
    path, command = sys.argv[1:]
    with (
        subprocess.Popen(["bash", "-euo", "pipefail", "-c", command]) as shell,
        benchmarked(shell.pid) as record,
    ):
        shell.wait()
    write_benchmark_records([record], path, extended_fmt=False)
    sys.exit(shell.returncode)
