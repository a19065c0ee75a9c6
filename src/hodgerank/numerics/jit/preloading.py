"""Name the kernels that one process took from the disk cache, so that another can load them."""

import sys
from pkgutil import resolve_name
from typing import Any, NamedTuple


class CachedKernel(NamedTuple):
    """One signature of a compiled function. It can be pickled."""

    path: str  # as `module:name`
    signature: tuple[Any, ...]

    def load(self) -> None:
        resolve_name(self.path).compile(self.signature)


def loaded_kernels() -> set[CachedKernel]:
    """Return the package's kernels that this process has found in the cache."""
    numba = sys.modules.get("numba")  # without it there are none, and it is slow to import
    if numba is None:
        return set()
    modules = [module for name, module in sys.modules.items() if name.startswith("hodgerank.")]
    values = [value for module in modules for value in vars(module).values()]
    kernels = set()
    for function in filter(numba.extending.is_jitted, values):
        path = f"{function.__module__}:{function.__qualname__}"
        kernels |= {CachedKernel(path, signature) for signature in function.stats.cache_hits}
    return kernels
