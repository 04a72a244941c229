"""Everything that judges a model on its own. Importing this, and an answer from the cache, import no NumPy."""

from migrator.models.backends import resolve_backends
from migrator.models.file import ModelFile
from migrator.models.verdict import examine, read_facts

__all__ = ["ModelFile", "examine", "read_facts", "resolve_backends"]
