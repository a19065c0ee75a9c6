# Hong Kong: the thesis's ratings and `form`. For other years, change `results` and the dates.
#   snakemake --configfile examples/hong-kong.yaml
results: ../shared/data/racing/hong-kong-full.csv.gz
outdir: results/hong-kong
train: [2019-01-01, 2022-12-31]
holdout: [2023-01-01, 2023-12-31]
ratings: [hodge, local, form]
factors: [jockey, trainer, draw, course, surface, going, race_class, body_weight, gear, draw*course*distance_m, trainer*course]
after_race: [time_s, first_section_s, last_section_s, early_position, turn_position]
