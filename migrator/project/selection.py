"""Turns the paths that a user names into projects, and into the assets to rewrite and to check in each."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from migrator.csharp.classes import Scripts
from migrator.findings import MigrateError
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.project.manifest import LOCK, MANIFEST
from migrator.project.record import RECORD_FILE
from migrator.project.settings import SETTINGS_FILE
from migrator.unity.files.listing import has_settings, root_above, roots_below
from migrator.unity.files.project_files import Project
from migrator.unity.suffixes import has_suffix

BASELINE_FILE = "migrate-baseline.json"
PROJECT_WIDE_FILES = (SETTINGS_FILE, BASELINE_FILE, RECORD_FILE, MANIFEST, LOCK)
"""If one of these files is named, every asset is checked."""
_LINK = re.compile(
    rb"m_(?:Model: |SourcePrefab: |ParentPrefab: |Model\s+value:\s+objectReference: )"
    rb"\{fileID: -?\d+,\s+guid: (\w{32})"
)


class Selection(NamedTuple):
    """The files of one project that a run covers."""

    named: frozenset[str]
    """Every file at or under the paths that the user named."""
    rewritten: frozenset[str]
    """The named assets that may be rewritten."""
    checked: frozenset[str]
    """The rewritten assets, and those that depend on a named file."""
    folders: tuple[str, ...]
    """The named folders, each ending in a slash. The project's root is the empty string."""
    is_whole_project: bool
    """Whether every asset is checked."""
    outer_folders: tuple[str, ...]
    """The named folders that hold the project, as paths from its root, such as ".."."""

    @property
    def names_project(self) -> bool:
        """Whether the project's root or its Assets folder was named."""
        return "" in self.folders or "Assets/" in self.folders

    @property
    def covers_scripts(self) -> bool:
        return self.is_whole_project or any(has_suffix(path, ".cs", ".asmdef") for path in self.named)

    def checks(self, path: str) -> bool:
        """Tells whether the run checks a file that is no asset, such as a script."""
        return self.is_whole_project or path in self.named

    def names(self, path: str) -> bool:
        """Tells whether the file itself was named, and not just a folder around it."""
        return path in self.named and not path.startswith(self.folders)

    def covers(self, path: str) -> bool:
        """Tells whether a path was named or lies in a named folder, even if it is not among the listed files."""
        return path in self.named or path.startswith(self.folders)


def paths_by_project(paths: Iterable[str | os.PathLike[str]], ignore_strays: bool = False) -> dict[Path, list[str]]:
    """Returns each project's root, with the named paths relative to it; "." is the root itself."""
    projects = defaultdict[Path, list[str]](list)
    names_in = cache(_names_in)
    for given in map(Path, paths):
        if not os.path.lexists(given):
            raise MigrateError(f"{given}: no such file or folder. Name a Unity project, or something inside one.")
        path = _resolved(given)
        root = root_above(path)
        is_certain = root is not None and (has_settings(root) or path.is_relative_to(root / "Assets"))
        if roots := [] if is_certain else _projects_below(path):
            for below in roots:
                projects[below] += dict.fromkeys([".", Path(os.path.relpath(path, below)).as_posix()])
        elif root:
            projects[root].append(as_listed(root, path.relative_to(root), names_in))
        elif not ignore_strays or path.is_dir():
            raise MigrateError(f"{given} is in no Unity project: no folder above or below it holds an Assets folder.")
    return dict(projects)


def _projects_below(folder: Path) -> list[Path]:
    """Returns the projects below a folder, without those that only have an `Assets` folder and lie around another."""
    roots = list(roots_below(folder))
    return [root for root in roots if not any(root in other.parents for other in roots)]


def _names_in(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in folder.iterdir()}
    except OSError:
        return set()


def as_listed(root: Path, inside: Path, names_in: Callable[[Path], set[str]] = _names_in) -> str:
    """Returns a path relative to `root`, spelled as the file system lists it.

    macOS also opens a file under another case or Unicode form, so the user's spelling may differ.
    """
    listed = Path()
    for part in inside.parts:
        names = names_in(root / listed)
        alike = (name for name in names if folded(name) == folded(part))
        listed /= part if part in names else min(alike, default=part)
    return listed.as_posix()


def folded(name: str) -> str:
    """Returns a name in a form for comparing, which ignores case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def _resolved(given: Path) -> Path:
    """Returns the real path, unless a symbolic link would take it out of the project in which it was named."""
    spelled, real = Path(os.path.abspath(given)), Path(os.path.realpath(given))  # noqa: PTH100 (keeps links)
    root = root_above(spelled)
    if root is None or real.is_relative_to(root.resolve()):
        return real
    return root.resolve() / spelled.relative_to(root)


def select(project: Project, scripts: Scripts, paths: list[str], assets: list[str]) -> Selection:
    """Returns the files that a run on these paths covers. `assets` are the project's assets that are not left out."""
    outer_folders = tuple(path for path in paths if set(path.split("/")) == {".."})
    paths = [path for path in paths if path not in outer_folders]
    files = {path.removesuffix(".meta") for path in paths}
    folders = tuple("" if path == "." else f"{path}/" for path in paths if path not in project.files)
    named = files | {path for path in project.files if path.startswith(folders)} if folders else files
    rewritten = frozenset(named.intersection(assets) - project.listing.linked)
    if files.intersection(PROJECT_WIDE_FILES) or rewritten.issuperset(assets):
        return Selection(frozenset(named), rewritten, frozenset(assets), folders, True, outer_folders)

    changed_scripts = [path for path in named if has_suffix(path, ".cs") and path in project.files]
    sources = named | scripts.heirs(changed_scripts)
    linked_to = (path for path in named if has_suffix(path, ".prefab", *MODEL_SUFFIXES))
    may_break_links = any(path.endswith(".meta") for path in paths) or not all(map(project.guid_of, linked_to))
    orphans = _with_broken_links(project, assets) if may_break_links else set()
    dependents = project.dependents(sources | orphans, project.assets) | orphans | named
    checked = frozenset(dependents.intersection(assets))
    return Selection(frozenset(named), rewritten, checked, folders, False, outer_folders)


def _with_broken_links(project: Project, assets: list[str]) -> set[str]:
    """Returns the assets that refer to a model or prefab by a GUID that no file has.

    When a `.meta` is changed or lost, its old GUID is unknown, so this is the only way to find what used it.
    """
    links = {path: project.fact(path, _links_in).split() for path in assets}
    return {path for path, guids in links.items() if not all(map(project.path_of, guids))}


def _links_in(content: bytes) -> str:
    return b" ".join(sorted(set(_LINK.findall(content)))).decode().lower()
