"""New contents are first staged beside their files, so that each file can then be swapped in one step."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrator.cache import digest
from migrator.findings import MigrateError

LOCK_WAIT_SECONDS = 120
# Unity imports neither a name that starts with a dot nor one that ends in .tmp.
_STAGED_NAME = ".migrate-{}.tmp"


@contextlib.contextmanager
def only_writer(root: Path) -> Iterator[None]:
    """Keeps other runs from writing, and removes whatever this run or a killed one staged and did not swap in.

    One lock serves all of a user's projects, because a lock file has to stay where it is, and writing is brief.
    The system frees the lock when a process is killed.
    """
    import filelock

    lock = filelock.FileLock(_temporary_file("write.lock"))
    try:
        lock.acquire(timeout=LOCK_WAIT_SECONDS)
    except filelock.Timeout as fault:
        raise MigrateError("Another run of migrate is still writing. Let it end, then run again.") from fault
    except OSError as fault:
        raise MigrateError(
            f"Cannot keep the lock for {root} in {Path(lock.lock_file).parent}: {fault.strerror}. No file was changed. "
            "Make room there, or set TMPDIR to a writable folder."
        ) from fault
    try:
        _remove_staged(root)
        yield
    finally:
        _remove_staged(root)
        lock.release()


def has_leftovers(root: Path) -> bool:
    return _journal(root).exists()


def staging_places(root: Path, targets: Iterable[Path]) -> dict[Path, Path]:
    """Names a file beside each target in which to stage its content, and notes them all for the cleanup."""
    # A run in a container or by another user has its own lock and journal, so names are never shared between runs.
    places = {target: target.parent / _STAGED_NAME.format(os.urandom(8).hex()) for target in targets}
    for folder in {target.parent for target in places}:
        _remove(folder.glob(_STAGED_NAME.format("*")))
    _journal(root).write_bytes(b"\0".join(map(os.fsencode, places.values())))
    return places


def stage(content: bytes, target: Path, staged: Path) -> None:
    """Writes the content through to the disk, with the owner and permissions that the target has."""
    staged.parent.mkdir(parents=True, exist_ok=True)
    with staged.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        _copy_access(target.stat(), staged)


def content_of(file: Path) -> bytes | None:
    """Returns None where there is no such file."""
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def is_read_only(file: Path) -> bool:
    return not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK))


def real_path(root: Path, path: str) -> Path:
    """Follows symbolic links, so that writing a linked file leaves the link in place."""
    return Path(os.path.realpath(root / path))


def project_key(root: Path) -> str:
    """Returns a short name for the files that are kept about one project outside it."""
    return digest(os.fsencode(os.path.normcase(root)))[:16]


def _copy_access(original: os.stat_result, staged: Path) -> None:
    if sys.platform != "win32":
        # Only root may give a file away, and that is who runs in a container on someone's checkout.
        with contextlib.suppress(OSError):
            os.chown(staged, original.st_uid, original.st_gid)
    if staged.stat().st_mode != original.st_mode:  # Some mounts have one fixed mode, and refuse chmod.
        staged.chmod(stat.S_IMODE(original.st_mode))


def _temporary_file(name: str) -> Path:
    """Users may share the temporary folder, and cannot open each other's files in it."""
    import tempfile

    user = 0 if sys.platform == "win32" else os.getuid()
    return Path(tempfile.gettempdir()) / f"mlagents-migrate-{user}-{name}"


def _journal(root: Path) -> Path:
    """It lists the staged files while a run writes. The cache folder may be read-only, or differ between runs."""
    return _temporary_file(f"{project_key(root)}.staged")


def _remove_staged(root: Path) -> None:
    journal = _journal(root)
    _remove(Path(os.fsdecode(name)) for name in (content_of(journal) or b"").split(b"\0") if name)
    journal.unlink(missing_ok=True)


def _remove(staged: Iterable[Path]) -> None:
    for file in staged:
        if file.match(_STAGED_NAME.format("*")):
            with contextlib.suppress(OSError):
                file.unlink()
