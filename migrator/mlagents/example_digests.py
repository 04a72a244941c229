"""Recognises the scripts and models of Unity's examples by their content, so that a team's changes to them show."""

import functools
import hashlib
from pathlib import Path

DIGESTED = (".cs", ".nn", ".onnx", ".bytes")
"""The suffixes of the files that have a digest."""


def model_digest(content: bytes) -> str:
    """Returns the start of the name that Git gives this content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()[:10]


def script_digest(source: bytes) -> str:
    """Returns a digest that stays the same if only line ends, indentation or the byte order mark change."""
    return model_digest(b"".join(source.removeprefix(b"\xef\xbb\xbf").split()))


@functools.cache
def shipped_digests() -> frozenset[str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return frozenset(digest for line in lines if not line.startswith("#") for digest in line.split())
