"""Recognises the files of Unity's examples by their content, so that a team's changes to them show."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

from migrator.unity.suffixes import has_suffix
from migrator.unity.text.intact import BOM

_TEXTS, _MODELS = (".cs", ".unity"), (".nn", ".onnx", ".bytes")
DIGESTED = (*_TEXTS, *_MODELS)
"""The suffixes of the files that have a digest. Prefabs have none, since a newer editor may save them all anew."""


def digest_for(path: str) -> Callable[[bytes], str]:
    """Returns the function that makes the digest of such a file."""
    return _text_digest if has_suffix(path, *_TEXTS) else _git_digest


def _git_digest(content: bytes) -> str:
    """Returns the start of the name that Git gives this content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()[:10]


def _text_digest(content: bytes) -> str:
    """Returns a digest that stays the same if only line ends, indentation or the byte order mark change."""
    return _git_digest(content.removeprefix(BOM).translate(None, b" \t\r\n"))


@functools.cache
def shipped_digests() -> frozenset[str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return frozenset(digest for line in lines if not line.startswith("#") for digest in line.split())
