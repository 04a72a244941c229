"""Loads ML-Agents models and runs them."""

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
from runtime.model import Model
from runtime.runner import Actions, ActionSpec, ModelRunner
from runtime.worker import Worker

__all__ = [
    "BACKENDS",
    "ActionSpec",
    "Actions",
    "BackendUnavailableError",
    "InputError",
    "LfsPointerError",
    "LimitError",
    "Model",
    "ModelError",
    "ModelRunner",
    "RunError",
    "UnsupportedOperatorError",
    "Worker",
    "create_worker",
    "load",
    "load_bytes",
]
