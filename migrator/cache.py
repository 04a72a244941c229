"""Keeps results between runs. An entry that is stale, damaged or out of reach only costs the time to redo it."""

import contextlib
import functools
import hashlib
import json
import os
import zlib
from pathlib import Path
from typing import Any

from migrator.version import VERSION
from runtime.cache_folder import cache_folder


@functools.cache
def _build_id() -> str:
    """Returns the version with a checksum of the source, which tells two commits of one version apart."""
    checksum = 0
    for package in ("migrator", "runtime"):
        for folder, subfolders, names in os.walk(Path(__file__).parent.parent / package):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".toml", ".txt"))):
                with open(f"{folder}/{name}", "rb", buffering=0) as source:  # noqa: PTH123 (every run pays for this)
                    checksum = zlib.crc32(source.readall(), checksum)
    return f"{VERSION}+{checksum:08x}"


class Cache:
    """A store of JSON values by key, with one folder for each kind of value."""

    def __init__(self, kind: str, enabled: bool = True) -> None:
        self._folder = cache_folder() / kind if enabled else None

    def get(self, key: str) -> Any:
        """Returns the value, or None if it is missing, damaged, or was stored by another build."""
        if self._folder is None:
            return None
        try:
            stamp, _, body = (self._folder / _file_name(key)).read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(body) if stamp == _stamp(key, body) else None

    def put(self, key: str, value: object) -> None:
        if self._folder is None:
            return
        body = json.dumps(value, separators=(",", ":")).encode()
        staged = self._folder / f"{_file_name(key)}.{os.urandom(4).hex()}"
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                staged.write_bytes(_stamp(key, body) + b"\n" + body)
                staged.replace(self._folder / _file_name(key))
            finally:
                staged.unlink(missing_ok=True)


def digest(content: bytes) -> str:
    """Returns the SHA-256 of the content, in hex digits."""
    return hashlib.sha256(content).hexdigest()


def _file_name(key: str) -> str:
    return digest(os.fsencode(key))[:32]


def _stamp(key: str, body: bytes) -> bytes:
    """Returns an entry's first line, which ties it to this build, its key and its content."""
    return f"{_build_id()} {_file_name(key)} {zlib.crc32(body):08x}".encode()
