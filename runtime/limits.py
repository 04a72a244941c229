"""Limits how large a model may be. Real policies have a few megabytes and a few hundred nodes."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from runtime.errors import LimitError

if TYPE_CHECKING:
    import numpy as np

    from runtime.graph import Array

MAX_FILE_BYTES = 512 * 2**20
MAX_NODES = 20_000
MAX_TENSOR_ELEMENTS = 2**27
MAX_LIVE_BYTES = 2 * 2**30


def check_shape(shape: Iterable[int]) -> None:
    """Call this before allocating a tensor whose shape comes from a model."""
    sizes = list(map(int, shape))
    if abs(math.prod(filter(None, sizes))) > MAX_TENSOR_ELEMENTS:
        raise LimitError(f"a tensor of shape {sizes} is over the limit of {MAX_TENSOR_ELEMENTS:,} values")


def check_size(tensor: "Array | np.broadcast") -> None:
    """Checks a tensor that knows its size, which is quicker. An empty one can still have a shape that is too large."""
    if not 0 < tensor.size <= MAX_TENSOR_ELEMENTS:
        check_shape(tensor.shape)


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise LimitError(f"the graph is over the limit of {MAX_NODES:,} nodes")


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"the model is over the limit of {MAX_FILE_BYTES // 2**20} MiB")


def check_live_bytes(size: int) -> None:
    if size > MAX_LIVE_BYTES:
        raise LimitError(f"the model's tensors together are over the limit of {MAX_LIVE_BYTES // 2**30} GiB")
