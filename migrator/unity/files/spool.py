"""Holds the contents of a plan's files: in memory while they are few, then in a temporary file."""

import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import IO

IN_MEMORY_BYTES = 64 << 20

Stored = Callable[[], bytes]
"""A function that returns the stored content."""


class Spool:
    def __init__(self) -> None:
        self._free_bytes = IN_MEMORY_BYTES

    def keep(self, content: bytes) -> Stored:
        """Stores the content, and returns a function that reads it back."""
        if len(content) <= self._free_bytes:
            self._free_bytes -= len(content)
            return lambda: content
        start, size = self._file.seek(0, 2), len(content)
        self._file.write(content)
        return lambda: self._read(start, size)

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the plan does)
        weakref.finalize(self, file.close)
        return file
