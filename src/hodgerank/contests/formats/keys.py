"""Find the rows that share a whole-number key, quickly enough for millions of them."""

import numpy as np
import pandas as pd

SECONDS_A_DAY = 86_400


def day_numbers(dates: np.ndarray) -> np.ndarray:
    """Return days since 1970. Dividing is several times quicker than a cast to datetime64[D]."""
    return dates.astype("datetime64[s]", copy=False).view(np.int64) // SECONDS_A_DAY


def first_rows(keys: np.ndarray) -> np.ndarray:
    """Return the index of the first row that has each row's key.

    >>> first_rows(np.array([7, 7, 2, 7, 2])).tolist()
    [0, 0, 2, 0, 2]
    """
    codes, _ = pd.factorize(keys)
    highest_so_far = np.maximum.accumulate(codes)
    first_of_code = np.flatnonzero(np.diff(highest_so_far, prepend=-1))
    return first_of_code[codes]


def repeats(keys: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose key an earlier row has."""
    # Usually there are none, which a sort shows sooner than a hash table.
    if np.diff(np.sort(keys)).all():
        return np.zeros(len(keys), dtype=bool)
    return pd.Index(keys).duplicated()
