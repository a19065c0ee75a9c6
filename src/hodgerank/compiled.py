"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba at the first call, and keep the result on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
