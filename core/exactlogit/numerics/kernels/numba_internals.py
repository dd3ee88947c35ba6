"""All that touches numba's private parts. pyproject.toml pins the versions that are tested."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps
from numba.core.types import unliteral

# Without numba's runtime there are no reference counts for threads to contend over.
WITHOUT_RUNTIME: dict[str, Any] = {"_nrt": False}


def ignore_literals(dispatcher: Any) -> None:
    """numba would compile a kernel afresh for each constant that a caller passes."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)


def cache_if_possible(dispatcher: Any) -> None:
    """As `cache=True`, but a cache that is damaged or cannot be written only costs a compile."""
    with suppress(RuntimeError):  # no folder can be written
        dispatcher._cache = _ForgivingCache(dispatcher.py_func)


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would load without complaint, and then crash or miscompute."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        payload = dumps(super().reduce(compiled))
        return zlib.crc32(payload), payload

    def rebuild(self, context: Any, saved: Any) -> Any:
        checksum, payload = saved
        if zlib.crc32(payload) != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(context, pickle.loads(payload))


class _ForgivingCache(FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # or a damaged index would also stop the save that follows
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)
