"""Compiles the kernels with Numba into one object file that runs without it."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba

from runtime.backends.burst.kernels.abi import SYMBOL_PREFIX
from runtime.backends.burst.kernels.machine import Machine
from runtime.backends.burst.kernels.source import KERNELS

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "debug": False}


def compile_module() -> Any:
    """All kernels as one LLVM module."""
    module = llvm.parse_assembly("")
    for kernel in KERNELS:
        module.link_in(_compile(kernel))
    return module


def object_code(module: Any, machine: Machine) -> bytes:
    """Optimises `module` in place, whatever Numba's own settings were.

    That also removes Numba's reporting of exceptions: no kernel raises one, and the code would need Numba to link.
    """
    target = machine.target()
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def _compile(kernel: Callable[..., int]) -> Any:
    compiled = numba.cfunc(numba.int64(*[numba.int64] * kernel.__code__.co_argcount), **_OPTIONS)(kernel)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == compiled.native_name:
            symbol.name = SYMBOL_PREFIX + kernel.__name__
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    return module
