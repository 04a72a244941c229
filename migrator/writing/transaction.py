"""Changes a set of files all together or not at all, even if the process is killed.

A transaction first saves its journal at the project's root, and puts a copy of each old and new content beside its
file. It then renames the journal to `JOURNAL`, swaps the new files in, and renames the journal back. So a project with
a `JOURNAL` may be half written, and the journal and the copies are all that is needed to roll it back.
"""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from migrator.findings import MigrateError
from migrator.writing.disk import content_of, digest_of, real_path, write_new_file

FORMAT_VERSION = 1
# Unity imports no file whose name starts with a dot.
JOURNAL = ".migrate-journal.json"
_IDLE_JOURNAL = ".migrate-journal.tmp"
"""The journal has this name before the first swap and after the last, when it only lists the copies to delete."""

Kind = Literal["upgrade", "update", "undo"]
"""An update is any run that writes and is neither an upgrade nor an undo."""


@dataclass(frozen=True)
class FileStep:
    """The change to one file. Contents are given by their SHA-256, and None means that there is no such file."""

    path: str
    before: str | None
    after: str | None
    moved_from: str | None = None

    def is_pending(self, root: Path) -> bool:
        """Tells whether the file is in its state from before this step."""
        if self.moved_from:
            return os.path.lexists(root / self.moved_from) and not os.path.lexists(root / self.path)
        return digest_of(root / self.path) == self.before

    def is_done(self, root: Path) -> bool:
        """Tells whether the file is in its state from after this step."""
        if self.moved_from:
            return os.path.lexists(root / self.path) and not os.path.lexists(root / self.moved_from)
        return digest_of(root / self.path) == self.after

    def is_copied(self, root: Path) -> bool:
        """Tells whether a moved file is in both places, as when version control has restored the old one."""
        files = root / self.path, root / str(self.moved_from)
        return all(file.is_file() for file in files) and digest_of(files[0]) == digest_of(files[1])


class StepError(Exception):
    """A file could not be changed. `cause` is None if someone else changed it after it was read."""

    def __init__(self, path: str, cause: OSError | None = None) -> None:
        super().__init__(path)
        self.path, self.cause = path, cause


@dataclass(frozen=True)
class Transaction:
    """The steps of one run in one project. The caller must hold the `write_lock`."""

    root: Path
    run_id: str
    kind: Kind
    steps: tuple[FileStep, ...]

    def commit(self, new_content: Callable[[FileStep], bytes], before_swapping: Callable[[], None]) -> None:
        """Carries out every step. `before_swapping` is called just before the first file changes.

        On an exception it rolls the project back. If that fails too, the journal stays, and `unfinished` finds it.
        """
        remove_leftovers(self.root)
        try:
            self._stage(new_content)
            with _as_step_error(JOURNAL):
                (self.root / _IDLE_JOURNAL).replace(self.root / JOURNAL)
            before_swapping()
            for number, step in enumerate(self.steps):
                with _as_step_error(step.path):
                    self._swap(number, step)
            with _as_step_error(JOURNAL):
                (self.root / JOURNAL).replace(self.root / _IDLE_JOURNAL)
        except BaseException:
            with contextlib.suppress(OSError):  # The journal stays, and the next run tries again.
                self.roll_back()
            raise
        self._clean_up()

    def cannot_be_restored(self) -> list[str]:
        """Returns the swapped files that have been changed again, or whose old content is gone."""
        return [
            step.path
            for number, step in enumerate(self.steps)
            if not (self._is_untouched(number, step) or self._can_restore(number, step))
        ]

    def roll_back(self) -> list[str]:
        """Restores the swapped files and returns their paths. Those that `cannot_be_restored` stay as they are."""
        restored = []
        if (self.root / JOURNAL).exists():
            for number, step in reversed(list(enumerate(self.steps))):
                if not self._is_untouched(number, step) and self._can_restore(number, step):
                    self._restore(number, step)
                    restored.append(step.moved_from or step.path)
            (self.root / JOURNAL).replace(self.root / _IDLE_JOURNAL)
        self._clean_up()
        return sorted(restored)

    def _stage(self, new_content: Callable[[FileStep], bytes]) -> None:
        """Writes the journal, and a copy of each file's old and new content."""
        steps = list(map(asdict, self.steps))
        journal = {"version": FORMAT_VERSION, "run": self.run_id, "kind": self.kind, "steps": steps}
        with _as_step_error(JOURNAL):
            write_new_file(self.root / _IDLE_JOURNAL, json.dumps(journal).encode())
        for number, step in enumerate(self.steps):
            if step.moved_from:
                continue
            file = real_path(self.root, step.path)
            with _as_step_error(step.path):
                if (old := content_of(file)) is not None:
                    write_new_file(self._copy_path(number, "old"), old, like=file)
                if step.after:
                    write_new_file(self._copy_path(number, "new"), new_content(step), like=file)

    def _swap(self, number: int, step: FileStep) -> None:
        if not step.is_pending(self.root):
            raise StepError(step.moved_from or step.path)
        if step.moved_from:
            _move(self.root / step.moved_from, self.root / step.path)
        elif step.after:
            self._copy_path(number, "new").replace(real_path(self.root, step.path))
        else:
            real_path(self.root, step.path).unlink()

    def _is_untouched(self, number: int, step: FileStep) -> bool:
        return self._copy_path(number, "new").exists() or step.is_pending(self.root)

    def _can_restore(self, number: int, step: FileStep) -> bool:
        if step.moved_from and step.is_copied(self.root):
            return True
        return step.is_done(self.root) and digest_of(self._copy_path(number, "old")) == step.before

    def _restore(self, number: int, step: FileStep) -> None:
        if step.moved_from:
            _move(self.root / step.path, self.root / step.moved_from)
        elif step.before:
            self._copy_path(number, "old").replace(real_path(self.root, step.path))
        else:
            real_path(self.root, step.path).unlink()

    def _copy_path(self, number: int, age: Literal["old", "new"]) -> Path:
        """Returns the path of a step's old or new copy. It is beside the file, as a rename cannot cross drives."""
        return real_path(self.root, self.steps[number].path).with_name(f".migrate-{self.run_id}-{number}-{age}.tmp")

    def _clean_up(self) -> None:
        """Deletes the copies, the folders that are now empty, and the journal. If that fails, the next run does it."""
        with contextlib.suppress(OSError):
            for number in range(len(self.steps)):
                for copy in (self._copy_path(number, "old"), self._copy_path(number, "new")):
                    if os.path.lexists(copy):
                        copy.unlink()
            paths = {path for step in self.steps for path in (step.path, step.moved_from) if path}
            for folder in {real_path(self.root, path).parent for path in paths}:
                self._remove_if_empty(folder)
            (self.root / _IDLE_JOURNAL).unlink(missing_ok=True)

    def _remove_if_empty(self, innermost: Path) -> None:
        for folder in (innermost, *innermost.parents):
            if self.root not in folder.parents or folder == self.root / "Assets":
                return
            with contextlib.suppress(OSError):
                folder.rmdir()


