"""Reads the header of a binary-serialized asset, which lists the GUIDs of all the files that the asset refers to."""

import re

HEADER_BYTES = 48

_LARGE_FILES_FORMAT = 22
"""The format of Unity 2020.1, from which on sizes have 64 bits and the first eight bytes are unused."""
_FIRST_WITH_LIST_IN_FRONT = 9
"""The first format with the list in its header. Earlier ones are from Unity 3.4 and before, long before ML-Agents."""
# An entry of the list is an empty string, the GUID, and the kind of file as a little-endian number.
_LISTED_GUID = re.compile(rb"\0(?=(.{16})[\x02\x03]\0\0\0)", re.DOTALL)


def is_binary(content: bytes) -> bool:
    return content.startswith(b"\0") or (content[8:11] == b"\0\0\0" and _format_version(content) >= _LARGE_FILES_FORMAT)


def objects_start(content: bytes) -> int | None:
    """Returns where the header and the list end, or None if the file's first bytes do not make sense."""
    version = _format_version(content)
    field = content[32:40] if version >= _LARGE_FILES_FORMAT else content[12:16]
    start = int.from_bytes(field, "big")
    return start if _FIRST_WITH_LIST_IN_FRONT <= version < 100 and start >= HEADER_BYTES else None


def listed_guids(content: bytes) -> list[str] | None:
    """Returns the GUIDs in the header, or None if it cannot be read. Some may be other bytes that look like a GUID."""
    if 0 < _format_version(content) < _FIRST_WITH_LIST_IN_FRONT:
        return []
    end = objects_start(content)
    is_big_endian = content[16:17] != b"\0"
    if end is None or end > len(content) or is_big_endian:
        return None
    # Unity writes the low half of each byte first when it spells a GUID.
    return sorted({guid[::-1].hex()[::-1] for guid in _LISTED_GUID.findall(content, 0, end)})


def _format_version(content: bytes) -> int:
    return int.from_bytes(content[8:12], "big")
