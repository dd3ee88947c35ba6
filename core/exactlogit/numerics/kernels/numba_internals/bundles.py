"""Named tuples of arrays that kernels pass to each other as one pointer.

numba would spell out every field at every call: hundreds of arguments, which are slow to compile.
"""

import hashlib
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Fields = TypeVar("Fields", bound=type)


def bundle(named_tuple: Fields) -> Fields:
    """Mark a named tuple that Python builds, and that kernels only read, by its fields' names."""
    typeof_impl.register(named_tuple)(_type_of)
    return named_tuple


class Bundle(types.Type):
    def __init__(self, name: str, fields: dict[str, types.Type]) -> None:
        self.fields = fields
        described = " ".join(f"{field} {kind}" for field, kind in fields.items())
        # numba tells types and compiled functions apart by this name.
        super().__init__(f"{name}_{hashlib.sha256(described.encode()).hexdigest()[:12]}")


def _type_of(value: Any, context: Any) -> Bundle:
    fields = {name: typeof_impl(field, context) for name, field in value._asdict().items()}
    return Bundle(type(value).__name__, fields)


@register_model(Bundle)
class _Model(models.PrimitiveModel):
    """A pointer to the fields, which lie on the stack of the call from Python."""

    def __init__(self, manager: Any, kind: Bundle) -> None:
        parts, self._least_bytes = [], 0
        for field in kind.fields.values():
            model = manager.lookup(field)
            if isinstance(field, Bundle):  # it lies inside the outer one
                parts.append(model.be_type.pointee)
                self._least_bytes += model._least_bytes
            else:
                parts.append(model.get_value_type())
                self._least_bytes += _least_bytes(parts[-1])
        super().__init__(manager, kind, ir.LiteralStructType(parts).as_pointer())

    def from_argument(self, builder: Any, pointer: Any) -> Any:
        """Tell LLVM that a field may be read once, before a loop: no store changes it."""
        pointer.add_attribute("noalias")
        pointer.attributes.dereferenceable = self._least_bytes
        return pointer


def _least_bytes(kind: Any) -> int:
    if isinstance(kind, ir.Aggregate):
        return sum(map(_least_bytes, kind.elements))
    return 4 if isinstance(kind, ir.FloatType) else getattr(kind, "width", 64) // 8


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Bundle

    def generic_resolve(self, kind: Bundle, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@lower_getattr_generic(Bundle)
def _read(context: Any, builder: Any, kind: Bundle, pointer: Any, name: str) -> Any:
    place = cgutils.gep_inbounds(builder, pointer, 0, list(kind.fields).index(name))
    return place if isinstance(kind.fields[name], Bundle) else builder.load(place)


@unbox(Bundle)
def _unbox(kind: Bundle, value: Any, call: Any) -> NativeValue:
    pointer = cgutils.alloca_once(call.builder, call.context.get_value_type(kind).pointee)
    return NativeValue(pointer, is_error=_fill(pointer, kind, value, call))


def _fill(pointer: Any, kind: Bundle, value: Any, call: Any) -> Any:
    """Copy the Python tuple's fields, and return whether any of them failed."""
    failed = cgutils.false_bit
    for position, field in enumerate(kind.fields.values()):
        place = cgutils.gep_inbounds(call.builder, pointer, 0, position)
        item = call.pyapi.tuple_getitem(value, position)
        if isinstance(field, Bundle):
            is_error = _fill(place, field, item, call)
        else:
            native = call.unbox(field, item)
            call.builder.store(native.value, place)
            is_error = native.is_error
        failed = call.builder.or_(failed, is_error)
    return failed
