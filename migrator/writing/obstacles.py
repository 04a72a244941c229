"""Checks, before anything is written, which of a plan's files cannot be written."""

import os
from collections.abc import Iterable
from pathlib import Path

from migrator.findings import Finding, Location, error
from migrator.results import FileWrite
from migrator.writing.disk import is_read_only, real_path


def write_obstacles(root: Path, writes: Iterable[FileWrite], outer_folders: Iterable[str]) -> dict[str, Finding]:
    """Returns an error for each write that would fail, by the write's path.

    `outer_folders` are the folders around the project that the user named, in which files may be written too.
    """
    allowed = [real_path(root, folder) for folder in (".", *outer_folders)]
    return {write.path: found for write in writes if (found := _obstacle(root, write, allowed))}


def _obstacle(root: Path, write: FileWrite, allowed: list[Path]) -> Finding | None:
    where, file = Location(write.moved_from or write.path), real_path(root, write.path)
    source = root / write.moved_from if write.moved_from else file
    if not any(map(file.is_relative_to, allowed)):
        message = f"The file is really {file}, outside the project, so it is not written."
        help = "Migrate it in the project that owns it, or replace the link with a copy."
        return error("outside-project", where, message, help)
    if is_read_only(source) and not source.is_symlink():
        help = "Check it out (in Perforce: p4 edit) or make it writable, then run again."
        return error("read-only", where, "The file has to change, but it is read-only.", help)
    for folder in map(_nearest_existing_folder, (source, file)):
        if not os.access(folder, os.W_OK | os.X_OK):
            message = f"The file has to change, but the folder {folder.name} cannot be written."
            return error("read-only", where, message, "Make that folder writable, then run again.")
    return None


def _nearest_existing_folder(file: Path) -> Path:
    return next(folder for folder in file.parents if os.path.lexists(folder))
