"""Optimises an entry kernel and all that it calls once, together.

numba would optimise each callee, and make machine code of it, again at every level above it.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import config
from numba.core.codegen import JITCodeLibrary

from exactlogit.numerics.kernels.numba_internals.calls import PREFIX, calls_in

MOST_INLINED_BLOCKS = 25
SPEED_LEVEL = 2  # numba's own 3 takes a fifth longer


class Part(JITCodeLibrary):
    """An inner kernel, which stays as numba wrote it until something links it."""

    def add_ir_module(self, module: Any) -> None:
        """LLVM would paste any function into its only caller, and is slow on such a giant."""
        for function in module.functions:
            is_large = len(function.blocks) > MOST_INLINED_BLOCKS
            if is_large and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _get_module_for_linking(self) -> Any:
        """For a caller that plain numba compiles."""
        return self._link_callees(self._final_module.clone(), "linkonce_odr", set())

    def _link_callees(self, module: Any, linkage: str, exported: set[str]) -> Any:
        for callee in _callees(self, {}):
            code = (
                callee._final_module if type(callee) is Part else callee._get_module_for_linking()
            )
            module.link_in(code, preserve=True)
        for name in _defined(module) - exported:
            module.get_function(name).linkage = linkage
        return module


class Whole(Part):
    """An entry kernel. `calls` are those that it makes to other entry kernels."""

    def finalize(self) -> None:
        self._exported = _defined(self._final_module)
        module = self._link_callees(self._final_module, "internal", self._exported)
        self.calls = calls_in(module)
        _optimise(module, self._codegen._tm)
        self._finalize_final_module()
        self._dynamic_globals: list[str] = [
            name for name in self._dynamic_globals if not name.startswith(PREFIX)
        ]

    def _get_module_for_linking(self) -> Any:
        """Only the names, for the cache: callers reach this kernel by its address."""
        stubs = (f'define void @"{name}"() {{ ret void }}' for name in self._exported)
        return llvm.parse_assembly("\n".join(stubs))


def _callees(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """Any library that is not a `Part` holds its own callees already."""
    for callee in library._linking_libraries:
        if callee not in found:
            found[callee] = None
            if type(callee) is Part:
                _callees(callee, found)
    return found


def _defined(module: Any) -> set[str]:
    """The functions that others can call."""
    external = (each for each in module.functions if each.linkage != llvm.Linkage.internal)
    return {function.name for function in external if not function.is_declaration}


def _optimise(module: Any, machine: Any) -> None:
    level = min(config.OPT, SPEED_LEVEL)  # type: ignore[attr-defined]
    tuning = llvm.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
