"""Finds where a project starts, and lists the files that Unity sees in it."""

import os
import stat
import sys
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from migrator.findings import Finding, Location, warning
from migrator.unity.suffixes import has_suffix

INSTANCE_HOLDERS = (".prefab", ".unity")
"""The suffixes of the files that can contain prefab instances."""
ASSET_SUFFIXES = (*INSTANCE_HOLDERS, ".asset")
RETIRED = "ML-Agents-retired"
"""The folder at the project's root into which an upgrade moves a copy of the SDK. Unity does not look into it."""
GENERATED_FOLDERS = ("Library", "Temp", "Logs", "obj", "node_modules", RETIRED)


def is_hidden(name: str) -> bool:
    """Tells whether Unity ignores a file or folder of this name."""
    return name.startswith(".") or name.endswith(("~", ".tmp")) or name.lower() == "cvs"


def has_settings(folder: Path) -> bool:
    return (folder / "ProjectSettings").is_dir()


def is_root(folder: Path) -> bool:
    """Tells whether the folder is the root of a Unity project."""
    # A folder named Assets inside a project has a .meta; the project's own has none.
    if RETIRED in (folder.name, folder.parent.name):
        return False
    return (folder / "Assets").is_dir() and (has_settings(folder) or not (folder / "Assets.meta").exists())


def root_above(path: Path) -> Path | None:
    """Returns the root of the project that the path lies in, or None."""
    roots = [folder for folder in (path, *path.parents) if is_root(folder)]
    enclosing = [root for root in roots if has_settings(root) and path.is_relative_to(root / "Assets")]
    return next(iter(enclosing or roots), None)


def roots_below(folder: Path) -> Iterator[Path]:
    """Yields the root of each project in the folder, at any depth.

    The search goes on beside an `Assets` folder without ProjectSettings, which may only hold a repository's pictures.
    """
    for parent, folders, _ in os.walk(folder):
        if "Assets" in folders and is_root(Path(parent)):
            yield Path(parent)
            folders[:] = [] if has_settings(Path(parent)) else [name for name in folders if name != "Assets"]
        folders[:] = sorted(name for name in folders if not is_hidden(name) and name not in GENERATED_FOLDERS)


if sys.platform == "win32":

    def _is_link(entry: os.DirEntry[str]) -> bool:
        """Tells whether the entry is a symbolic link or a junction, which is how Windows usually links folders."""
        return entry.is_symlink() or entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT

else:
    _is_link = os.DirEntry[str].is_symlink


class Listing:
    """The files under `Assets` and `Packages`, and under the `outside` folders, which are used as packages."""

    def __init__(self, root: Path, outside: tuple[str, ...] = ()) -> None:
        self.files: dict[str, os.DirEntry[str]] = {}
        self.linked: set[str] = set()
        """Files that lie outside the project. They are read, and never written."""
        self.findings: list[Finding] = []
        self._root = root
        self._walked = [(root / top).resolve() for top in ("Assets", "Packages")]
        for top in ("Assets", "Packages"):
            if (root / top).is_dir():
                self._walk(top, is_linked=False)
        for folder in outside:
            if self._claim(root / folder):
                is_inside = not Path(folder).is_absolute() and (root / folder).resolve() == root.resolve() / folder
                self._walk(folder, is_linked=not is_inside)

    @property
    def unreadable_folders(self) -> list[Finding]:
        """A finding for each folder whose files could not be listed."""
        return [found for found in self.findings if found.code == "unreadable-file"]

    def _walk(self, top: str, is_linked: bool) -> None:
        pending = [(top, str(self._root / top), is_linked)]
        while pending:
            folder, on_disk, is_linked = pending.pop()
            for entry in self._entries(folder, on_disk):
                path, is_link = f"{folder}/{entry.name}", _is_link(entry)
                if is_hidden(entry.name) or (is_link and not self._may_follow(path)):
                    continue
                if entry.is_dir():
                    pending.append((path, entry.path, is_linked or is_link))
                elif entry.is_file():
                    self.files[path] = entry
                    if is_linked or is_link:
                        self.linked.add(path)

    def _entries(self, folder: str, on_disk: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(on_disk) as entries:
                return sorted(entries, key=attrgetter("name"))
        except OSError as failure:
            self.findings.append(unreadable(folder, failure))
            return []

    def _may_follow(self, path: str) -> bool:
        """Tells whether to follow a symbolic link, and warns of one that is skipped or brings outside assets."""
        link = self._root / path
        if not os.path.exists(link):  # noqa: PTH110 (never raises)
            problem = "leads nowhere, or in a circle, so it was skipped"
        elif not self._claim(link):
            problem = "leads to files that the project already holds, so it was skipped"
        elif link.is_dir() or has_suffix(path, *ASSET_SUFFIXES):
            message = "This symbolic link leads out of the project. Its files were read, but are never rewritten."
            help = "Run migrate on the project that owns them, or copy them into this one."
            self.findings.append(warning("symbolic-link", Location(path), message, help))
            return True
        else:
            return True
        self.findings.append(
            warning("symbolic-link", Location(path), f"This symbolic link {problem}.", "Repair or remove the link.")
        )
        return False

    def _claim(self, path: Path) -> bool:
        """Notes that a path is about to be listed. Returns False instead if that would list a file twice."""
        real = path.resolve()
        if any(real.is_relative_to(walked) or walked.is_relative_to(real) for walked in self._walked):
            return False
        if real.is_dir():
            self._walked.append(real)
        return True


def unreadable(path: str, failure: OSError) -> Finding:
    message = f"This could not be read, so it was not checked: {failure.strerror}."
    return warning("unreadable-file", Location(path), message, "Check its permissions, then run again.")
