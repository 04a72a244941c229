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
def _build() -> str:
    """Tells apart two installs of one version, such as two commits of the repository."""
    checksum = 0
    for package in ("migrator", "runtime"):
        for folder, inner, names in os.walk(Path(__file__).parent.parent / package):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
                with open(f"{folder}/{name}", "rb", buffering=0) as source:  # noqa: PTH123 (every run pays for this)
                    checksum = zlib.crc32(source.readall(), checksum)
    return f"{VERSION}+{checksum:08x}"


class Cache:
    """This keeps JSON values by key, in one folder for each kind of value."""

    def __init__(self, kind: str, enabled: bool = True) -> None:
        self._folder = cache_folder() / kind if enabled else None

    def get(self, key: str) -> Any:
        """Returns the value, or None."""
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
    """Returns the SHA-256."""
    return hashlib.sha256(content).hexdigest()


def _file_name(key: str) -> str:
    return digest(os.fsencode(key))[:32]


def _stamp(key: str, body: bytes) -> bytes:
    return f"{_build()} {_file_name(key)} {zlib.crc32(body):08x}".encode()
