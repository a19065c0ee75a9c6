"""The cluster-based preconditioner and error estimate of the Laplacian solve."""
