"""The two kinds of compiled function: one that Python calls, and one that only kernels call."""

# numba's stubs leave out its private parts.
# mypy: disable-error-code="attr-defined"

from contextlib import suppress
from typing import Any, get_args, get_origin, get_type_hints

from numba.core import errors, event, sigutils, types, typing
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import CompilingCounter
from numba.core.registry import CPUDispatcher
from numba.extending import as_numba_type

from exactlogit.numerics.kernels.numba_internals.cache import ForgivingCache, turn_to_compile
from exactlogit.numerics.kernels.numba_internals.calls import Call
from exactlogit.numerics.kernels.numba_internals.pipeline import (
    KernelCompiler,
    operators_remembered,
)

# Without numba's runtime there are no reference counts for threads to contend over.
OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True}

_building = CompilingCounter()  # true while an entry kernel is compiled


class InnerKernel(CPUDispatcher):
    """It has no machine code of its own: each entry kernel above it holds a copy."""

    def __init__(self, function: Any, _locals: Any, options: dict[str, Any]) -> None:
        super().__init__(
            function, {}, options | OPTIONS | {"no_cpython_wrapper": True}, KernelCompiler
        )

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """numba would compile a kernel afresh for each constant that a caller passes."""
        return super().get_call_template(tuple(map(types.unliteral, args)), keywords)

    def add_overload(self, compiled: Any) -> None:
        key = object()
        self.targetctx.insert_user_function(key, compiled.fndesc, [compiled.library])
        self.overloads[compiled.signature.args] = compiled._replace(entry_point=key)

    def _compile_for_args(self, *_: Any, **__: Any) -> None:
        raise TypeError(f"Only a kernel can call {self.__name__}. Make it an entry_kernel.")


class EntryKernel(CPUDispatcher):
    """It is compiled and cached by itself, and other kernels call it through its address.

    They need only the type that it returns, so several processes can share the compiling.
    """

    def __init__(self, function: Any, _locals: Any, options: dict[str, Any]) -> None:
        super().__init__(function, {}, options | OPTIONS, KernelCompiler)
        self._fetched: dict[Any, Any] = {}
        self._calls: dict[Any, Call] = {}
        with suppress(RuntimeError):  # no folder can be written
            self._cache = ForgivingCache(function)

    @global_compiler_lock
    def compile(self, signature: Any) -> Any:
        args = tuple(sigutils.normalize_signature(signature)[0])
        if args not in self.overloads:
            self.fetch_unclaimed(args)
            compiled = self._fetch(args)
            for call in compiled.library.calls:
                call.link()
            self.add_overload(compiled)
        return self.overloads[args].entry_point

    def fetch_unclaimed(self, args: Any) -> None:
        """Before waiting for any other process, do all that none of them has begun."""
        if compiled := self._fetch(args, waits=False):
            for call in compiled.library.calls:
                call.kernel.fetch_unclaimed(call.signature.args)

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        parameters, args = self._compiler.fold_argument_types(args, keywords)
        args = tuple(map(types.unliteral, args))
        if args not in self._calls:
            self._calls[args] = call = Call(self, typing.signature(self._returns(), *args))
            self.targetctx.insert_func_defn([(call.emit, call, args)])
        if not _building:  # the caller is plain numba's, which will not link it
            self._calls[args].link()
        name, signatures = self.__name__, [self._calls[args].signature]
        return typing.make_concrete_template(name, name, signatures), parameters, args, {}

    def get_overload(self, signature: Any) -> Any:
        return self._calls[tuple(signature)]

    def _returns(self) -> Any:
        try:
            return _numba_type(get_type_hints(self.py_func)["return"])
        except (KeyError, NameError, errors.TypingError):
            raise TypeError(f"A kernel calls {self.__name__}, so annotate its result.") from None

    def _fetch(self, args: Any, waits: bool = True) -> Any:
        """The kernel, not yet linked. It is None if another process is at it, unless this waits."""
        if not self._fetched.get(args):
            self._fetched[args] = self._load(args) or self._build(args, waits)
        return self._fetched[args]

    def _load(self, args: Any) -> Any:
        if compiled := self._cache.load_overload(args, self.targetctx):
            self._cache_hits[args] += 1
        return compiled

    def _build(self, args: Any, waits: bool) -> Any:
        details = {"dispatcher": self, "args": args, "return_type": None}
        with (
            event.trigger_event("numba:compile", data=details),
            turn_to_compile(self._cache.cache_path, self.__name__, waits) as is_our_turn,
        ):
            if (compiled := self._load(args)) or not (is_our_turn or waits):
                return compiled
            with self._compiling_counter, _building, operators_remembered():
                compiled = self._compiler.compile(args, None)
            self._cache.save_overload(args, compiled)
            return compiled


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is tuple:  # numba 0.61 knows only typing.Tuple
        return types.BaseTuple.from_types([_numba_type(each) for each in get_args(hint)])
    return as_numba_type(hint)
