"""Holds what an operator is given besides its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from runtime.graph import Array, Node
from runtime.limits import check_size

Operator = Callable[..., Any]
"""Takes a Call and the node's inputs; gives an array, or a tuple of them."""

DTYPES: dict[int, np.dtype[Any]] = {
    1: np.dtype(np.float32),
    2: np.dtype(np.uint8),
    3: np.dtype(np.int8),
    4: np.dtype(np.uint16),
    5: np.dtype(np.int16),
    6: np.dtype(np.int32),
    7: np.dtype(np.int64),
    9: np.dtype(np.bool_),
    10: np.dtype(np.float16),
    11: np.dtype(np.float64),
    12: np.dtype(np.uint32),
    13: np.dtype(np.uint64),
}
"""By ONNX's number for the type."""
DTYPE_CODES = {dtype: code for code, dtype in DTYPES.items()}


@dataclass
class Call:
    node: Node
    opset: int
    random: np.random.Generator | None

    def __getitem__(self, attribute: str) -> Any:
        if attribute not in self.node.attributes:
            raise ValueError(f"it has no attribute {attribute!r}")
        return self.node.attributes[attribute]

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.node.attributes.get(attribute, default)

    def ints(self, attribute: str, operand: Array | None) -> list[int]:
        """Reads a list that is an attribute in early opsets and an input in later ones. It may be empty."""
        return integers(self.get(attribute, []) if operand is None else operand)


def integers(values: Any) -> list[int]:
    return list(map(int, np.asarray(values).ravel().tolist()))


def check_broadcast(*operands: Array) -> None:
    check_size(np.broadcast(*operands))
