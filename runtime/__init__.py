"""Loads ML-Agents models and runs them.

A public name is imported when it is first used, so that the names of backends and tensors can be read without NumPy.
"""

from typing import TYPE_CHECKING

from runtime.lazy_names import lazy_names

if TYPE_CHECKING:
    from runtime.backends import BACKENDS, create_worker
    from runtime.errors import (
        BackendUnavailableError,
        InputError,
        LfsPointerError,
        LimitError,
        ModelError,
        RunError,
        UnsupportedOperatorError,
    )
    from runtime.formats import load, load_bytes
    from runtime.graph import Graph, Node, TensorSpec
    from runtime.model import Memory, Model, SourceLayer
    from runtime.runner import Actions, ActionSpec, ModelRunner
    from runtime.worker import Worker
else:
    __getattr__, __dir__ = lazy_names(globals(), "errors", "backends", "graph", "model", "formats", "worker", "runner")

__all__ = [
    "BACKENDS",
    "ActionSpec",
    "Actions",
    "BackendUnavailableError",
    "Graph",
    "InputError",
    "LfsPointerError",
    "LimitError",
    "Memory",
    "Model",
    "ModelError",
    "ModelRunner",
    "Node",
    "RunError",
    "SourceLayer",
    "TensorSpec",
    "UnsupportedOperatorError",
    "Worker",
    "create_worker",
    "load",
    "load_bytes",
]
