# Three ratings that are not built in, each a Python function, on England's four divisions.
#   pip install kickscore penaltyblog
#   snakemake --configfile examples/own-functions.yaml
results: ../shared/data/contests/football-england
outdir: results/own-functions
train: [2023-07-01, 2023-12-31]
holdout: [2024-01-01, 2024-06-30]
functions:
  recent: {function: "examples/recent_form.py:rate"}
  kick: {function: "examples/kick.py:rate", every_days: 28}
  goals: {function: "examples/dixon_coles.py:rate", every_days: 7}
ratings: [recent, kick, goals]
search: {recent.half_life: [90, 360]}
