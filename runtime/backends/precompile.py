"""Lets a second process compile the kernels of `burst` into the cache while a long run does its other work.

This module imports no numerical library. The process only fills the cache, so it cannot change any result.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.cache_folder import cache_folder

if TYPE_CHECKING:
    from subprocess import Popen

# Collecting Numba's garbage, and freeing its objects at the end, would take a tenth of the time.
_PROGRAM = """
import gc, os
gc.disable()
from runtime.backends.burst.kernels.library import library
library()
os._exit(0)
"""
_running: "list[Popen[bytes]]" = []


def kernel_folder() -> Path:
    return cache_folder() / "kernels"


@contextlib.contextmanager
def compiling_ahead() -> Iterator[None]:
    """Starts the process if the cache has no kernels yet and can take them, and stops it when the block ends."""
    from subprocess import DEVNULL, Popen

    folder = kernel_folder()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK) and not any(folder.glob("*.bin")):
            # With -P, a folder named `runtime` in the user's project is not taken for this package.
            command = [sys.executable, "-P", "-c", _PROGRAM]
            _running.append(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))
    try:
        yield
    finally:
        while _running:
            with _running.pop() as process:
                process.kill()


def wait_for_compilation() -> None:
    for process in _running:
        process.wait()
