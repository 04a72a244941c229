"""Loads ML-Agents models and runs them.

A public name is imported when it is first used, so that the names of backends and tensors can be read without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'runtime' has no attribute {name!r}")
        homes = ("errors", "backends", "graph", "model", "formats", "worker", "runner")
        modules = (import_module(f"runtime.{home}") for home in homes)
        return globals().setdefault(name, next(getattr(module, name) for module in modules if hasattr(module, name)))

    def __dir__():
        return [*globals(), *__all__]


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
