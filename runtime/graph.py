"""Defines the graph that every backend runs, which consists of ONNX operators on named tensors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class TensorSpec:
    """Describes an input or output. A dynamic size is None, and so is a shape that is not declared."""

    name: str
    shape: tuple[int | None, ...] | None
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class Node:
    """Applies one operator. An omitted optional input is "". Attributes are numbers, strings, lists or arrays."""

    name: str
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any]


@dataclass(frozen=True)
class Graph:
    """Holds nodes in execution order, with ONNX's meaning at `opset`. Constant nodes count as `constants`."""

    nodes: tuple[Node, ...]
    inputs: Mapping[str, TensorSpec]
    constants: Mapping[str, Array]
    outputs: tuple[str, ...]
    opset: int

    def pruned_to(self, outputs: Iterable[str]) -> "Graph":
        """Returns the part of the graph that the given tensors depend on."""
        outputs = tuple(outputs)
        needed, kept = set(outputs), []
        for node in reversed(self.nodes):
            if needed.intersection(node.outputs):
                kept.append(node)
                needed.update(name for name in node.inputs if name)
        return replace(
            self,
            nodes=tuple(reversed(kept)),
            inputs={name: spec for name, spec in self.inputs.items() if name in needed},
            constants={name: value for name, value in self.constants.items() if name in needed},
            outputs=outputs,
        )
