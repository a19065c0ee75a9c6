# The NFL, from nflverse's schedule as downloaded. For other seasons, change `results` and the dates.
#   snakemake --configfile examples/nfl.yaml
results: ../shared/data/contests/nfl.csv
outdir: results/nfl
train: [2018-08-01, 2021-07-31]
holdout: [2021-08-01, 2023-07-31]
markets: [win, handicap, total]

# These were chosen on the training dates. Leave out `qb_id` if the starters are not known in time.
factors: [qb_id, roof]
ridge: 1
factor_ridge: 1
market_share: 0.9
