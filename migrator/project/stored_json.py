"""Reads and encodes the JSON files that `migrate` keeps at a project's root: the baseline and the record."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from migrator.findings import MigrateError

MAX_BYTES = 64 << 20


class StoredJson(NamedTuple):
    value: dict[str, Any]
    content: bytes


def read_stored_json(file: Path, version: int, help: str) -> StoredJson | None:
    """Returns None if there is no such file. Raises `MigrateError`, ending in `help`, unless it has that version."""

    def unreadable(cause: str) -> MigrateError:
        return MigrateError(f"{file} cannot be read: {cause}. {help}")

    if not file.exists():
        return None
    if file.stat().st_size > MAX_BYTES:
        raise unreadable(f"it is larger than {MAX_BYTES >> 20} MB")
    content = file.read_bytes()
    try:
        value = json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise unreadable("it is not UTF-8 text") from None
    except json.JSONDecodeError as fault:
        cause = "it holds merge-conflict markers" if b"\n=======" in content else f"it is not JSON ({fault.msg})"
        raise unreadable(f"{cause} at line {fault.lineno}") from None
    except (RecursionError, ValueError):
        raise unreadable("it is nested too deeply, or holds a number that is too long") from None
    found = value.get("version") if isinstance(value, dict) else None
    if isinstance(found, int) and found > version:
        raise MigrateError(f"{file} was written by a later release of migrate. Install that release.")
    if found != version:
        raise unreadable('it lacks its "version"')
    return StoredJson(value, content)


def encode_like(earlier: bytes | None, text: str) -> bytes:
    """Encodes a file's new text with the line endings that it has now."""
    newline = "\r\n" if earlier and b"\r\n" in earlier else "\n"
    return text.replace("\n", newline).encode(errors="backslashreplace")
