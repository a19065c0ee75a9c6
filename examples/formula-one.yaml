# Formula One, under the Ergast database's names: places, with no margins and no odds.
#   snakemake --configfile examples/formula-one.yaml
results: ../shared/data/contests/formula-one.csv
outdir: results/formula-one
train: [2000-01-01, 2019-12-31]
holdout: [2020-01-01, 2023-12-31]
