"""The kernels, ready to call: from the cache if it holds a sound copy, or else compiled.

The cache holds machine code, so a run that finds it never imports Numba, and Numba's own cache is not involved.
"""

import contextlib
import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from runtime.backends.burst.kernels.abi import SYMBOL_PREFIX
from runtime.backends.burst.kernels.machine import host
from runtime.cache_folder import cache_folder


class Library:
    def __init__(self, object_code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().target())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self._addresses: dict[str, int] = {}
        self.run = self._function("run", 1)
        self.run_shared = self._function("run_shared", 4)

    def address(self, kernel: str) -> int:
        if kernel not in self._addresses:
            self._addresses[kernel] = self._engine.get_function_address(SYMBOL_PREFIX + kernel)
        return self._addresses[kernel]

    def _function(self, kernel: str, arguments: int) -> Callable[..., int]:
        """A call releases the interpreter's lock."""
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * arguments)(self.address(kernel))


_loading = threading.Lock()
_loaded: list[Library] = []


def library() -> Library:
    with _loading:
        if not _loaded:
            _loaded.append(Library(cached_code(cache_folder() / "kernels", build_key(Path(__file__).parent), _compile)))
    return _loaded[0]


def build_key(sources: Path) -> bytes:
    """Changes with the processor, with LLVM, and with any source file of the kernels."""
    digest = hashlib.sha256(f"{host()} {llvmlite.__version__}".encode())
    for source in sorted(sources.glob("*.py")):
        digest.update(hashlib.sha256(source.read_bytes()).digest())
    return digest.digest()


def cached_code(folder: Path, key: bytes, compile_code: Callable[[], bytes]) -> bytes:
    """A file is used only if its checksum shows it to be whole, and made for this key."""
    file = folder / f"{key.hex()[:32]}.bin"
    with contextlib.suppress(OSError):
        content = file.read_bytes()
        code = content[hashlib.sha256().digest_size :]
        if content == _stamped(key, code):
            return code
    code = compile_code()
    staged = file.with_suffix(f".{os.urandom(4).hex()}")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            staged.write_bytes(_stamped(key, code))
            staged.replace(file)
        finally:
            staged.unlink(missing_ok=True)
    return code


def _stamped(key: bytes, code: bytes) -> bytes:
    return hashlib.sha256(key + code).digest() + code


def _compile() -> bytes:
    from runtime.backends.burst.kernels.compiler import compile_module, object_code

    return object_code(compile_module(), host())
