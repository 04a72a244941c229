"""Compiles the kernels with Numba into one object file that runs without it."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba

from runtime.backends.burst.kernels.abi import SYMBOL_PREFIX
from runtime.backends.burst.kernels.machine import Machine
from runtime.backends.burst.kernels.source import KERNELS


def compile_module() -> Any:
    """All kernels as one LLVM module."""
    module = llvm.parse_assembly("")
    for kernel in KERNELS:
        module.link_in(_compile(kernel))
    return module


def object_code(module: Any, machine: Machine) -> bytes:
    return bytes(machine.target().emit_object(module))


def _compile(kernel: Callable[..., int]) -> Any:
    signature = numba.int64(*[numba.int64] * kernel.__code__.co_argcount)
    compiled = numba.cfunc(signature, error_model="numpy", forceinline=True, _nrt=False, debug=False)(kernel)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == compiled.native_name:
            symbol.name = SYMBOL_PREFIX + kernel.__name__
        elif not symbol.is_declaration:
            symbol.linkage = "internal"  # linking then drops it, unless the kernel uses it
    return module
