# The set-up of D'Souza (2020) on IRIDIS: one job a window, two MPI ranks each, every complex kept.
#   snakemake --profile slurm --configfile examples/iridis.yaml --config results=races.csv.gz
# docs/cluster.md says how many jobs and how much disk this takes.
outdir: results/iridis
train: [2010-01-01, 2013-12-31]
holdout: [2014-01-01, 2014-12-31]
ratings: [hodge, local]
window_days: 1095
windows_per_job: 1
ranks: 2
keep_complexes: true
