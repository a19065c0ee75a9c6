"""The weighted Laplacian solve: scores, their re-weightings, and a residual's harmonic part."""
