"""Which backends a run uses."""

import functools
from collections.abc import Iterable

from migrator.findings import MigrateError

DEFAULT_BACKEND = "burst"
_EVERY_BACKEND = ("burst", "cpu", "onnxruntime", "gpu")


def resolve_backends(names: Iterable[str], agent_backends: Iterable[str] = ()) -> tuple[str, ...]:
    """The backends meant by `names`, where `agent` stands for those of the agents that use a model.

    Raises MigrateError if `gpu` is asked for by name and cannot run here.
    """
    meanings = {"all": _EVERY_BACKEND, "agent": tuple(agent_backends) or (DEFAULT_BACKEND,)}
    resolved: list[str] = []
    for name in tuple(names) or (DEFAULT_BACKEND,):
        if name not in (*meanings, *_EVERY_BACKEND):
            raise MigrateError(f"There is no backend {name!r}. Choose from {', '.join((*_EVERY_BACKEND, *meanings))}.")
        if name == "gpu":
            _require_gpu()
        resolved += meanings.get(name, (name,))
    return tuple(dict.fromkeys(resolved))


@functools.cache
def _require_gpu() -> None:
    import numpy as np

    import runtime
    from runtime.graph import Graph, Node, TensorSpec

    inputs = {"x": TensorSpec("x", (1, 1), np.dtype(np.float32))}
    graph = Graph((Node("y", "Relu", ("x",), ("y",), {}),), inputs, {}, ("y",), opset=13)
    try:
        runtime.create_worker(runtime.Model("probe", "onnx", graph), "gpu")
    except runtime.ModelError as fault:
        raise MigrateError(f"Cannot run as asked: {fault.reason}. {fault.help}") from fault
