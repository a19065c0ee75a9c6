"""Compiling with Numba, with a disk cache that many jobs can share.

Numba's own cache numbers its files through an index, so two jobs that compile different signatures at once can file
one's code under the other's name. It also raises where nothing is writable. Here a file is named after everything
that its code depends on and is renamed into place, so there is no index to race for, and saving is optional.
"""

import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import is_jitted

from hodgerank.io.atomic import written_aside

Function = TypeVar("Function", bound=Callable[..., Any])
PACKAGE = Path(__file__).parent
INTRINSICS = ("simd.py", "prefetch.py")


def compiled(function: Function) -> Function:
    """Compile `function` at its first call with each set of types, unless some job already has."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _SharedCache(function)
    return cast(Function, dispatcher)


def _cache_folders() -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR) / "hodgerank"]
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    return [PACKAGE / "__pycache__" / "compiled", user_cache / "hodgerank"]


@functools.cache
def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()


class _SharedCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        callees = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
        sources = {Path(inspect.getfile(each)) for each in [function, *callees]} | {
            *(PACKAGE / name for name in INTRINSICS),
            Path(__file__),
        }
        # Numba builds these into the code, whichever module they were imported from.
        constants = {
            f"{each.__module__}.{name}={value!r}"
            for each in [function, *callees]
            for name, value in each.__globals__.items()
            if isinstance(value, Number | type)
        }
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._origin = (sorted(map(_digest, sources)), sorted(constants), numba.__version__, sys.version_info[:2])

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        key = hashlib.sha256(repr((self._origin, str(signature), codegen.magic_tuple())).encode()).hexdigest()
        return [folder / f"{self._name}-{key[:24]}.pickle" for folder in _cache_folders()]

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        return None

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        if result.library.has_dynamic_globals:
            return
        for path in self._paths(signature, result.codegen):
            with suppress(OSError):
                with written_aside(path) as scratch:
                    scratch.write_bytes(dumps(result._reduce()))
                return
