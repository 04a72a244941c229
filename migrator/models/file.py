"""A model to be judged, on disk or in memory."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from migrator.findings import Location

UNPLACED = Location("")
"""Where the checks put their findings. The file's path is filled in last, so that none reaches the cache."""

_LARGEST_HASHED = 2**29


@dataclass(frozen=True)
class ModelFile:
    path: str
    """As reported."""
    source: Path | bytes
    """The file, or the content of one that this run would write."""
    scope: str = ""
    """The brain meant, in a TensorFlow graph that holds several; the first if empty."""

    def digest(self) -> str | None:
        """None for what is not worth hashing, because loading will refuse it at once."""
        if isinstance(self.source, bytes):
            return hashlib.sha256(self.source).hexdigest()
        try:
            if not self.source.is_file() or self.source.stat().st_size > _LARGEST_HASHED:
                return None
            with self.source.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return None
