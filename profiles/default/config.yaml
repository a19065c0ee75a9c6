# Snakemake loads this for every run, also beside `--profile slurm`, so each setting suits both.
cores: all
scheduler: greedy # the jobs are alike, so solving for the best order only costs time
# A file's name holds a fingerprint of its inputs, and a batch that once waited for a search later needs none.
rerun-triggers: [mtime]

# The study locks its `outdir` itself, with a lock that dies with the process, so a killed run leaves none behind.
nolock: true
# Every file is written aside and renamed: one that exists is whole, even if Snakemake never saw its job end.
ignore-incomplete: true

# Snakemake opens --configfile before the Snakefile, and would answer a missing or broken one with a traceback.
__use_yte__: true
__definitions__:
  - from hodgerank.cli._workflow import check_config_files
  - check_config_files()
