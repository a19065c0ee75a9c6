"""The statistical model behind `rank`: likelihoods, the prior, the fit and its uncertainty."""
