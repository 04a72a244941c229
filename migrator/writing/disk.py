"""File helpers for writing and undoing, and the lock that keeps two runs from writing at once."""

import contextlib
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock

from migrator.cache import digest
from migrator.findings import MigrateError

LOCK_WAIT_SECONDS = 120


@contextlib.contextmanager
def write_lock() -> Iterator[None]:
    """Holds a lock that keeps the user's other runs from writing. The system frees it if the process is killed.

    One lock serves all projects, because a lock file cannot safely be deleted afterwards, and writing is brief.
    """
    user = 0 if sys.platform == "win32" else os.getuid()  # Users may share the temporary folder.
    folder = Path(tempfile.gettempdir())
    lock = filelock.FileLock(folder / f"mlagents-migrate-{user}-write.lock")
    try:
        lock.acquire(timeout=LOCK_WAIT_SECONDS)
    except filelock.Timeout as fault:
        raise MigrateError("Another run of migrate is still writing. Let it end, then run again.") from fault
    except OSError as fault:
        raise MigrateError(
            f"Cannot create a lock file in {folder}: {fault.strerror}. No file was changed. "
            "Make room there, or set TMPDIR to a writable folder."
        ) from fault
    try:
        yield
    finally:
        lock.release()


def write_new_file(file: Path, content: bytes, like: Path | None = None) -> None:
    """Creates a file and flushes it to disk. It gets the owner and permissions of `like`, if that exists."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    if like and like.exists():
        _copy_owner_and_mode(like.stat(), file)


def content_of(file: Path) -> bytes | None:
    """Returns a file's content, or None if there is no such file."""
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def digest_of(file: Path) -> str | None:
    """Returns the SHA-256 of a file's content, or None if there is no such file."""
    content = content_of(file)
    return None if content is None else digest(content)


def is_read_only(file: Path) -> bool:
    return file.exists() and not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK))


def real_path(root: Path, path: str) -> Path:
    """Returns the absolute path with symbolic links resolved, so that writing to it leaves a link in place."""
    return Path(os.path.realpath(root / path))


def _copy_owner_and_mode(original: os.stat_result, file: Path) -> None:
    if sys.platform != "win32":
        # Only root may change the owner. It matters when root runs migrate in a container on someone's checkout.
        with contextlib.suppress(OSError):
            os.chown(file, original.st_uid, original.st_gid)
    if file.stat().st_mode != original.st_mode:  # Some mounts have one fixed mode, and refuse chmod.
        file.chmod(stat.S_IMODE(original.st_mode))
