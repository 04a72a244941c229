"""Decodes the bytes of a Barracuda .nn file, format 16."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from runtime.errors import DamagedModelError, UnsupportedModelError
from runtime.graph import Array
from runtime.limits import check_live_bytes, check_node_count, check_shape
from runtime.model import Memory

FORMAT = 16
Item = TypeVar("Item")


@dataclass(frozen=True)
class Record:
    """Tells where one of a layer's tensors lies in the weights, counted in values."""

    name: str
    shape: tuple[int, ...]
    offset: int
    length: int


@dataclass(frozen=True)
class Layer:
    name: str
    type: int
    activation: int
    pad: tuple[int, ...]
    stride: tuple[int, ...]
    pool: tuple[int, ...]
    axis: int
    alpha: float
    beta: float
    inputs: tuple[str, ...]
    records: tuple[Record, ...]


@dataclass(frozen=True)
class NnFile:
    inputs: tuple[tuple[str, tuple[int, ...]], ...]
    outputs: tuple[str, ...]
    memories: tuple[Memory, ...]
    layers: tuple[Layer, ...]
    weights: Array

    def values(self, record: Record) -> Array:
        return self.weights[record.offset : record.offset + record.length].reshape(record.shape)


def decode(data: bytes) -> NnFile:
    reader = _Reader(data)
    (version,) = reader.numbers("q")
    if version != FORMAT:
        raise UnsupportedModelError(
            f"the file has Barracuda format {version}; only format {FORMAT}, which ML-Agents wrote, is supported",
            "Use the .onnx file that this one was made from, or the .nn file that the trainer wrote.",
        )
    inputs = reader.list_of(lambda: (reader.text(), reader.shape()))
    outputs = reader.list_of(reader.text)
    memories = reader.list_of(reader.memory)
    layers = reader.list_of(reader.layer)
    records = [record for layer in layers for record in layer.records]
    for record in records:
        if record.length != np.prod(record.shape) or record.offset < 0:
            raise DamagedModelError(f"the tensor {record.name!r} has a length or place that its shape rules out")
    count = sum(record.length for record in records)
    check_live_bytes(4 * count)
    if any(record.offset + record.length > count for record in records):
        raise DamagedModelError("a tensor lies outside the weights")
    return NnFile(inputs, outputs, memories, layers, np.frombuffer(reader.take(4 * count), "<f4"))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._data) - self._position:
            raise DamagedModelError(f"the .nn file is cut off or damaged at byte {self._position:,}")
        self._position += size
        return self._data[self._position - size : self._position]

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def count(self) -> int:
        """Each counted item takes at least a byte."""
        count: int = self.numbers("I")[0]
        if count > len(self._data) - self._position:
            raise DamagedModelError(f"the .nn file is cut off or damaged at byte {self._position:,}")
        return count

    def list_of(self, item: Callable[[], Item]) -> tuple[Item, ...]:
        count = self.count()
        check_node_count(count)
        return tuple(item() for _ in range(count))

    def ints(self) -> tuple[int, ...]:
        return self.list_of(lambda: self.numbers("i")[0])

    def text(self) -> str:
        """The file gives the length in UTF-16 units, and then the text in UTF-8."""
        units = self.count()
        ahead = self._data[self._position : self._position + 3 * units].decode(errors="replace")
        text = ahead.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="replace")
        if not text or self.take(len(text.encode())) != text.encode():
            raise DamagedModelError(f"the .nn file has a name that is empty or not text at byte {self._position:,}")
        return text

    def shape(self) -> tuple[int, ...]:
        """Barracuda has no empty tensors: a size below 1 means 1."""
        sizes = tuple(max(size, 1) for size in self.ints())
        if len(sizes) != 4:
            raise DamagedModelError(f"the .nn file has a shape of {len(sizes)} numbers, not 4")
        check_shape(sizes)
        return sizes

    def memory(self) -> Memory:
        return Memory(shape=self.shape(), input=self.text(), output=self.text())

    def record(self) -> Record:
        name, shape = self.text(), self.shape()
        offset, _item_size, length = self.numbers("qii")
        return Record(name, shape, offset, length)

    def layer(self) -> Layer:
        name = self.text()
        kind, activation = self.numbers("ii")
        _, _, pad, stride, pool = (self.ints() for _ in range(5))
        axis, alpha, beta = self.numbers("iff")
        self.ints()
        inputs, records = self.list_of(self.text), self.list_of(self.record)
        return Layer(name, kind, activation, pad, stride, pool, axis, alpha, beta, inputs, records)