def unfinished(root: Path) -> Transaction | None:
    """Returns the project's transaction that was interrupted or is still running in another process, if any."""
    content = content_of(root / JOURNAL)
    return None if content is None else _parse_journal(root, content)


def remove_leftovers(root: Path) -> None:
    """Deletes the copies of a run that was killed before its first swap or after its last."""
    if (content := content_of(root / _IDLE_JOURNAL)) is None:
        return
    try:
        _parse_journal(root, content)._clean_up()
    except MigrateError:  # The run was killed while it saved the journal, before it made any copy.
        (root / _IDLE_JOURNAL).unlink()


def has_leftovers(root: Path) -> bool:
    return (root / _IDLE_JOURNAL).exists()


def _parse_journal(root: Path, content: bytes) -> Transaction:
    try:
        journal = json.loads(content)
        if journal["version"] != FORMAT_VERSION:
            raise MigrateError(f"{root / JOURNAL} was left by a later release of migrate. Run that release again.")
        steps = tuple(FileStep(**step) for step in journal["steps"])
        if not (journal["run"].isalnum() and all(_has_allowed_paths(root, step) for step in steps)):
            raise ValueError("it names files that migrate does not write")
        return Transaction(root, journal["run"], journal["kind"], steps)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as fault:
        raise MigrateError(
            f"A run of migrate is unfinished, and its journal {root / JOURNAL} is damaged ({fault}). "
            "Restore the project from version control or a backup, then delete that file."
        ) from fault


def _has_allowed_paths(root: Path, step: FileStep) -> bool:
    """Tells whether a step touches only files in the project, or trainer files, which may lie outside it.

    A journal cannot be trusted, because it may have come with someone else's checkout.
    """
    if step.moved_from:
        folders = (real_path(root, os.path.dirname(path)) for path in (step.path, step.moved_from))  # noqa: PTH120
        return all(folder.is_relative_to(root) for folder in folders)
    file = real_path(root, step.path)
    return file.is_relative_to(root) or file.suffix.lower() in (".yaml", ".yml")


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


@contextlib.contextmanager
def _as_step_error(path: str) -> Iterator[None]:
    """Turns an `OSError` into a `StepError` for this path."""
    try:
        yield
    except OSError as cause:
        raise StepError(path, cause) from cause
