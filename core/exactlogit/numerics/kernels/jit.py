"""How kernels are compiled: once, cached, without the GIL and without allocation."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import DTypeLike

from exactlogit.numerics.kernels import numba_internals
from exactlogit.numerics.kernels.numba_internals.bundles import bundle as bundle
from exactlogit.numerics.kernels.numba_internals.dispatchers import (
    CPUDispatcher,
    EntryKernel,
    InnerKernel,
)

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64

# "contract" fuses multiply-adds and "reassoc" reorders sums; neither assumes values are finite.
_COMMON: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _compile(function, InnerKernel, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be taken in any order, so that they vectorise."""
    return _compile(function, InnerKernel, fastmath={"contract", "reassoc"})


def inlined_kernel(function: Function) -> Function:
    """Compile a scalar function that must melt into the loop that calls it."""
    return _compile(function, InnerKernel, fastmath={"contract"}, forceinline=True)


def entry_kernel(function: Function) -> Function:
    """Compile a kernel that Python calls, and cache it on disk with all that it calls.

    Other entry kernels share it and hold no copy. They go by the annotation of its result.
    """
    # numba notices changes to this function's file only. The cache is filed under the qualified
    # name, so a digest there covers the folders of its callees too.
    files = _files_behind(function, {Path(__file__), Path(numba_internals.__file__)})
    folders = sorted({file.parent for file in files})
    function.__qualname__ += "_" + _digest(*folders)
    return _compile(function, EntryKernel, fastmath={"contract"})


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, where vector loads run at full speed."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def _compile(function: Function, kind: type, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # In plain Python, 1 / 0 must be as quiet as it is when compiled.
        return np.errstate(all="ignore")(function) if kind is EntryKernel else function
    compiled: Function = kind(function, {}, _COMMON | options)
    return compiled


def _files_behind(function: Callable[..., Any], found: set[Path]) -> set[Path]:
    """Add the files of a function and of all the kernels that it can call."""
    if (file := Path(function.__code__.co_filename)) not in found:
        found.add(file)
        for value in list(function.__globals__.values()):
            if isinstance(value, CPUDispatcher):
                _files_behind(value.py_func, found)
    return found


@cache
def _digest(*folders: Path) -> str:
    files = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
