"""Reads and encodes the JSON files that `migrate` keeps at a project's root: the baseline and the record."""

import json
from pathlib import Path
from typing import Any

from migrator.findings import MigrateError

MAX_BYTES = 64 << 20


def read_limited(file: Path, help: str) -> bytes | None:
    """Returns a file's content, or None if it is absent. Raises `MigrateError` with `help` if it is too large."""
    if not file.exists():
        return None
    if file.stat().st_size > MAX_BYTES:
        raise MigrateError(f"{file} cannot be read: it is larger than {MAX_BYTES >> 20} MB. {help}")
    return file.read_bytes()


def parse_stored_json(content: bytes, file: Path, version: int, help: str) -> dict[str, Any]:
    """Parses a JSON object of this or an earlier format. Raises `MigrateError` for any other content."""

    def unreadable(cause: str) -> MigrateError:
        return MigrateError(f"{file} cannot be read: {cause}. {help}")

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
    if not isinstance(found, int) or found < 1:
        raise unreadable('it lacks its "version"')
    return dict(value)


def encode_like(earlier: bytes | None, text: str) -> bytes:
    """Encodes a file's new text with the same line endings as its `earlier` content."""
    newline = "\r\n" if earlier and b"\r\n" in earlier else "\n"
    return text.replace("\n", newline).encode(errors="backslashreplace")
