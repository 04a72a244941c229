"""Applies a plan, so that every file is whole at every moment and a second run finishes an interrupted one."""

import contextlib
import errno
import hashlib
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from migrator.findings import Finding, Location, MigrateError, error, warning
from migrator.planning.results import Applied, FileWrite, Plan

__all__ = ["Applied", "apply", "apply_all"]

LOCK_WAIT_SECONDS = 120
# Unity imports neither a name that starts with a dot nor one that ends in .tmp.
_STAGED_NAME = ".migrate-{}.tmp"
_EDITOR_LOCK = "Temp/UnityLockfile"


def apply(plan: Plan, warn: Callable[[Finding], None] | None = None) -> Applied:
    """Writes a plan's files. `warn` is called with any warning that a person should see before the first write."""
    _refuse_preview(plan)
    root = plan.root.resolve()
    if not plan.writes and not _journal(root).exists():
        return Applied()
    warnings = _editor_warnings(root) if plan.writes else []
    if warn:
        for finding in warnings:
            warn(finding)
    with _only_writer(root):
        _remove_staged(root)
        try:
            faults = _write(root, plan.writes, plan.outer_folders)
        finally:
            _remove_staged(root)
    written = tuple(write.path for write in plan.writes if write.path not in faults)
    return Applied(written, (*warnings, *faults.values()), failed=bool(faults))


def apply_all(plans: Sequence[Plan], warn: Callable[[Finding], None] | None = None) -> list[Applied]:
    """Writes nothing if one plan is a preview, since the refusal would take the place of the others' report."""
    for plan in plans:
        _refuse_preview(plan)
    return [apply(plan, warn) for plan in plans]


def _refuse_preview(plan: Plan) -> None:
    if plan.is_preview and plan.writes:
        raise MigrateError(
            f"{plan.root} is from before ML-Agents 1.0, so it needs a target. Nothing was written. "
            "Choose one with --to, such as --to 4.0.0, or set `to` in its migrate.toml."
        )


def _write(root: Path, writes: list[FileWrite], outer_folders: Sequence[str]) -> dict[str, Finding]:
    """Stages every file, then swaps each in. Returns why, for each file that was not written."""
    faults: dict[str, Finding] = {}
    bounds = [(root / folder).resolve() for folder in (".", *outer_folders)]
    targets = {write.path: Path(os.path.realpath(root / write.path)) for write in writes}
    # A run in a container or by another user has its own lock and journal, so names are never shared between runs.
    staged = {path: target.parent / _STAGED_NAME.format(os.urandom(8).hex()) for path, target in targets.items()}
    for folder in {target.parent for target in targets.values()}:
        _remove(root, folder.glob(_STAGED_NAME.format("*")))
    _journal(root).write_bytes(b"\0".join(os.fsencode(file) for file in staged.values()))
    for step in (_stage, _swap):
        for write in writes:
            if write.path in faults:
                continue
            target = targets[write.path]
            try:
                fault = _held_back(write, faults) or _outside(write, target, bounds)
                if not fault and not write.moved_from:
                    fault = step(write, target, staged[write.path])
                elif not fault and step is _swap:
                    fault = _move(write, root / str(write.moved_from), target)
            except OSError as refusal:
                if step is _stage and refusal.errno in (errno.ENOSPC, errno.EDQUOT):
                    return {write.path: _disk_full(write, refusal) for write in writes}
                fault = _refused(write, refusal)
            if fault:
                faults[write.path] = fault
    return faults


def _stage(write: FileWrite, target: Path, staged: Path) -> Finding | None:
    current = _content(target)
    if current == write.after:
        return None
    if fault := _must_stay(write, target, current):
        return fault
    staged.parent.mkdir(parents=True, exist_ok=True)
    with staged.open("xb") as file:
        file.write(write.after)
        file.flush()
        os.fsync(file.fileno())
    if current is not None:
        _copy_access(target.stat(), staged)
    return None


def _swap(write: FileWrite, target: Path, staged: Path) -> Finding | None:
    current = _content(target)
    if current == write.after:  # another run got there first, or two links lead to one file
        return None
    if fault := _must_stay(write, target, current):
        return fault
    staged.replace(target)
    return None


