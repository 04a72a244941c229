"""The writer applies a plan. Every file is whole at every moment, and a second run finishes an interrupted one."""

import contextlib
import errno
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.findings import Finding, Location, MigrateError, error, warning
from migrator.mlagents.releases import recommended_release
from migrator.results import Applied, FileWrite, Plan
from migrator.writing.staging import (
    content_of,
    has_leftovers,
    is_read_only,
    only_writer,
    real_path,
    stage,
    staging_places,
)

if TYPE_CHECKING:
    from migrator.writing.undo_record import UndoRecord

__all__ = ["Applied", "apply", "apply_all"]

Warn = Callable[[Finding], None]

_EDITOR_LOCK = "Temp/UnityLockfile"


def apply(plan: Plan, warn: Warn | None = None) -> Applied:
    """Writes a plan's files. `warn` is called with any warning that a person should see before the first write."""
    _refuse_preview(plan)
    writer = _Writer(plan, warn)
    writer.write()
    return writer.outcome()


def apply_all(plans: Sequence[Plan], warn: Warn | None = None) -> list[Applied]:
    """Applies several plans for a command that reports them afterwards.

    Nothing may take the place of that report, which is the last to cite some removed values. So nothing is written if
    one plan is a preview, and Ctrl-C ends the writing with an error finding instead of an exception.
    """
    for plan in plans:
        _refuse_preview(plan)
    writers = [_Writer(plan, warn) for plan in plans]
    cause = "The run was interrupted."
    try:
        for writer in writers:
            writer.write()
    except KeyboardInterrupt:
        pass
    except (MigrateError, OSError) as fault:
        if not any(writer.outcome().written for writer in writers):
            raise
        cause = str(fault)
    return [writer.outcome(cause) for writer in writers]


def _refuse_preview(plan: Plan) -> None:
    if plan.is_preview and plan.writes:
        raise MigrateError(
            f"{plan.root} is from before ML-Agents 1.0, so it needs a target. Nothing was written. "
            f"Choose one with --to, such as --to {recommended_release()}, or set `to` in its migrate.toml."
        )


class _Writer:
    """It stages every file, keeps the record for --undo, and then swaps each file in."""

    def __init__(self, plan: Plan, warn: Warn | None) -> None:
        self._plan, self._root, self._warn = plan, plan.root.resolve(), warn
        self._bounds = [(self._root / folder).resolve() for folder in (".", *plan.outer_folders)]
        self._targets = {write.path: real_path(self._root, write.path) for write in plan.writes}
        self._staged: dict[Path, Path] = {}
        self._done: set[str] = set()
        self._faults: dict[str, Finding] = {}
        self._warnings: list[Finding] = []
        self._can_be_undone = False

    def write(self) -> None:
        if not self._plan.writes and not has_leftovers(self._root):
            return
        for finding in _editor_warnings(self._root) if self._plan.writes else ():
            self._add_warning(finding)
        with only_writer(self._root):
            self._staged = staging_places(self._root, self._targets.values())
            self._for_each_pending(self._stage)
            if self._pending() and self._plan.recheck:
                late = self._plan.recheck()
                self._faults |= {write.path: late[write.path] for write in self._pending() if write.path in late}
                self._for_each_pending(lambda _write, _target: None)
            if pending := self._pending():
                record = self._record(pending)
                self._for_each_pending(self._swap)
                if record:
                    with contextlib.suppress(OSError):  # An unfinished record serves --undo as well.
                        record.finish()

    def outcome(self, interruption: str = "") -> Applied:
        faults = list(self._faults.values())
        if pending := self._pending():
            message = f"{interruption} {len(pending):,} of {len(self._targets):,} files are not written yet."
            remedy = "Every file is whole. Run the same command again to finish"
            remedy += ", or take the run back with --undo." if self._can_be_undone else "."
            faults.append(error("write-interrupted", Location(pending[0].path), message, remedy))
        written = tuple(write.path for write in self._plan.writes if write.path in self._done)
        return Applied(written, (*self._warnings, *faults), bool(faults), self._can_be_undone)

    def _pending(self) -> list[FileWrite]:
        return [write for write in self._plan.writes if write.path not in self._done and write.path not in self._faults]

    def _for_each_pending(self, step: Callable[[FileWrite, Path], Finding | None]) -> None:
        for write in self._pending():
            target = self._targets[write.path]
            try:
                fault = _held_back(write, self._faults) or _outside(write, target, self._bounds) or step(write, target)
            except OSError as refusal:
                if step == self._stage and refusal.errno in (errno.ENOSPC, errno.EDQUOT):
                    self._faults |= {waiting.path: _disk_full(waiting, refusal) for waiting in self._pending()}
                    return
                fault = _refused(write, refusal)
            if fault:
                self._faults[write.path] = fault

    def _stage(self, write: FileWrite, target: Path) -> Finding | None:
        fault = self._look_at(write, target)
        # Two links may lead to one file, which is then staged once.
        if not (fault or write.moved_from or write.path in self._done or self._staged[target].exists()):
            stage(write.after, target, self._staged[target])
        return fault

    def _swap(self, write: FileWrite, target: Path) -> Finding | None:
        if (fault := self._look_at(write, target)) or write.path in self._done:
            return fault
        if write.moved_from:
            os.renames(self._root / write.moved_from, target)
        else:
            self._staged[target].replace(target)
        self._done.add(write.path)
        return None

    def _look_at(self, write: FileWrite, target: Path) -> Finding | None:
        """Says why the file must stay as it is. One that another run has already written counts as done."""
        if write.moved_from:
            is_at_source, is_at_target = os.path.lexists(self._root / write.moved_from), os.path.lexists(target)
            if is_at_source == is_at_target:
                return _cannot_move(write, is_at_target)
            is_done = is_at_target
        else:
            current = content_of(target)
            if not (is_done := current == write.after) and (fault := _must_stay(write, target, current)):
                return fault
        if is_done:
            self._done.add(write.path)
        return None

    def _record(self, writes: list[FileWrite]) -> "UndoRecord | None":
        from migrator.writing.undo import record_run
        from migrator.writing.undo_record import STATE_VARIABLE, UndoRecord, records_folder

        try:
            record = record_run(self._root, writes)
        except OSError as fault:
            with contextlib.suppress(OSError):  # The record of an earlier run must not pass for this one's.
                UndoRecord(self._root).drop()
            cause = f"its record cannot be kept in {records_folder()}: {fault.strerror or fault}"
            remedy = f"Use version control to take it back. For later runs, set {STATE_VARIABLE} to a writable folder."
            where = Location(writes[0].path)
            self._add_warning(warning("no-undo", where, f"This run cannot be undone, because {cause}.", remedy))
            return None
        self._can_be_undone = True
        return record

    def _add_warning(self, finding: Finding) -> None:
        self._warnings.append(finding)
        if self._warn:
            self._warn(finding)


def _cannot_move(write: FileWrite, is_in_the_way: bool) -> Finding:
    cause = "another file is in the way" if is_in_the_way else "it is no longer there"
    remedy = "Move that file away, then run again." if is_in_the_way else "Run again."
    return error("file-changed", Location(write.path), f"{write.moved_from} was not moved here: {cause}.", remedy)


def _must_stay(write: FileWrite, target: Path, current: bytes | None) -> Finding | None:
    where = Location(write.path)
    if current != write.before:
        return error("file-changed", where, "The file changed after it was read, and was left alone.", "Run again.")
    if current is not None and is_read_only(target):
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
