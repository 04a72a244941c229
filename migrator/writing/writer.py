"""Writes a plan to disk as one transaction, and keeps the record that `--undo` needs."""

import errno
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from migrator.cache import digest
from migrator.findings import Finding, Location, MigrateError, error, warning
from migrator.mlagents.releases import recommended_release
from migrator.results import Applied, FileWrite, Plan
from migrator.writing import history
from migrator.writing.disk import digest_of, real_path, write_lock
from migrator.writing.obstacles import write_obstacles
from migrator.writing.recovery import unfinished_run
from migrator.writing.transaction import FileStep, StepError, Transaction, has_leftovers, remove_leftovers, unfinished

Warn = Callable[[Finding], None]

_EDITOR_LOCK = "Temp/UnityLockfile"


def apply(plan: Plan, warn: Warn | None = None) -> Applied:
    """Writes all of a plan's files, or none. `warn` is called with each warning before the first file changes."""
    _refuse_preview(plan)
    return _Writer(plan, warn, history.new_run_id()).write()


def apply_all(plans: Sequence[Plan], warn: Warn | None = None) -> list[Applied]:
    """Applies the plans of several projects as one run for `--undo`. Each project is a transaction of its own."""
    for plan in plans:
        _refuse_preview(plan)
    run_id = history.new_run_id()
    return [_Writer(plan, warn, run_id).write() for plan in plans]


def _refuse_preview(plan: Plan) -> None:
    if plan.is_preview and plan.writes:
        raise MigrateError(
            f"{plan.root} is from before ML-Agents 1.0, so it needs a target. Nothing was written. "
            f"Choose one with --to, such as --to {recommended_release()}, or set `to` in its migrate.toml."
        )


class _RefusedError(Exception):
    """The plan must not be written, for the reasons that the findings give."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__()
        self.findings = findings


class _Writer:
    def __init__(self, plan: Plan, warn: Warn | None, run_id: str) -> None:
        self._plan, self._root, self._warn, self._run_id = plan, plan.root.resolve(), warn, run_id
        self._warnings: list[Finding] = []
        self._can_be_undone = False

    def write(self) -> Applied:
        plan = self._plan
        if plan.is_blocked:
            return Applied(failed=True)
        if not plan.writes and not has_leftovers(self._root):
            return Applied()
        try:
            if plan.writes and (self._root / _EDITOR_LOCK).exists():
                self._add_warning(_editor_is_open())
            with write_lock():
                self._commit()
        except _RefusedError as refused:
            errors = refused.findings
        except StepError as failure:
            errors = [_step_failed(failure), *filter(None, [unfinished_run(self._root)])]
        else:
            return Applied(
                tuple(write.path for write in plan.writes), tuple(self._warnings), False, self._can_be_undone
            )
        return Applied(findings=(*self._warnings, *errors), failed=True)

    def _commit(self) -> None:
        if found := unfinished_run(self._root):
            raise _RefusedError([found])
        remove_leftovers(self._root)
        if not (writes := self._writes_by_step()):
            return
        transaction = Transaction(
            self._root, self._run_id, "upgrade" if self._plan.is_upgrade else "update", (*writes,)
        )
        try:
            transaction.commit(lambda step: writes[step].after, lambda: self._before_swapping(transaction))
        except BaseException:
            if not unfinished(self._root) and not transaction.steps[0].is_done(self._root):
                history.forget(transaction)
            raise
        history.prune(self._run_id)

    def _writes_by_step(self) -> dict[FileStep, FileWrite]:
        """Returns the writes that are still needed, by their steps. Another run may have made some of them already."""
        due: dict[Path, tuple[FileStep, FileWrite]] = {}  # Two links may lead to one file, which is written once.
        changed = []
        for write in self._plan.writes:
            try:
                step = self._step_for(write)
                if step.is_done(self._root):
                    continue
                if step.is_pending(self._root):
                    due.setdefault(real_path(self._root, write.path), (step, write))
                else:
                    changed.append(_file_changed(write.moved_from or write.path))
            except OSError as cause:
                raise StepError(write.path, cause) from cause
        obstacles = write_obstacles(self._root, (write for _, write in due.values()), self._plan.outer_folders)
        if changed or obstacles:
            raise _RefusedError([*changed, *obstacles.values()])
        return dict(due.values())

    def _step_for(self, write: FileWrite) -> FileStep:
        if write.moved_from:
            source = self._root / write.moved_from
            return FileStep(write.path, None, None if source.is_symlink() else digest_of(source), write.moved_from)
        before = write.before
        return FileStep(write.path, None if before is None else digest(before), digest(write.after))

    def _before_swapping(self, transaction: Transaction) -> None:
        if self._plan.saved_since and (saved := self._plan.saved_since()):
            raise _RefusedError(list(map(_file_changed, saved)))
        try:
            history.save(transaction)
        except OSError as fault:
            self._go_on_without_undo(Location(transaction.steps[0].path), fault)
        else:
            self._can_be_undone = True

    def _go_on_without_undo(self, where: Location, fault: OSError) -> None:
        cause = f"its undo record cannot be kept in {history.records_folder()}: {fault.strerror or fault}"
        elsewhere = f"set {history.STATE_VARIABLE} to a writable folder with enough room"
        if self._plan.is_upgrade and not self._plan.is_forced:
            help = f"To be able to undo it, {elsewhere}. If the project is in version control, you can add --force."
            raise _RefusedError([error("no-undo", where, f"The upgrade did not start, because {cause}.", help)])
        help = f"Use version control to take it back. For later runs, {elsewhere}."
        self._add_warning(warning("no-undo", where, f"This run cannot be undone, because {cause}.", help))

    def _add_warning(self, finding: Finding) -> None:
        if finding.code in self._plan.error_codes:
            help = f"Remove the cause, or take {finding.code!r} out of `errors` in migrate.toml, then run again."
            raise _RefusedError([replace(finding, severity="error", help=help)])
        self._warnings.append(finding)
        if self._warn:
            self._warn(finding)


def _file_changed(path: str) -> Finding:
    message = "The file changed during this run, so nothing was written."
    return error("file-changed", Location(path), message, "Close the Unity editor, then run again.")


def _step_failed(failure: StepError) -> Finding:
    if failure.cause is None:
        return _file_changed(failure.path)
    if failure.cause.errno in (errno.ENOSPC, errno.EDQUOT):
        help = "Free some disk space, then run again."
    else:
        help = "Check that its folder is writable and that no other program holds it open, then run again."
    return error(
        "write-failed", Location(failure.path), f"The file could not be written: {failure.cause.strerror}.", help
    )


def _editor_is_open() -> Finding:
    message = "The Unity editor seems to have this project open. Saving an open scene or prefab would undo its changes."
    help = "Choose Reload when Unity asks, or close the editor without saving."
    return warning("editor-open", Location(_EDITOR_LOCK), message, help)
