"""Reads a project's package manifest, its lock file, and the package.json of each embedded or local package."""

import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from migrator.findings import Finding, Location, warning
from migrator.mlagents.editors import Editor
from migrator.project.json_text import JsonText
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.intact import LFS_POINTER, lfs_pointer, merge_conflict

PACKAGE = "com.unity.ml-agents"
MANIFEST, LOCK = "Packages/manifest.json", "Packages/packages-lock.json"
EDITOR_VERSION = "ProjectSettings/ProjectVersion.txt"
DEPENDENCIES = "dependencies"


class Packages:
    """A project's Package Manager files."""

    def __init__(self, root: Path, planned: PlannedFiles | None = None) -> None:
        """With `planned`, it reads the files as a plan would leave them."""
        self.root = root
        self._planned = planned.planned if planned else {}
        self._moved_away = planned.moved_away if planned else frozenset[str]()
        self.findings: list[Finding] = []
        self.unreadable: dict[str, Exception] = {}
        """The files that exist and are not JSON, each with the cause."""
        self._texts: dict[str, JsonText | None] = {}
        self.wanted = self.table(MANIFEST, DEPENDENCIES)
        """The dependencies in the manifest."""
        self.locked = self.table(LOCK, DEPENDENCIES)
        """The dependencies in the lock file."""

    def text(self, path: str) -> JsonText | None:
        """Returns a JSON file, or None if it is absent or unreadable. The result is shared, so copy it to edit it."""
        if path not in self._texts:
            exists = path in self._planned or os.path.isfile(self.root / path)  # noqa: PTH113 (never raises)
            self._texts[path] = self._read(path) if exists and path not in self._moved_away else None
        return self._texts[path]

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """Returns the object at those keys of a JSON file. It is empty where there is none."""
        text = self.text(path)
        return text.get(*keys) if text else {}

    @cached_property
    def embedded(self) -> dict[str, str]:
        """The folder of each embedded package, by the package's name."""
        folders: dict[str, str] = {}
        for file in sorted(self.root.glob("Packages/*/package.json")):
            folder = f"Packages/{file.parent.name}"
            if f"{folder}/package.json" not in self._moved_away:
                folders.setdefault(str(self.table(f"{folder}/package.json").get("name", file.parent.name)), folder)
        return folders

    @cached_property
    def editor(self) -> Editor | None:
        """The Unity version that last opened the project, or None if that cannot be read."""
        try:
            found = re.search(rb"m_EditorVersion: *(\d{1,4}\.\d{1,4}[\w.]*)", (self.root / EDITOR_VERSION).read_bytes())
        except OSError:
            return None
        return Editor(found[1].decode()) if found else None

    def folder_of(self, name: str) -> str | None:
        """Returns the folder of an embedded or `file:` package, which may be missing."""
        return self.embedded.get(name) or local_folder(self.wanted.get(name))

    def description(self, name: str) -> dict[str, Any]:
        """Returns the package.json of an embedded or `file:` package. It is empty for any other."""
        folder = self.folder_of(name)
        return self.table(f"{folder}/package.json") if folder else {}

    def local_folders(self) -> tuple[str, ...]:
        """Returns the folders of `file:` packages other than ML-Agents, absolute or relative to the project."""
        folders = (local_folder(spec) for name, spec in self.wanted.items() if not name.startswith(PACKAGE))
        return tuple(folder for folder in folders if folder and os.path.isdir(self.root / folder))  # noqa: PTH112 (never raises)

    def _read(self, path: str) -> JsonText | None:
        content = b""
        try:
            content = self._planned[path]() if path in self._planned else (self.root / path).read_bytes()
            return JsonText(content)
        except (OSError, ValueError) as failure:
            self.unreadable[path] = failure
            self.findings.append(merge_conflict(path, content) or _not_json(path, content, failure))
            return None


def local_folder(spec: object) -> str | None:
    """Returns the folder that a `file:` entry of the manifest names."""
    if not isinstance(spec, str) or not spec.startswith("file:") or "\0" in spec:
        return None
    folder = spec.removeprefix("file:").replace("\\", "/").rstrip("/")
    if PureWindowsPath(folder.lstrip("/")).is_absolute():
        return folder.lstrip("/")
    return folder.removeprefix("../") if folder.startswith("../") else str(PurePosixPath("Packages", folder))


def _not_json(path: str, content: bytes, failure: Exception) -> Finding:
    if content.startswith(LFS_POINTER):
        return lfs_pointer(path)
    where = Location(path, getattr(failure, "lineno", 1))
    message = f"This is not readable JSON, so no ML-Agents release was taken from it: {failure}."
    return warning("malformed-asset", where, message, "Correct it, or restore it from version control.")
