"""Decodes the protobuf messages of a `.demo` file: a header, the behavior and the steps, each after its length."""

from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

MAX_MESSAGE_BYTES = 64 << 20
_RESERVED_HEADER_BYTES = 33
"""The space that Unity reserves for the header, which it writes again when a recording ends."""

# Each field has its number and its type. A star marks a list.
_MESSAGES = {
    "Header": {
        "version": (1, "int32"),
        "name": (2, "bytes"),
        "steps": (3, "int32"),
        "episodes": (4, "int32"),
        "mean_reward": (5, "float"),
    },
    "Behavior": {
        "old_vector_size": (1, "int32"),
        "old_stacked_vectors": (2, "int32"),
        "old_action_sizes": (3, "*int32"),
        "old_cameras": (4, "*Camera"),
        "old_space_type": (6, "int32"),
        "name": (7, "bytes"),
        "actions": (9, "Actions"),
    },
    "Camera": {"width": (1, "int32"), "height": (2, "int32"), "is_grayscale": (3, "bool")},
    "Actions": {"continuous": (1, "int32"), "branches": (3, "*int32")},
    "Step": {"agent": (1, "Agent")},
    "Agent": {"observations": (13, "*Observation")},
    "OldStep": {"vector": (1, "*float"), "camera_images": (2, "*bytes"), "observations": (13, "*Observation")},
    "Observation": {
        "shape": (1, "*int32"),
        "png": (3, "bytes"),
        "floats": (4, "Floats"),
        "channel_mapping": (5, "*int32"),
        "dimension_properties": (6, "*int32"),
    },
    "Floats": {"values": (1, "*float")},
    "Unknown": {},
}


class DamagedError(Exception):
    """Raised for a damaged recording. The text follows the words "The file cannot be read as a demonstration:"."""


def messages_in(file: BinaryIO) -> Iterator[bytes]:
    """Yields the bytes of each message, starting with the header."""
    header = _next_message(file)
    if not header or file.tell() > _RESERVED_HEADER_BYTES:
        raise DamagedError("it does not start with a recording's header")
    yield header
    file.seek(_RESERVED_HEADER_BYTES)
    while (message := _next_message(file)) is not None:
        yield message


def decode(kind: str, message: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return _message_classes()[kind].FromString(message)
    except DecodeError:
        raise DamagedError(f"{'a step' if 'Step' in kind else 'its start'} is damaged") from None


def is_old_step(message: bytes) -> bool:
    """Tells whether a step is from before ML-Agents 0.12. Later steps have only two fields, agent and action."""
    from google.protobuf.unknown_fields import UnknownFieldSet

    fields = UnknownFieldSet(decode("Unknown", message))
    return any(fields[index].field_number > 2 for index in range(len(fields)))


def _next_message(file: BinaryIO) -> bytes | None:
    """Reads a length, written as a protobuf varint, and returns that many bytes. Returns None at the file's end."""
    length = 0
    for shift in range(0, 35, 7):
        byte = file.read(1)
        if not byte and not shift:
            return None
        if not byte:
            raise DamagedError("it is cut off")
        length |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            break
    if length > MAX_MESSAGE_BYTES:
        raise DamagedError(f"a part of it claims more than the limit of {MAX_MESSAGE_BYTES >> 20} MB for one step")
    message = file.read(length)
    if len(message) < length:
        raise DamagedError("it is cut off")
    return message


@cache
def _message_classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, message_factory

    field_type = descriptor_pb2.FieldDescriptorProto

    def described(name: str, number: int, kind: str) -> descriptor_pb2.FieldDescriptorProto:
        label = field_type.LABEL_REPEATED if kind.startswith("*") else field_type.LABEL_OPTIONAL
        if (kind := kind.lstrip("*")) in _MESSAGES:
            return field_type(name=name, number=number, label=label, type=field_type.TYPE_MESSAGE, type_name=f".{kind}")
        return field_type(name=name, number=number, label=label, type=getattr(field_type, f"TYPE_{kind.upper()}"))

    file = descriptor_pb2.FileDescriptorProto(name="demonstration.proto")
    for message, fields in _MESSAGES.items():
        file.message_type.add(name=message, field=[described(name, *field) for name, field in fields.items()])
    return message_factory.GetMessages([file])
