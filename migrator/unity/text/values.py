"""The types of serialized values. Every scalar stays text, so `02000000` or an all-digit GUID is never altered."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

_NUMBER = re.compile(r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,20}")

Keys = tuple[str | int, ...]


class Block(dict[str, Any]):
    """A mapping written one key to a line. A parsed one knows where its keys start; a copy knows its original."""

    starts: Sequence[int] = ()
    original: "Block | None" = None

    def insert_after(self, previous: str | None, key: str, value: object) -> None:
        """Adds a key after `previous`, or at the start if that is None."""
        entries = list(self.items())
        entries.insert(0 if previous is None else list(self).index(previous) + 1, (key, value))
        self.clear()
        self.update(entries)

    def rename(self, old: str, new: str) -> None:
        self.insert_after(old, new, self[old])
        del self[old]


class Flow(dict[str, Any]):
    """A mapping written in braces, such as a reference or a vector."""


class Items(list[Any]):
    """A sequence. A parsed one, if written one item to a line, knows where its items start."""

    starts: Sequence[int] = ()


IMPORTED_ASSET = 3
"""The `type` of a reference to a file that Unity imports, such as a model."""


class Reference(NamedTuple):
    """A reference to an object in the same file or, if it has a GUID, in another."""

    file_id: int = 0
    guid: str = ""
    type: int = 0

    def __bool__(self) -> bool:
        return self.file_id != 0

    def as_value(self) -> Flow:
        if not self.guid:
            return Flow(fileID=str(self.file_id))
        return Flow(fileID=str(self.file_id), guid=self.guid, type=str(self.type))


class BadValueError(ValueError):
    """Raised if a field does not hold the kind of value that Unity writes there."""


def editable_copy(value: Any) -> Any:
    if not isinstance(value, dict):
        return Items(map(editable_copy, value)) if isinstance(value, list) else value
    copied = Flow(value) if type(value) is Flow else Block(value)
    for key, item in value.items():
        if type(item) is not str:
            copied[key] = editable_copy(item)
    if type(value) is Block and type(copied) is Block:
        copied.original = value if value.starts else value.original
    return copied


def as_int(value: object) -> int:
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        return int(value)
    raise BadValueError(f"{_quoted(value)} stands where a whole number belongs")


def is_number(value: object) -> bool:
    """Tells whether the value is a finite number, written so that both Python and C# can read it."""
    return isinstance(value, str) and _NUMBER.fullmatch(value) is not None


def as_reference(value: object) -> Reference:
    """Returns the value as a reference, or raises `BadValueError`. A missing value is a null reference."""
    if value is None or value == "":
        return Reference()
    if not isinstance(value, dict) or not isinstance(guid := value.get("guid", ""), str):
        raise BadValueError(f"{_quoted(value)} stands where a reference belongs")
    return Reference(as_int(value.get("fileID")), guid.lower(), as_int(value.get("type", "0")))


def as_block(value: object) -> Block:
    """Returns the value as a block, or raises `BadValueError`. A missing value is an empty block."""
    if value is None or value == "":
        return Block()
    if not isinstance(value, Block):
        raise BadValueError(f"{_quoted(value)} stands where a block of fields belongs")
    return value


def as_list(value: object) -> list[Any]:
    """Returns the value as a list, or raises `BadValueError`. A missing value is an empty list."""
    if value is None or value == "":
        return []
    if not isinstance(value, list):
        raise BadValueError(f"{_quoted(value)} stands where a list belongs")
    return value


def references_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Reference]]:
    """Yields each reference within a value, with the keys and list positions that lead to it."""
    if isinstance(value, Flow) and "fileID" in value:
        yield keys, as_reference(value)
    elif not isinstance(value, str):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in entries:
            yield from references_in(item, (*keys, key))


def as_ints(value: object) -> list[int]:
    """Reads an `int[]`: hex digits with four little-endian bytes to a number, or a list once overrides apply."""
    if value is None or isinstance(value, list):
        return [as_int(item or "0") for item in value or ()]
    if not isinstance(value, str) or not re.fullmatch(r"(?:[0-9a-fA-F]{8})*", value):
        raise BadValueError(f"{_quoted(value)} stands where an array of 8 hex digits per number belongs")
    return [number for (number,) in struct.iter_unpack("<i", bytes.fromhex(value))]


def ints_text(numbers: Iterable[int]) -> str:
    """Returns an `int[]` as the hex digits that Unity writes for it."""
    try:
        return b"".join(struct.pack("<i", number) for number in numbers).hex()
    except struct.error:
        raise BadValueError("an array holds a number too large for 32 bits") from None


def shown(value: Any) -> str:
    """Returns a serialized value as one line, for a message."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(shown, value))}]" if isinstance(value, list) else str(value)


def shown_briefly(value: Any) -> str:
    """Works like `shown`, but cuts a long value short and names an empty one."""
    text = " ".join(shown(value).split()) or "empty"
    return text if len(text) <= 100 else f"{text[:97]}..."


def shown_fields(fields: Block, keys: Iterable[str]) -> str:
    """Returns those of the fields that have a value as one line, for a message."""
    return "; ".join(f"{key}: {shown(fields[key])}" for key in keys if fields.get(key))


def _quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
