"""Checks a model on its own. Neither importing this package nor an answer from the cache imports NumPy."""

from migrator.models.backends import resolve_backends
from migrator.models.verdict import ModelFile, examine, read_facts

__all__ = ["ModelFile", "examine", "read_facts", "resolve_backends"]
