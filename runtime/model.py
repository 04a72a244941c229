"""A loaded model: its graph, and what the file said that the graph does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from runtime.graph import Graph

if TYPE_CHECKING:
    from onnx import ModelProto


@dataclass(frozen=True)
class Memory:
    """A row of a .nn file's memory table: the caller feeds `output` of one step to `input` of the next."""

    input: str
    output: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class SourceLayer:
    """A .nn layer or TensorFlow node as the file has it. Its result is the graph's tensor of the same name."""

    name: str
    op: str
    inputs: tuple[str, ...]
    attributes: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`missing_outputs` are declared by the file but produced by nothing; `graph.outputs` leaves them out."""

    name: str
    format: Literal["onnx", "nn", "tensorflow"]
    graph: Graph
    source_proto: "ModelProto | None" = None
    source_layers: tuple[SourceLayer, ...] = ()
    memories: tuple[Memory, ...] = ()
    missing_outputs: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.format}, {len(self.graph.nodes)} nodes>"
