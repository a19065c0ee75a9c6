"""Spare repeated solves the cost of fresh pages of memory."""

import numpy as np

REUSED_BYTES = 33_000_000  # just under 32 MiB, the most to which glibc raises its mmap threshold


def keep_freed_memory() -> None:
    """Stop glibc from handing each solve's arrays back to the system, only to ask for them again.

    It keeps up to twice the largest block that has been freed (see `M_MMAP_THRESHOLD` in
    mallopt(3)). This block is never touched, so it takes no memory.
    """
    np.empty(REUSED_BYTES, np.uint8)
