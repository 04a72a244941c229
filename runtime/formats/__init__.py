"""Reads a model file of any format, told by its content, into one ONNX graph."""

import os
from pathlib import Path

from runtime.errors import EmptyFileError, LfsPointerError, ModelError, UnknownFormatError, UnreadableFileError
from runtime.limits import check_file_size
from runtime.model import Model


def load(path: str | os.PathLike[str]) -> Model:
    """Reads an ONNX file, a Barracuda .nn file or a frozen TensorFlow graph. Raises ModelError."""
    file = Path(path)
    try:
        return _parse(_contents(file), file.name, file.parent)
    except ModelError as error:
        error.file = str(file)
        raise


def load_bytes(data: bytes, name: str = "model") -> Model:
    """Reads a model that is already in memory. `name` is used in messages."""
    try:
        return _parse(data, name, None)
    except ModelError as error:
        error.file = name
        raise


def _contents(file: Path) -> bytes:
    try:
        check_file_size(file.stat().st_size)
        if not file.is_file():
            raise UnreadableFileError("this is not a file")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"the file cannot be read: {error.strerror}") from error


def _parse(data: bytes, name: str, folder: Path | None) -> Model:
    check_file_size(len(data))
    if not data:
        raise EmptyFileError("the file is empty")
    if b"version https://git-lfs" in data[:32]:
        raise LfsPointerError("the file is a Git LFS pointer, not the model itself")
    if data.startswith(b"\x08"):
        from runtime.formats import onnx_file

        return onnx_file.read(data, name, folder)
    if data.startswith(b"\x0a"):
        from runtime.formats import tensorflow_graph

        return tensorflow_graph.read(data, name)
    if data[0] and not any(data[1:8]):  # a small format number, in eight bytes
        from runtime.formats import nn_graph

        return nn_graph.read(data, name)
    raise UnknownFormatError("the file is not a model in any known format")
