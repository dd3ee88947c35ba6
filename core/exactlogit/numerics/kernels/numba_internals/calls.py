"""Calls from one entry kernel to another, through an address that is filled in later."""

import ctypes
import secrets
from functools import cache
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, types

# numba refuses to cache a function of its own that reads a global with such a name.
PREFIX = "numba.dynamic.globals.exactlogit."

_by_symbol: dict[str, "Call"] = {}


class Call:
    """The machine code reads the callee's address from a global named `symbol`."""

    def __init__(self, kernel: Any, signature: Any, symbol: str | None = None) -> None:
        self.kernel, self.signature = kernel, signature
        self.symbol = symbol or PREFIX + secrets.token_hex(8)
        _address(self.symbol)
        _by_symbol[self.symbol] = self

    def __reduce__(self) -> Any:
        return _found, (self.kernel.__module__, self.kernel.__name__, self.signature, self.symbol)

    def emit(self, context: Any, builder: Any, _: Any, values: Any) -> Any:
        returns, args, convention = (
            self.signature.return_type,
            self.signature.args,
            context.call_conv,
        )
        pointer = convention.get_function_type(returns, args).as_pointer()
        address = builder.module.globals.get(self.symbol) or ir.GlobalVariable(
            builder.module, pointer, self.symbol
        )
        status, result = convention.call_function(
            builder, builder.load(address), returns, args, values
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def link(self) -> None:
        """Load or compile the callee, and fill in its address."""
        self.kernel.compile(self.signature.args)
        compiled = self.kernel.overloads[self.signature.args]
        if (
            returns := types.unliteral(compiled.signature.return_type)
        ) != self.signature.return_type:
            raise TypeError(f"{self.kernel.__name__} returns {returns}, against its annotation.")
        _address(self.symbol).value = compiled.library.get_pointer_to_function(
            compiled.fndesc.llvm_func_name
        )


def calls_in(module: Any) -> list[Call]:
    return [_by_symbol[each.name] for each in module.global_variables if each.name in _by_symbol]


@cache
def _address(symbol: str) -> ctypes.c_void_p:
    address = ctypes.c_void_p()
    llvm.add_symbol(symbol, ctypes.addressof(address))
    return address


def _found(module: str, name: str, signature: Any, symbol: str) -> Call:
    return Call(getattr(import_module(module), name), signature, symbol)
