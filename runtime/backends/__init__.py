"""Each backend is a module with `create(graph, seed, threads)`, imported when it is first asked for."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from runtime.errors import BackendUnavailableError, InputError

if TYPE_CHECKING:
    from runtime.model import Model
    from runtime.worker import Worker

BACKENDS = ("burst", "cpu", "onnxruntime", "gpu")


def create_worker(
    model: "Model",
    backend: str = "burst",
    outputs: Iterable[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> "Worker":
    """Returns a worker that computes the model's declared outputs, or the tensors named in `outputs`."""
    from runtime.backends.guard import guarded
    from runtime.operators import require_supported

    if backend not in BACKENDS:
        raise BackendUnavailableError(f"there is no backend {backend!r}", f"Choose one of {', '.join(BACKENDS)}.")
    graph = model.graph
    wanted = graph.outputs if outputs is None else tuple(dict.fromkeys(outputs))
    known = {*graph.inputs, *graph.constants, *(name for node in graph.nodes for name in node.outputs if name)}
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"nothing in {model.name} produces {', '.join(unknown)}")
    if not wanted:
        raise InputError(f"there is no output of {model.name} to compute")
    graph = graph.pruned_to(wanted)
    require_supported(graph)
    # NumPy takes no negative seed.
    worker: Worker = import_module(f"runtime.backends.{backend}").create(graph, seed % 2**63, threads)
    return guarded(worker, graph)
