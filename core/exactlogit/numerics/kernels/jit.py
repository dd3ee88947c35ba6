"""How kernels are compiled: once, cached, without the GIL and without allocation."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.types import unliteral
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64

# Without numba's runtime there are no reference counts for threads to contend over. "contract"
# fuses multiply-adds and "reassoc" reorders sums; neither assumes anything about the values.
_COMMON: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _compile(function, no_cpython_wrapper=True, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be taken in any order, so that they vectorise."""
    return _compile(function, no_cpython_wrapper=True, fastmath={"contract", "reassoc"})


def inlined_kernel(function: Function) -> Function:
    """Compile a scalar function that must melt into the loop that calls it."""
    return _compile(function, no_cpython_wrapper=True, fastmath={"contract"}, forceinline=True)


def flow_kernel(function: Function) -> Function:
    """Compile a function that only directs large kernels, by pasting it into its one caller.

    numba optimises a callee again at every level above it, so each real level costs seconds.
    """
    return _compile(function, inline="always")


def entry_kernel(function: Function) -> Function:
    """Compile a kernel that Python calls, and cache it on disk with all that it calls."""
    # numba notices changes to this function's file only. The cache is filed under the qualified
    # name, so a digest there covers the files of its callees too.
    own_folder = Path(sys.modules[function.__module__].__file__ or "").parent
    function.__qualname__ += "_" + _digest(Path(__file__).parent) + _digest(own_folder)
    try:
        return _compile(function, cache=True, fastmath={"contract"})
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return _compile(function, fastmath={"contract"})


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, where vector loads run at full speed."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(**_COMMON, **options)(function)
    # numba would compile a kernel afresh for each constant that a caller passes.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    return compiled


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]
