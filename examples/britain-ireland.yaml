# Britain and Ireland, flat and jumps: the thesis's ratings and `form`. For other years, change `results` and the dates.
#   snakemake --configfile examples/britain-ireland.yaml
results: ../shared/data/racing/britain-ireland-full.csv.gz
outdir: results/britain-ireland
train: [2023-07-01, 2024-12-31]
holdout: [2025-01-01, 2025-12-31]
ratings: [hodge, local, form]
factors: [jockey, trainer, draw, official_rating, headgear, age, race_type, surface, going, race_class, handicap, course]
after_race: [rpr, topspeed]
factor_ridge: 50
market_share: 0.9
