# The ATP tour, from tennis-data.co.uk's workbooks. For the WTA or other years, change `results` and the dates.
#   snakemake --configfile examples/tennis.yaml
results: ../shared/data/contests/tennis-atp
outdir: results/tennis
train: [2015-01-01, 2021-12-31]
holdout: [2022-01-01, 2023-12-31]
