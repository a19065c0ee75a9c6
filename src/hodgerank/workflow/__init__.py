"""What the Snakefile calls: a run's planning and hooks, its jobs' resources, and the Slurm executor."""
