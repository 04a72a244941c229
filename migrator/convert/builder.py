"""Builds the new graph, in which every tensor is [batch, size] or [batch, channels, height, width].

Each value of one agent's row of each tensor has a number, its cell. An array of cells describes any rearrangement
of those values, so reshaping, slicing and transposing cost no node until arithmetic needs the result.
"""

import bisect
import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from migrator.convert.inputs import ConversionError
from runtime.graph import Array, Node
from runtime.limits import check_shape

_MOST_PIECES = 256


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    """The shape without the batch."""
    first_cell: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def cells(self) -> Array:
        return np.arange(self.first_cell, self.first_cell + self.size).reshape(self.shape)


Operand = Tensor | Array


class Builder:
    """The new graph. Asking twice for a node gives one tensor, so two passes over a policy share what they can."""

    def __init__(self) -> None:
        self.inputs: list[Tensor] = []
        self.nodes: list[Node] = []
        self.constants: dict[str, Array] = {}
        self._tensors: list[Tensor] = []
        self._known_nodes: dict[str, Tensor] = {}
        self._known_constants: dict[object, str] = {}
        self._unbiased: dict[Tensor, tuple[Tensor, Array]] = {}

    def input(self, name: str, shape: tuple[int, ...]) -> Tensor:
        self.inputs.append(self._tensor(name, shape))
        return self.inputs[-1]

    def node(
        self, op: str, operands: list[Operand], shape: tuple[int, ...], key: str = "", **attributes: Any
    ) -> Tensor:
        """Adds a node and returns its result. `key` keeps apart random nodes that are otherwise alike."""
        inputs = tuple(item.name if isinstance(item, Tensor) else self._constant(item) for item in operands)
        signature = repr((op, inputs, attributes, key))
        if signature not in self._known_nodes:
            name = f"{op}_{len(self.nodes)}"
            self.nodes.append(Node(name, op, inputs, (name,), attributes))
            self._known_nodes[signature] = self._tensor(name, shape)
        return self._known_nodes[signature]

    def owner_of(self, cell: int) -> Tensor:
        return self._tensors[bisect.bisect_right(self._tensors, cell, key=lambda tensor: tensor.first_cell) - 1]

    def image_of(self, cells: Array) -> Tensor | None:
        """Finds the image that consists of exactly these cells, in this order."""
        owner = self.owner_of(cells.flat[0])
        return owner if len(owner.shape) == 3 and np.array_equal(owner.cells.ravel(), cells.ravel()) else None

    def pieces(self, cells: Array) -> list[Array]:
        """Cuts the cells wherever they stop being neighbours within one tensor."""
        flat = cells.ravel()
        owners = np.searchsorted([tensor.first_cell for tensor in self._tensors], flat, side="right")
        cuts = np.flatnonzero((np.diff(flat) != 1) | (np.diff(owners) != 0)) + 1
        if len(cuts) >= _MOST_PIECES:
            raise ConversionError("it rearranges values in a way that Unity's engines do not all follow")
        return np.split(flat, cuts)

    def row(self, cells: Array) -> Tensor:
        """Returns a [batch, size] tensor of these cells."""
        return self.joined([self._slice(piece) for piece in self.pieces(cells)])

    def joined(self, parts: list[Tensor]) -> Tensor:
        return self.node("Concat", [*parts], (sum(p.size for p in parts),), axis=1) if len(parts) > 1 else parts[0]

    def dense(self, cells: Array, weights: Array) -> Tensor:
        """Multiplies a row of cells by [inputs, outputs] weights.

        Each source tensor gets a Gemm of its own, since Barracuda up to 1.0 takes a Concat before a Gemm for a
        flattened image and reorders the weights. A flattened image's order goes into the weights here.
        """
        order = np.argsort(cells.ravel(), kind="stable")
        ordered, weights = cells.ravel()[order], weights[order].astype(np.float32)
        total, start = None, 0
        for piece in self.pieces(ordered):
            source, rows = self._slice(piece), weights[start : start + piece.size]
            part = self._gemm(source, rows, np.zeros(weights.shape[1], np.float32))
            self._unbiased[part] = (source, rows)
            total = part if total is None else self.node("Add", [total, part], part.shape)
            start += piece.size
        assert total is not None
        return total

    def plus(self, tensor: Tensor, constant: Array) -> Tensor:
        """Adds a constant to a tensor, as the bias of its Gemm if that has none yet."""
        if tensor in self._unbiased:
            return self._gemm(*self._unbiased[tensor], np.broadcast_to(constant.ravel(), tensor.shape))
        return self.node("Add", [tensor, constant], tensor.shape)

    def batched(self, constant: Array) -> Tensor:
        """Repeats a constant for each agent. The engines have no operator for that in common."""
        first = self.inputs[0].cells.ravel()[:1]
        return self.plus(self.dense(first, np.zeros((1, constant.size))), constant.astype(np.float32))

    def _gemm(self, source: Tensor, weights: Array, bias: Array) -> Tensor:
        return self.node("Gemm", [source, weights.T, bias], (weights.shape[1],), alpha=1.0, beta=1.0, transB=1)

    def _slice(self, piece: Array) -> Tensor:
        owner = flat = self.owner_of(piece[0])
        if len(owner.shape) > 1:  # Flatten means different orders to different versions of Barracuda
            flat = self.node("Reshape", [owner, np.array([-1, owner.size], np.int64)], (owner.size,))
        if piece.size == owner.size:
            return flat
        start = int(piece[0]) - owner.first_cell
        return self.node("Slice", [flat], (piece.size,), axes=[1], starts=[start], ends=[start + piece.size])

    def _tensor(self, name: str, shape: tuple[int, ...]) -> Tensor:
        if 0 in shape:
            raise ConversionError(f"it computes with an empty tensor ({name})")
        check_shape(shape)
        first_cell = self._tensors[-1].first_cell + self._tensors[-1].size if self._tensors else 0
        self._tensors.append(Tensor(name, shape, first_cell))
        return self._tensors[-1]

    def _constant(self, value: Array) -> str:
        value = np.ascontiguousarray(value)
        signature = (value.dtype.str, value.shape, hashlib.sha256(value.data).digest())
        name = self._known_constants.setdefault(signature, f"constant_{len(self._known_constants)}")
        self.constants[name] = value
        return name
