"""Undo takes back the last run that wrote in a project, from the record that the run kept."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.results import FileWrite
from migrator.wording import counted
from migrator.writing.staging import content_of, is_read_only, only_writer, real_path, stage, staging_places
from migrator.writing.undo_record import Run, UndoRecord, WrittenFile


@dataclass(frozen=True)
class Undone:
    """This is what taking back a run did. Paths are relative to `root`."""

    root: Path
    written_at: datetime
    restored: tuple[str, ...]
    """These files have their old content, or their old place, again."""
    removed: tuple[str, ...]
    """The run had added these files."""


class _WayBack:
    """It walks a run's steps backwards, and works out what to do from the state in which each file is now."""

    def __init__(self, root: Path, files: Sequence[WrittenFile]) -> None:
        self._root = root
        self._digests: dict[str, str | None] = {}
        self.moves: list[tuple[str, str]] = []
        self.contents: dict[str, str | None] = {}
        """For each file to restore, the digest of its old content, or None if it did not exist."""
        self.changed: list[str] = []
        """These files are neither as the run found them nor as it left them."""
        for written in reversed(files):
            if written.moved_from:
                self._move_back(written, written.moved_from)
            else:
                self._restore(written)

    def _now(self, path: str) -> str | None:
        if path not in self._digests:
            content = content_of(self._root / path)
            self._digests[path] = None if content is None else digest(content)
        return self._digests[path]

    def _restore(self, written: WrittenFile) -> None:
        if self._now(written.path) == written.after:
            self.contents.pop(written.path, None)
            self._digests[written.path] = self.contents[written.path] = written.before
        elif self._now(written.path) != written.before:
            self.changed.append(written.path)

    def _move_back(self, written: WrittenFile, source: str) -> None:
        at_source, at_destination = self._now(source), self._now(written.path)
        if at_source is None and at_destination == written.after:
            self.moves.append((written.path, source))
            self._digests |= {source: written.after, written.path: None}
        elif at_source is None or at_destination is not None:
            self.changed.append(written.path if at_source is None else source)


def undo(root: Path) -> Undone:
    """Restores every file of the last run. Raises `MigrateError`, and changes nothing, if one has changed since."""
    (undone,) = undo_all([root])
    return undone


def undo_all(roots: Sequence[Path]) -> list[Undone]:
    """Does the same in each of these projects that has a run to take back. One changed file refuses them all."""
    recorded = [root for root in map(Path.resolve, roots) if UndoRecord(root).exists]
    if not recorded:
        raise MigrateError(
            "There is nothing to undo: no run has written here since the last --undo. "
            "A run can be undone only by the same user on the same machine, while the project stays in its folder."
        )
    for root in recorded[1:]:
        with UndoRecord(root).opened() as run:
            _checked_way_back(root, run)
    return [_undo(root) for root in recorded]


def record_run(root: Path, writes: Sequence[FileWrite]) -> UndoRecord:
    """Keeps what `undo` needs, before the first of these files is written. Raises `OSError` if that is impossible."""
    record = UndoRecord(root)
    with contextlib.ExitStack() as stack:
        continued = None
        with contextlib.suppress(MigrateError):  # A damaged record is of no use, and the new one takes its place.
            continued = stack.enter_context(record.opened()) if record.is_unfinished else None
        if continued and _WayBack(root, continued.files).changed:
            continued = None
        draft = record.save(writes, continued)
    record.begin(draft)
    return record


def _checked_way_back(root: Path, run: Run) -> _WayBack:
    way_back = _WayBack(root, run.files)
    if changed := sorted(set(way_back.changed)):
        cause = f"{counted(len(changed), 'file')} in {root} changed after the run of {run.written_at:%Y-%m-%d %H:%M}"
        remedy = "Undoing would lose that work. Take those changes back first, or use version control."
        raise _refusal(cause, changed, remedy)
    files = {path: root / path for path in sorted(way_back.contents)}
    if read_only := [path for path, file in files.items() if file.exists() and is_read_only(file)]:
        remedy = "Check them out (in Perforce: p4 edit) or make them writable, then undo again."
        raise _refusal(f"these files in {root} are read-only", read_only, remedy)
    return way_back


def _refusal(cause: str, paths: list[str], remedy: str) -> MigrateError:
    return MigrateError("\n".join([f"Nothing was undone, because {cause}:", *(f"  {path}" for path in paths), remedy]))


def _undo(root: Path) -> Undone:
    """Each step can be repeated, so an undo that is interrupted is finished by the next one."""
    record = UndoRecord(root)
    with only_writer(root):
        with record.opened() as run:
            way_back = _checked_way_back(root, run)
            old = {real_path(root, path): name for path, name in way_back.contents.items() if name}
            staged = staging_places(root, old)
            for target, name in old.items():
                stage(run.archive.read(name), target, staged[target])
        for destination, source in way_back.moves:
            os.renames(root / destination, root / source)
        for target in old:
            staged[target].replace(target)
        removed = [path for path, name in way_back.contents.items() if name is None]
        for path in removed:
            (root / path).unlink()
            with contextlib.suppress(OSError):  # The folder stays unless the run made it for this file.
                os.removedirs((root / path).parent)
        record.drop()
    restored = {*way_back.contents, *(source for _, source in way_back.moves)}.difference(removed)
    return Undone(root, run.written_at, tuple(sorted(restored)), tuple(sorted(removed)))
