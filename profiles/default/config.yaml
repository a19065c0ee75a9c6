# Snakemake loads this for every run, also beside `--profile slurm`, so each setting suits both.
cores: all
scheduler: greedy # the jobs are alike, so solving for the best order only costs time
# Leaving out `source-cache` keeps that cache out of the home folder, which may be read-only.
shared-fs-usage: [input-output, persistence, software-deployment, sources, storage-local-copies]

# The study locks its `outdir` itself, with a lock that dies with the process, so a killed run leaves none behind.
nolock: true
rerun-incomplete: true # the jobs that a killed run had started

logger: [hodgerank] # a line a stage; -n, -p and --verbose bring back Snakemake's own account

# Snakemake opens --configfile before the Snakefile, and would answer a missing or broken one with a traceback.
__use_yte__: true
__definitions__:
  - from hodgerank.workflow.errors import check_config_files
  - check_config_files()
  - from hodgerank.cli._logger import register
  - register()
