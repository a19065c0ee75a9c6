"""Compile with Numba, through a disk cache that many jobs can share.

Numba's own cache numbers its files through an index, so two jobs that compile different signatures
at once can store one's code under the other's name. It also misses edits to other modules, and
raises where nothing is writable. Here a file is named by a hash of all that its code depends on and
is renamed into place, and saving is optional.

The cache uses private parts of Numba, so `pyproject.toml` allows only the minor version that the
tests have passed on.
"""

import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numba.cpython.hashing  # defines the symbols that a cached kernel needs if it hashes strings
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

from hodgerank.io.atomic import written_aside

Function = TypeVar("Function", bound=Callable[..., Any])
PACKAGE = Path(__file__).parent
INTRINSICS = [PACKAGE / name for name in ("decorator.py", "simd.py", "prefetch.py")]
Constant = np.ndarray | np.generic | np.dtype | tuple | str | int | float | complex


def compiled(function: Function) -> Function:
    """Compile `function` on its first call with each signature, or load it from the disk cache."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _SharedCache(function)
    return cast(Function, dispatcher)


def _cache_folders() -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR) / "hodgerank"]
    # Unlike `Path.expanduser`, this never raises.
    in_home = os.path.expanduser("~/.cache")  # noqa: PTH111
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or in_home)
    return [PACKAGE / "__pycache__" / "compiled", user_cache / "hodgerank"]


@functools.cache
def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()


def _sources(kernel: Any) -> list[Path]:
    return [Path(inspect.getfile(kernel)), *INTRINSICS]


def _names(code: CodeType) -> list[str]:
    """List the global and attribute names that `code` reads, in its inner functions too."""
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names(constant)
    return names


def _dependencies(kernel: Any, seen: set[Any]) -> Iterator[object]:
    """Yield what Numba builds into a kernel: its source, its constants, and its callees' too."""
    seen.add(kernel)
    yield kernel.__qualname__, [_digest(path) for path in _sources(kernel)]
    names = _names(kernel.__code__)
    modules = set()
    values = [cell.cell_contents for cell in kernel.__closure__ or ()]
    values.append(kernel.__defaults__)
    values += map(kernel.__globals__.get, names)
    for value in values:  # a module adds its attributes to the list
        if inspect.ismodule(value):
            if value not in modules:
                values += map(vars(value).get, names)
            modules.add(value)
        elif is_jitted(value):
            if value.py_func in seen:
                yield value.__qualname__
            else:
                yield from _dependencies(value.py_func, seen)
        elif isinstance(value, type):
            yield value, getattr(value, "_fields", None)
        elif isinstance(value, Constant):
            yield pickle.dumps(value)


class _SharedCache(NullCache):
    def __init__(self, kernel: Any) -> None:
        # The digests are remembered from now, since a file may be edited before the first call.
        for path in _sources(kernel):
            _digest(path)
        self._kernel = kernel

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        arguments = [(str(each), getattr(each, "fields", None)) for each in signature]
        toolchain = numba.__version__, sys.version_info[:2], codegen.magic_tuple()
        ingredients = (*_dependencies(self._kernel, set()), arguments, toolchain)
        key = hashlib.sha256(repr(ingredients).encode()).hexdigest()
        name = f"{self._kernel.__module__}.{self._kernel.__qualname__}-{key[:24]}.pickle"
        return [folder / name for folder in _cache_folders()]

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        # This is all that loading needs of `context.refresh()`, which imports the whole compiler.
        rtsys.initialize(context)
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
