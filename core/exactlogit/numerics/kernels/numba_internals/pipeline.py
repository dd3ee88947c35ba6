"""numba's compiler, without the work that kernels do not need."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import iscode
from typing import Any

from numba.core import cgutils, compiler, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass

from exactlogit.numerics.kernels.numba_internals.libraries import Part, Whole

PLAIN_BUILTINS = (abs, enumerate, int, len, max, min, range)


class KernelCompiler(compiler.CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = is_inner = state.flags.no_cpython_wrapper
        state.library = (Part if is_inner else Whole)(state.targetctx.codegen(), function.__name__)
        state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> list[PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        idle: list[type] = [typed_passes.NopythonRewrites]  # these only fuse array expressions
        if not any(map(iscode, self.state.func_id.code.co_consts)):
            idle.append(untyped_passes.InlineClosureLikes)
        passes.passes = [
            (_LoweringPass if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in passes.passes
            if step not in idle
        ]
        passes.finalize()
        return [passes]


@contextmanager
def operators_remembered() -> Iterator[None]:
    """numba would try hundreds of templates anew for each `+` and `[]`. Hold its compiler lock."""
    kind: Any = types.Function
    resolve, known = kind.get_call_type, {}

    def recall(function: Any, context: Any, args: Any, keywords: Any) -> Any:
        key = function.typing_key
        if keywords or not (key in PLAIN_BUILTINS or getattr(key, "__module__", "") == "_operator"):
            return resolve(function, context, args, keywords)
        if (call := (function, *args)) not in known:
            signature = resolve(function, context, args, keywords)
            known[call] = signature, function.get_impl_key(signature)
        signature, function._impl_keys[signature.args] = known[call]
        return signature

    kind.get_call_type = recall
    try:
        yield
    finally:
        kind.get_call_type = resolve


class _Lowering(lowering.Lower):
    """Writes the same program as numba does, in far fewer instructions."""

    def delvar(self, name: str) -> None:
        """There are no references to release."""

    def alloca_lltype(self, name: str, kind: Any, datamodel: Any = None) -> Any:
        """numba would measure each variable, which only a debugger needs."""
        return cgutils.alloca_once(self.builder, kind, name=name)

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (place := self._place(array, index, signature)) is None:
            return super().lower_getitem(kind, expr, array, index, signature)
        dtype = signature.args[0].dtype
        value = self.context.unpack_value(self.builder, dtype, place)
        return self.context.cast(self.builder, value, dtype, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (place := self._place(array, index, signature)) is None:
            return super().lower_setitem(array, index, value, signature)
        dtype = signature.args[0].dtype
        stored = self.context.cast(
            self.builder, self._cast_var(value, signature.args[2]), signature.args[2], dtype
        )
        return self.context.pack_value(self.builder, dtype, stored, place)

    def _place(self, array: Any, index: Any, signature: Any) -> Any:
        """The entry's address, or None if this is any other kind of indexing."""
        kind, axes = self.typeof(array.name), signature.args[1]
        kinds = list(getattr(axes, "types", [axes]))
        if self.context.enable_boundscheck or not _is_entry(kind, kinds):
            return None
        builder, fields = self.builder, self.context.data_model_manager[kind]
        held, given = self.loadvar(array.name), self._cast_var(index, axes)
        positions = (
            cgutils.unpack_tuple(builder, given) if isinstance(axes, types.BaseTuple) else [given]
        )
        offset = None
        for axis, (position, integer) in enumerate(zip(positions, kinds, strict=True)):
            length = builder.extract_value(held, [fields.get_field_position("shape"), axis])
            if integer.signed:
                is_negative = builder.icmp_signed("<", position, position.type(0))
                position = builder.select(is_negative, builder.add(position, length), position)
            offset = builder.add(builder.mul(offset, length), position) if axis else position
        return builder.gep(fields.get(builder, held, "data"), [offset])


def _is_entry(array: Any, axes: list[Any]) -> bool:
    is_plain = isinstance(array, types.Array) and array.layout == "C" and array.aligned
    return (
        is_plain
        and isinstance(array.dtype, types.Number | types.Boolean)
        and 0 < array.ndim == len(axes)
        and all(axis in (types.intp, types.uintp) for axis in axes)
    )


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name = "exactlogit_lowering"
    lowering_class = _Lowering
