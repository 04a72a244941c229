"""Defines a loaded model: its graph, and what the file says beyond the graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from runtime.graph import Graph

if TYPE_CHECKING:
    from onnx import ModelProto


@dataclass(frozen=True)
class Memory:
    """Holds a row of a .nn file's memory table. The caller feeds `output` of one step to `input` of the next."""

    input: str
    output: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class SourceLayer:
    """Holds a .nn layer or TensorFlow node as it is in the file. Its result is the tensor of the same name."""

    name: str
    op: str
    inputs: tuple[str, ...]
    attributes: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Holds a loaded model. Outputs that the file declares but nothing produces are only in `missing_outputs`."""

    name: str
    format: Literal["onnx", "nn", "tensorflow"]
    graph: Graph
    source_proto: "ModelProto | None" = None
    source_layers: tuple[SourceLayer, ...] = ()
    memories: tuple[Memory, ...] = ()
    missing_outputs: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.format}, {len(self.graph.nodes)} nodes>"
