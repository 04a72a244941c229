"""Keeps an undo record of each run that wrote files, in the user's state folder.

A record is a zip file. Its `run.json` lists the steps, and each replaced content is a member named by its SHA-256.
The file is named `PROJECT.RUN.KIND.zip`, where RUN is the same for all the projects that one command wrote.
"""

import contextlib
import json
import os
import re
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import platformdirs

from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.writing.transaction import FileStep, Transaction

FORMAT_VERSION = 1
MAX_BYTES, MAX_RECORDS = 1 << 30, 1000
"""The limits of all of a user's records together."""
STATE_VARIABLE = "MIGRATE_STATE_DIR"

_RUN_MEMBER = "run.json"
# 0.2.0 kept one record for each project, named `PROJECT.zip` or `PROJECT.unfinished.zip`.
_RECORD_NAME = re.compile(r"(?P<project>\w{16})(?:\.(?P<run>\d{20})\.(?P<kind>\w+)|\.unfinished)?\.zip")


@dataclass(frozen=True)
class Run:
    """The contents of an open undo record."""

    written_at: datetime
    steps: list[FileStep]
    archive: zipfile.ZipFile


@dataclass(frozen=True)
class UndoRecord:
    """The zip file that holds what is needed to undo one run in one project."""

    file: Path
    project: str
    run_id: str
    """Later runs have greater IDs."""
    is_upgrade: bool

    @contextlib.contextmanager
    def opened(self) -> Iterator[Run]:
        """Opens the record. Raises `MigrateError` if it is damaged or from a later release."""
        try:
            with zipfile.ZipFile(self.file) as archive:
                run = json.loads(archive.read(_RUN_MEMBER))
                if run["version"] != FORMAT_VERSION:
                    raise MigrateError(
                        f"{self.file} was written by a later release of migrate. Undo with that release."
                    )
                steps = [FileStep(**step) for step in run["files"]]
                yield Run(datetime.fromisoformat(run["written_at"]), steps, archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as fault:
            raise MigrateError(
                f"The record of the last run, {self.file}, is damaged ({fault}), so no file was restored. "
                "Restore the project from version control or a backup."
            ) from fault


def records_folder() -> Path:
    if chosen := os.environ.get(STATE_VARIABLE):
        return Path(chosen) / "undo"
    return platformdirs.user_state_path("mlagents-migrate", appauthor=False) / "undo"


def new_run_id() -> str:
    """Returns an ID that is greater than that of every record, even if the clock has been set back."""
    return _as_id(max([time.time_ns(), *(int(record.run_id) + 1 for record in _all_records())]))


def records_of(root: Path) -> list[UndoRecord]:
    """Returns a project's records, oldest first."""
    project = _project_key(root)
    return [record for record in _all_records() if record.project == project]


def save(transaction: Transaction) -> None:
    """Saves the undo record of a transaction that is about to replace files. Raises `OSError` if it cannot."""
    folder = records_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = folder / "draft.tmp"
    try:
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                _write_record(archive, transaction)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(_file_for(transaction))
    finally:
        draft.unlink(missing_ok=True)


def forget(transaction: Transaction) -> None:
    """Deletes the record of a transaction that was rolled back, if it has one."""
    with contextlib.suppress(OSError):
        _file_for(transaction).unlink()


def prune(run_id: str) -> None:
    """Deletes records until the rest are within the limits: first the oldest updates, then the oldest upgrades."""
    with contextlib.suppress(OSError):
        sizes = {record: record.file.stat().st_size for record in _all_records()}
        total, count = sum(sizes.values()), len(sizes)
        for record in sorted(sizes, key=lambda record: record.is_upgrade):
            if record.run_id != run_id and (total > MAX_BYTES or count > MAX_RECORDS):
                record.file.unlink()
                total, count = total - sizes[record], count - 1


def _write_record(archive: zipfile.ZipFile, transaction: Transaction) -> None:
    for name, path in {step.before: step.path for step in transaction.steps if step.before}.items():
        archive.writestr(name, (transaction.root / path).read_bytes())
        if archive.start_dir > MAX_BYTES:
            raise OSError(f"the old contents take more than {MAX_BYTES >> 20} MB when compressed")
    run = {
        "version": FORMAT_VERSION,
        "project": str(transaction.root),
        "written_at": datetime.now().astimezone().isoformat(timespec="seconds"),
        "files": list(map(asdict, transaction.steps)),
    }
    archive.writestr(_RUN_MEMBER, json.dumps(run))


def _all_records() -> list[UndoRecord]:
    records = []
    for file in records_folder().glob("*.zip"):
        if name := _RECORD_NAME.fullmatch(file.name):
            run_id = name["run"] or _as_id(file.stat().st_mtime_ns)
            records.append(UndoRecord(file, name["project"], run_id, is_upgrade=name["kind"] != "update"))
    return sorted(records, key=lambda record: record.run_id)


def _as_id(nanoseconds: int) -> str:
    return f"{nanoseconds:020}"


def _file_for(transaction: Transaction) -> Path:
    return records_folder() / f"{_project_key(transaction.root)}.{transaction.run_id}.{transaction.kind}.zip"


def _project_key(root: Path) -> str:
    return digest(os.fsencode(os.path.normcase(root)))[:16]