def _move(write: FileWrite, source: Path, target: Path) -> Finding | None:
    if not os.path.lexists(source) and os.path.lexists(target):  # Another run got there first.
        return None
    if os.path.lexists(target):
        message = f"{write.moved_from} was not moved here, because another file is in the way."
        return error("file-changed", Location(write.path), message, "Move that file away, then run again.")
    os.renames(source, target)
    return None


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _copy_access(original: os.stat_result, staged: Path) -> None:
    if sys.platform != "win32":
        # Only root may give a file away, and that is who runs in a container on someone's checkout.
        with contextlib.suppress(OSError):
            os.chown(staged, original.st_uid, original.st_gid)
    if staged.stat().st_mode != original.st_mode:  # some mounts have one fixed mode, and refuse chmod
        staged.chmod(stat.S_IMODE(original.st_mode))


def _must_stay(write: FileWrite, target: Path, current: bytes | None) -> Finding | None:
    where = Location(write.path)
    if current != write.before:
        return error("file-changed", where, "The file changed after it was read, and was left alone.", "Run again.")
    if current is not None and not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        remedy = "Check it out (in Perforce: p4 edit) or make it writable, then run again."
        return error("read-only", where, "The file is read-only, and was left alone.", remedy)
    return None


def _outside(write: FileWrite, target: Path, bounds: list[Path]) -> Finding | None:
    if any(map(target.is_relative_to, bounds)):
        return None
    message = f"The file is really {target}, outside the project, and was left alone."
    remedy = "Migrate it in the project that owns it, or replace the link with a copy."
    return error("outside-project", Location(write.path), message, remedy)


def _held_back(write: FileWrite, faults: dict[str, Finding]) -> Finding | None:
    blocker = next((path for path in write.needs if path in faults), None)
    if blocker is None:
        return None
    message = f"The file was left alone, because {blocker} must change first and was not written."
    return error("held-back", Location(write.path), message, "Fix what is reported for that file, then run again.")


def _refused(write: FileWrite, refusal: OSError) -> Finding:
    message = f"The file could not be written, and is as it was: {refusal.strerror}."
    remedy = "Check that its folder is writable and that no other program holds it open, then run again."
    return error("write-failed", Location(write.path), message, remedy)


def _disk_full(write: FileWrite, refusal: OSError) -> Finding:
    message = f"Nothing was written, because the new contents do not all fit: {refusal.strerror}."
    return error("write-failed", Location(write.path), message, "Free some disk space, then run again.")


def _editor_warnings(root: Path) -> list[Finding]:
    if not (root / _EDITOR_LOCK).exists():
        return []
    message = "The Unity editor seems to have this project open. Saving an open scene or prefab would undo its changes."
    remedy = "Choose Reload when Unity asks, or close the editor without saving."
    return [warning("editor-open", Location(_EDITOR_LOCK), message, remedy)]


@contextlib.contextmanager
def _only_writer(root: Path) -> Iterator[None]:
    """Holds the project's lock, which the system frees when a process is killed."""
    import filelock

    lock = _journal(root).with_suffix(".lock")
    try:
        with filelock.FileLock(lock, timeout=LOCK_WAIT_SECONDS):
            yield
    except filelock.Timeout as fault:
        raise MigrateError(f"Another run is still writing to {root}. Let it end, then run again.") from fault
    except OSError as fault:
        raise MigrateError(
            f"Cannot keep the lock for {root} in {lock.parent}: {fault.strerror}. No file was changed. "
            "Make room there, or set TMPDIR to a writable folder."
        ) from fault


def _journal(root: Path) -> Path:
    """Lists the staged files while a run writes. Not in the cache folder, which may be read-only or differ by run."""
    # Users may share the temporary folder, and cannot open each other's files in it.
    user = 0 if sys.platform == "win32" else os.getuid()
    project = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:16]
    return Path(tempfile.gettempdir()) / f"mlagents-migrate-{user}-{project}.staged"


def _remove_staged(root: Path) -> None:
    """Removes what this run, or a killed one, staged and did not swap in."""
    journal = _journal(root)
    _remove(root, (Path(os.fsdecode(name)) for name in (_content(journal) or b"").split(b"\0")))
    journal.unlink(missing_ok=True)


def _remove(root: Path, staged: Iterable[Path]) -> None:
    for file in staged:
        if file.is_relative_to(root) and file.match(_STAGED_NAME.format("*")):
            with contextlib.suppress(OSError):
                file.unlink()
