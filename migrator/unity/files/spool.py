"""Holds the contents of a plan's files: in memory while they are few, then in a temporary file."""

import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import IO

IN_MEMORY_BYTES = 64 << 20

Stored = Callable[[], bytes]
"""Gives the content back."""


class Spool:
    def __init__(self) -> None:
        self._room = IN_MEMORY_BYTES

    def keep(self, content: bytes) -> Stored:
        if len(content) <= self._room:
            self._room -= len(content)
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
