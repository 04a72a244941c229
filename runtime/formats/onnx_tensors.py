"""Reads the values of an ONNX file's tensors, whether they are stored in it or beside it."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from runtime.errors import DamagedModelError, UnreadableFileError, UnsupportedModelError
from runtime.graph import Array
from runtime.limits import check_file_size, check_shape
from runtime.operators.call import DTYPES

_EXTERNAL_HELP = "Keep the data file in the model's folder, or export the model as a single file."


def dtype_of(code: int) -> np.dtype[Any]:
    if code not in DTYPES:
        raise UnsupportedModelError(f"tensors of ONNX type {code} are not supported")
    return DTYPES[code]


def widened(code: int) -> int:
    """Half precision is computed in single, as Unity's engines do; backends would round it differently."""
    return onnx.TensorProto.FLOAT if code == onnx.TensorProto.FLOAT16 else code


class TensorReader:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._external_bytes = 0

    def read(self, tensor: onnx.TensorProto) -> Array:
        return self._stored(tensor).astype(dtype_of(widened(tensor.data_type)), copy=False)

    def _stored(self, tensor: onnx.TensorProto) -> Array:
        dtype = dtype_of(tensor.data_type)
        check_shape(tensor.dims)
        if any(size < 0 for size in tensor.dims):
            raise DamagedModelError(f"the tensor {tensor.name!r} has a negative size")
        try:
            if tensor.data_location == onnx.TensorProto.EXTERNAL:
                data = self._external(tensor, math.prod(tensor.dims) * dtype.itemsize)
                return np.frombuffer(data, dtype).reshape(tuple(tensor.dims))
            return numpy_helper.to_array(tensor)
        except (ValueError, TypeError, OverflowError) as error:
            raise DamagedModelError(f"the tensor {tensor.name!r} is damaged: {error}") from error

    def _external(self, tensor: onnx.TensorProto, size: int) -> bytes:
        fields = {entry.key: entry.value for entry in tensor.external_data}
        location = fields.get("location", "")
        self._external_bytes += size
        check_file_size(self._external_bytes)
        try:
            with self._inside_folder(location).open("rb") as file:
                file.seek(int(fields.get("offset", 0)))
                return file.read(size)
        except (OSError, RuntimeError) as error:  # before Python 3.13, a loop of links is a RuntimeError
            raise UnreadableFileError(f"its data file {location!r} cannot be read", _EXTERNAL_HELP) from error

    def _inside_folder(self, location: str) -> Path:
        if self._folder is None:
            raise UnreadableFileError(f"its data file {location!r} has no folder to be found in", _EXTERNAL_HELP)
        folder = self._folder.resolve()
        # An anchored path is refused unresolved: on Windows, resolving it can reach the network.
        if Path(location).anchor or not (file := (folder / location).resolve()).is_relative_to(folder):
            raise UnreadableFileError(f"its data file {location!r} is outside the model's folder", _EXTERNAL_HELP)
        if not file.is_file():
            raise UnreadableFileError(f"its data file {location!r} is missing", _EXTERNAL_HELP)
        return file
