"""An undo record holds what the last run in a project wrote, and the contents that it replaced.

It is a zip file in the user's state folder. `run.json` lists the steps, and each replaced content is a member that is
named by its SHA-256.
"""

import contextlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.results import FileWrite
from migrator.writing.staging import project_key

FORMAT_VERSION = 1
MAX_BYTES, MAX_RECORDS = 1 << 30, 200
"""These limit all of a user's records together. The oldest make room for a new one."""
STATE_VARIABLE = "MIGRATE_STATE_DIR"
_RUN = "run.json"


@dataclass(frozen=True)
class WrittenFile:
    """This is one step of a run. Contents go by their SHA-256, and `before` is None for a new path."""

    path: str
    before: str | None
    after: str
    moved_from: str | None = None


@dataclass(frozen=True)
class Run:
    """This is an open record."""

    written_at: datetime
    files: list[WrittenFile]
    """They are in the order of writing. A run that was killed may not have reached them all."""
    archive: zipfile.ZipFile


def records_folder() -> Path:
    if chosen := os.environ.get(STATE_VARIABLE):
        return Path(chosen) / "undo"
    import platformdirs

    return platformdirs.user_state_path("mlagents-migrate", appauthor=False) / "undo"


class UndoRecord:
    """A record is saved as unfinished before the first file is swapped, and replaces the last one when the run ends."""

    def __init__(self, root: Path) -> None:
        self._root, name = root, records_folder() / project_key(root)
        self._finished, self._unfinished = name.with_suffix(".zip"), name.with_suffix(".unfinished.zip")

    @property
    def is_unfinished(self) -> bool:
        return self._unfinished.exists()

    @property
    def exists(self) -> bool:
        return self.is_unfinished or self._finished.exists()

    def save(self, writes: Sequence[FileWrite], continued: Run | None) -> Path:
        """Writes a draft for `begin`. An interrupted run that this one continues is undone along with it."""
        draft = self._finished.with_suffix(".tmp")
        draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    self._fill(archive, writes, continued)
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        return draft

    def begin(self, draft: Path) -> None:
        draft.replace(self._unfinished)

    def finish(self) -> None:
        self._unfinished.replace(self._finished)
        self._make_room()

    def drop(self) -> None:
        self._finished.unlink(missing_ok=True)
        self._unfinished.unlink(missing_ok=True)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Run]:
        """Raises `MigrateError` for a record that is damaged or from a later release."""
        file = self._unfinished if self.is_unfinished else self._finished
        try:
            with zipfile.ZipFile(file) as archive:
                run = json.loads(archive.read(_RUN))
                if run["version"] != FORMAT_VERSION:
                    raise MigrateError(f"{file} was written by a later release of migrate. Undo with that release.")
                files = [WrittenFile(**written) for written in run["files"]]
                yield Run(datetime.fromisoformat(run["written_at"]), files, archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as fault:
            raise MigrateError(
                f"The record of the last run, {file}, is damaged ({fault}), so no file was restored. "
                "Restore the project from version control or a backup."
            ) from fault

    def _fill(self, archive: zipfile.ZipFile, writes: Sequence[FileWrite], continued: Run | None) -> None:
        kept = set[str]()

        def keep(content: bytes) -> str:
            if (name := digest(content)) not in kept:
                kept.add(name)
                archive.writestr(name, content)
                if archive.start_dir > MAX_BYTES:
                    raise OSError(f"the old contents take more than {MAX_BYTES >> 20} MB when compressed")
            return name

        files = list(continued.files) if continued else []
        for earlier in files:
            if continued and earlier.before:
                keep(continued.archive.read(earlier.before))
        for write in writes:
            before = write.before
            name = None if before is None else keep(before)
            files.append(WrittenFile(write.path, name, digest(write.after), write.moved_from))
        run = {
            "version": FORMAT_VERSION,
            "project": str(self._root),
            "written_at": datetime.now().astimezone().isoformat(timespec="seconds"),
            "files": list(map(asdict, files)),
        }
        archive.writestr(_RUN, json.dumps(run))

    def _make_room(self) -> None:
        others = {file: file.stat() for file in self._finished.parent.iterdir() if file != self._finished}
        room = MAX_BYTES - self._finished.stat().st_size
        for count, file in enumerate(sorted(others, key=lambda file: -others[file].st_mtime_ns), 2):
            room -= others[file].st_size
            if room < 0 or count > MAX_RECORDS:
                file.unlink()
