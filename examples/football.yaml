# England's four divisions, from football-data.co.uk's files as downloaded. For others, change `results` and the dates.
#   snakemake --configfile examples/football.yaml
results: ../shared/data/contests/football-england
outdir: results/football
train: [2015-07-01, 2022-06-30]
holdout: [2022-07-01, 2024-06-30]
markets: [win, handicap, total]
