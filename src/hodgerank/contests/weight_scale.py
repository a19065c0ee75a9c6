"""The handicapper's scale, which converts the weight that a horse carries to lengths."""

import numpy as np

METRES_PER_FURLONG = 201.168
FURLONGS = [5, 6, 7, 8, 9, 10, 11, 13, 14, 15]
POUNDS_PER_LENGTH = [3, 2.5, 2, 2, 1.75, 1.75, 1.5, 1.5, 1.25, 1]


def pounds_per_length(distance_m: np.ndarray) -> np.ndarray:
    """Return the weight that costs a horse one length over that distance."""
    return np.interp(distance_m / METRES_PER_FURLONG, FURLONGS, POUNDS_PER_LENGTH)
