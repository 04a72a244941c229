"""Everything that judges a model on its own. Importing this, and an answer from the cache, import no NumPy."""

from migrator.checks.models.backends import resolve_backends
from migrator.checks.models.examination import examine, read_facts
from migrator.checks.models.model_file import ModelFile

__all__ = ["ModelFile", "examine", "read_facts", "resolve_backends"]
