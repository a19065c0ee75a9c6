"""Just-in-time compilation with Numba: the decorator, its disk cache and low-level intrinsics."""
