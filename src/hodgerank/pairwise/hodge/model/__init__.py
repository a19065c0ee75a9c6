"""The statistical model behind `rank`, on arrays: a link, a prior, covariates, and how far to trust the fit."""
