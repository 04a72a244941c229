"""Undoes the last run that wrote files, using the undo record that it saved."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from migrator.findings import MigrateError
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.unity.files.listing import ASSET_SUFFIXES
from migrator.unity.files.project_files import Project
from migrator.unity.suffixes import has_suffix
from migrator.wording import counted
from migrator.writing import history
from migrator.writing.disk import digest_of, is_read_only, write_lock
from migrator.writing.history import Run, UndoRecord
from migrator.writing.recovery import error_listing_files, roll_back
from migrator.writing.transaction import FileStep, StepError, Transaction, remove_leftovers, unfinished


@dataclass(frozen=True)
class Undone:
    """The result of undoing a run in one project. Paths are relative to `root`."""

    root: Path
    written_at: datetime | None
    """When the run wrote its files, or None if it was unfinished."""
    restored: tuple[str, ...]
    """The files that have their old content, or their old place, again."""
    removed: tuple[str, ...] = ()
    """The files that the run had added."""
    kept_models: dict[str, list[str]] = field(default_factory=dict)
    """The added models that are kept because other files now use them, each with those files."""
    earlier_runs: int = 0
    """How many more runs can be undone."""


def undo(roots: Sequence[Path]) -> list[Undone]:
    """Undoes the latest run among these projects, in each project that it wrote to.

    Raises `MigrateError`, and changes nothing, if one of its files has changed since.
    """
    roots = [root.resolve() for root in roots]
    with write_lock():
        cut_short = _roll_back_unfinished(roots)
        last = {root: record for root in roots for record in history.records_of(root)[-1:]}
        if not (last or cut_short):
            raise MigrateError(
                "There is nothing to undo: no earlier run has written here. "
                "A run can be undone only by the same user on the same machine, while the project stays in its folder."
            )
        run_ids = {run_id for run_id, _ in cut_short} or {max(record.run_id for record in last.values())}
        undos = [_ProjectUndo(root, record) for root, record in last.items() if record.run_id in run_ids]
        return [*(project.commit() for project in undos), *(undone for _, undone in cut_short)]


def _roll_back_unfinished(roots: list[Path]) -> list[tuple[str, Undone]]:
    """Rolls back interrupted runs, and returns the ID and the result of each.

    An interrupted undo is rolled back but not returned, so that the caller starts it again.
    """
    undone = []
    for root in roots:
        remove_leftovers(root)
        if transaction := unfinished(root):
            restored = roll_back(transaction)
            if transaction.kind != "undo":
                earlier_runs = len(history.records_of(root))
                undone.append((transaction.run_id, Undone(root, None, tuple(restored), earlier_runs=earlier_runs)))
    return undone


class _ProjectUndo:
    """The undo of one run in one project. Creating it raises `MigrateError` if the run cannot be undone."""

    def __init__(self, root: Path, record: UndoRecord) -> None:
        self._root, self._record = root, record
        with record.opened() as run:
            steps = _Reversal(root, run).steps()
        self._kept_models = _models_in_use(root, steps)
        self._steps = tuple(step for step in steps if step.path.removesuffix(".meta") not in self._kept_models)
        if read_only := [step.path for step in self._steps if is_read_only(root / step.path)]:
            help = "Check them out (in Perforce: p4 edit) or make them writable, then undo again."
            raise error_listing_files(
                f"Nothing was undone, because these files in {root} are read-only", read_only, help
            )

    def commit(self) -> Undone:
        transaction = Transaction(self._root, history.new_run_id(), "undo", self._steps)
        with self._record.opened() as run:
            try:
                transaction.commit(lambda step: run.archive.read(str(step.after)), lambda: None)
            except StepError as failure:
                cause = failure.cause.strerror if failure.cause else "it changed in the meantime"
                raise MigrateError(
                    f"{self._root / failure.path} could not be restored: {cause}. Remove the cause, then undo again."
                ) from failure
        self._record.file.unlink()
        removed = {step.path for step in self._steps if not (step.after or step.moved_from)}
        restored = {step.path for step in self._steps} - removed
        earlier_runs = len(history.records_of(self._root))
        return Undone(
            self._root, run.written_at, tuple(sorted(restored)), tuple(sorted(removed)), self._kept_models, earlier_runs
        )


class _Reversal:
    """Works out the steps that undo a run, given the files as they are now. A file that is already restored gets none.

    An undo record from migrate 0.2.0 may have several steps for one file, such as an edit and then a move.
    """

    def __init__(self, root: Path, run: Run) -> None:
        self._root, self._run = root, run
        self._wanted: dict[str, str | None] = {}
        """The digest that each file is to get, or None if it is to be deleted."""
        self._moved_to: dict[str, str] = {}
        self._changed: list[str] = []
        for step in reversed(run.steps):
            if step.moved_from:
                self._move_back(step, step.moved_from)
            else:
                self._restore(step)

    def steps(self) -> list[FileStep]:
        if changed := set(self._changed):
            when = f"{self._run.written_at.astimezone():%Y-%m-%d %H:%M}"
            raise error_listing_files(
                f"Nothing was undone, because {counted(len(changed), 'file')} in {self._root} changed or went "
                f"missing after the run of {when}",
                self._changed,
                "Put them back as that run left them, or go back with version control instead.",
            )
        steps = [FileStep(path, digest_of(self._root / path), wanted) for path, wanted in self._wanted.items()]
        for source, destination in self._moved_to.items():
            if source in self._wanted:
                steps.append(FileStep(destination, digest_of(self._root / destination), None))
            else:
                steps.append(FileStep(source, None, None, moved_from=destination))
        return steps

    def _restore(self, step: FileStep) -> None:
        now = self._wanted.get(step.path, digest_of(self._root / self._moved_to.get(step.path, step.path)))
        if now == step.after:
            self._wanted[step.path] = step.before
        elif now != step.before:
            self._changed.append(step.path)

    def _move_back(self, step: FileStep, source: str) -> None:
        if source in self._moved_to or step.is_pending(self._root):
            return
        if step.is_copied(self._root):
            self._wanted[step.path] = None
        elif os.path.lexists(self._root / source):
            self._changed.append(source)
        elif self._is_unchanged_since_move(step):
            self._moved_to[source] = step.path
        else:
            self._changed.append(step.path)

    def _is_unchanged_since_move(self, move: FileStep) -> bool:
        file = self._root / move.path
        if file.is_symlink():
            return True
        now = digest_of(file)
        edits = (step for step in self._run.steps if step.path == move.moved_from)
        return now is not None and (now == move.after or any(now == edit.after for edit in edits))


def _models_in_use(root: Path, steps: list[FileStep]) -> dict[str, list[str]]:
    """Returns the models that the undo would delete although other assets refer to them, each with those assets."""
    deleted = (step.path for step in steps if not (step.after or step.moved_from))
    models = [path for path in deleted if has_suffix(path, *MODEL_SUFFIXES)]
    if not models:
        return {}
    project, undone = Project(root), {step.path for step in steps}
    others = [path for path in project.with_suffix(*ASSET_SUFFIXES, ".preset") if path not in undone]
    users = {model: [path for path in others if project.guid_of(model) in project.guids_in(path)] for model in models}
    return {model: paths for model, paths in users.items() if paths}
