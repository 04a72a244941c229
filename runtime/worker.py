"""Defines the worker, which is the object that every backend returns to run a graph."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from runtime.errors import InputError
from runtime.graph import Array, Graph, TensorSpec
from runtime.limits import check_size


class Worker(ABC):
    """Runs a graph, on one thread at a time. Random operators go on drawing from the seed with each run."""

    adapter: str | None = None
    """On `gpu`, this names the device that runs the graph."""
    cpu_nodes: int | None = None
    """On `gpu`, this counts the nodes that the device left to the CPU."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @abstractmethod
    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Returns the outputs by name, as arrays that the caller owns. Inputs that are not needed are ignored."""

    def checked_feed(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Returns the graph's inputs as C-contiguous arrays of their declared types."""
        if missing := [name for name in self.graph.inputs if name not in feed]:
            raise InputError(f"no value was given for the input {', '.join(missing)}")
        return {name: _checked(spec, feed[name]) for name, spec in self.graph.inputs.items()}


def _checked(spec: TensorSpec, value: ArrayLike) -> Array:
    try:
        array = np.asarray(value, dtype=spec.dtype, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the input {spec.name} is not an array of {spec.dtype}: {error}") from error
    check_size(array)
    if spec.shape is not None and not _fits(array.shape, spec.shape):
        declared = ", ".join("any" if size is None else str(size) for size in spec.shape)
        raise InputError(f"the input {spec.name} has shape {list(array.shape)}, but the model takes [{declared}]")
    return array


def _fits(shape: tuple[int, ...], declared: tuple[int | None, ...]) -> bool:
    """As in Barracuda, the first axis is the batch, whatever size the file gives it."""
    return len(shape) == len(declared) and all(
        wanted in (None, size) for size, wanted in zip(shape[1:], declared[1:], strict=True)
    )
