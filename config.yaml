# A study's main settings, at their defaults; docs/config.md has them all. Remove the # before a key to set it.
# Run it with `hodgerank study THIS_FILE`, or in a checkout with `snakemake --configfile THIS_FILE`.
# Relative paths count from the folder in which you run the command.

# results: races.csv.gz # a file, a folder or a list; unset: a small simulated history
outdir: results

# Both days count. Unset: the last year is the holdout, and the first only warms up the ratings.
# train: [2019-01-01, 2022-12-31]
# holdout: [2023-01-01, 2023-12-31]

# Other sports than horse racing have their own defaults for ratings, decay_days, factors and min_book.
# ratings: [hodge, local] # any of hodge, local, global, unweighted, elo and form
window_days: 1095
# decay_days: 180
floor: 1.0
# factors: [jockey, trainer, draw] # columns of your results that `form` allows for

# Try these values on the training dates, and use the best; see docs/models.md.
# search:
#   decay_days: [90, 180, 360]

kelly_fraction: 0.5
# min_book: 1.05

windows_per_job: auto # or a number: 1 is one job a window
ranks: 1 # MPI ranks a job
keep_complexes: false
