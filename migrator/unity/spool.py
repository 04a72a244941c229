"""Holds the contents of a plan's files: in memory while they are few, then in a temporary file."""

import weakref
from collections.abc import Callable
from functools import cached_property
from typing import IO, cast

IN_MEMORY_BYTES = 64 << 20

Stored = Callable[[], bytes]
"""Gives the content back."""
Piece = bytes | memoryview


class Spool:
    def __init__(self) -> None:
        self._room = IN_MEMORY_BYTES
        self._held: dict[int, bytes] = {}

    def keep(self, *pieces: Piece) -> Stored:
        """A view of a content that is in memory already takes no room, and most of an edited file is such views."""
        wholes = (piece if isinstance(piece, bytes) else cast(bytes, piece.obj) for piece in pieces)
        new = {id(whole): whole for whole in wholes if id(whole) not in self._held}
        if (needed := sum(map(len, new.values()))) <= self._room:
            self._room -= needed
            self._held |= new
            return lambda: b"".join(pieces)
        start, size = self._file.seek(0, 2), sum(map(len, pieces))
        self._file.writelines(pieces)
        return lambda: self._read(start, size)

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile

        file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the plan does)
        weakref.finalize(self, file.close)
        return file
