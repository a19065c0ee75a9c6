"""What the Snakefile calls: its session, the jobs that its rules run, and the Slurm executor."""
