# `snakemake --profile slurm`. See docs/cluster.md.

# Your site: the one place for account, partition and MPI flavour. Every queued job takes the
# account and partition.
set-resources:
  rate_windows:
    # slurm_account: my_project
    # slurm_partition: batch
    # For the environment's MPICH, which on its default UCX network often hangs or fails at
    # start-up under pmi2.
    launcher: "'env MPIR_CVAR_CH4_NETMOD=ofi srun --mpi=pmi2 --kill-on-bad-exit'"

executor: slurm
retries: 2 # each with twice the memory and time
show-failed-logs: true
latency-wait: 60 # a shared file system may be slow to show a new file
local-cores: 1 # the light rules take one core of the login node

# Politeness to a shared scheduler.
jobs: 100 # queued or running at once, however many windows there are
max-jobs-per-timespan: 40/20s
slurm-init-seconds-before-status-checks: 40 # between calls of squeue, one for all the jobs
