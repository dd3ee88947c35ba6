"""As `cache=True`, but a cache that is damaged or cannot be written only costs a compile."""

import pickle
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

LONGEST_WAIT = 60.0  # seconds; a process that takes longer over one kernel has been suspended


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would load without complaint, and then crash or miscompute."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        payload = dumps((super().reduce(compiled), compiled.library.calls))
        return zlib.crc32(payload), payload

    def rebuild(self, context: Any, saved: Any) -> Any:
        checksum, payload = saved
        if zlib.crc32(payload) != checksum:
            raise ValueError("the cached kernel is damaged")
        code, calls = pickle.loads(payload)
        compiled = super().rebuild(context, code)
        compiled.library.calls = calls
        return compiled


class ForgivingCache(FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Unlike numba's, this does not first import all that compiling would need."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # or a damaged index would also stop the save that follows
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


@contextmanager
def turn_to_compile(folder: str | None, kernel: str, waits: bool) -> Iterator[bool]:
    """Keep other processes from compiling the same kernel. False if one of them still is."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        is_our_turn = True
        try:
            if folder:
                lock = FileLock(Path(folder, f"{kernel}.lock"), LONGEST_WAIT if waits else 0)
                stack.enter_context(lock)
        except (OSError, NotImplementedError) as error:  # some file systems have no locks
            is_our_turn = not isinstance(error, Timeout)
        yield is_our_turn
