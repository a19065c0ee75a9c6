"""The fast weighted Laplacian solve behind the scores."""
