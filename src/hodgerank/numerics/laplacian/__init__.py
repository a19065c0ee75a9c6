"""The fast weighted Laplacian solve: scores, their re-weightings, and the harmonic part of their residual."""
