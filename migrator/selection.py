"""From the paths that a user names to projects, and to the assets to rewrite and to check in each."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from migrator.findings import MigrateError
from migrator.mlagents.installed import LOCK, MANIFEST
from migrator.settings import SETTINGS_FILE
from migrator.unity.listing import root_above, roots_below
from migrator.unity.project import Project
from migrator.unity.scripts import Scripts

_WHOLE_PROJECT = (SETTINGS_FILE, MANIFEST, LOCK)
_LINK = re.compile(
    rb"m_(?:Model: |SourcePrefab: |ParentPrefab: |Model\s+value:\s+objectReference: )"
    rb"\{fileID: -?\d+,\s+guid: (\w{32})"
)


@dataclass(frozen=True)
class Selection:
    named: frozenset[str]
    """Every file at or under the paths."""
    rewritten: frozenset[str]
    checked: frozenset[str]
    """The rewritten assets, and those that depend on a named file."""
    folders: tuple[str, ...]

    def covers(self, path: str) -> bool:
        """Whether a path was named or lies in a named folder, even if it is no file that can be listed."""
        return path in self.named or path.startswith(self.folders)


def paths_by_project(paths: Iterable[str | os.PathLike[str]], ignore_strays: bool = False) -> dict[Path, list[str]]:
    """Each project's root, with the named paths relative to it; "." is the root itself."""
    projects = defaultdict(list)
    for given in map(Path, paths):
        if not os.path.lexists(given):
            raise MigrateError(f"{given}: no such file or folder. Name a Unity project, or something inside one.")
        path = _located(given)
        if root := root_above(path):
            projects[root].append(path.relative_to(root).as_posix())
        elif roots := list(roots_below(path)):
            for root in roots:
                projects[root].append(".")
        elif not ignore_strays or path.is_dir():
            raise MigrateError(f"{given} is in no Unity project: no folder above or below it holds an Assets folder.")
    return dict(projects)


def _located(given: Path) -> Path:
    """The real path, unless a symbolic link would take it out of the project in which it was named."""
    spelled, real = Path(os.path.abspath(given)), Path(os.path.realpath(given))  # noqa: PTH100 (keeps links)
    root = root_above(spelled)
    if root is None or real.is_relative_to(root.resolve()):
        return real
    return root.resolve() / spelled.relative_to(root)


def select(project: Project, scripts: Scripts, paths: list[str], is_left_out: Callable[[str], bool]) -> Selection:
    files = {path.removesuffix(".meta") for path in paths}
    folders = tuple("" if path == "." else f"{path}/" for path in paths if path not in project.files)
    named = files | {path for path in project.files if path.startswith(folders)} if folders else files
    assets = [path for path in project.assets if not is_left_out(path)]
    rewritten = frozenset(named.intersection(assets) - project.listing.linked)
    if files.intersection(_WHOLE_PROJECT) or rewritten.issuperset(assets):
        return Selection(frozenset(named), rewritten, frozenset(assets), folders)

    changed_scripts = [path for path in named if path.endswith(".cs") and path in project.files]
    sources = named | scripts.heirs(changed_scripts)
    orphans = _with_broken_links(project, assets) if any(path.endswith(".meta") for path in paths) else set()
    dependents = project.dependents(sources | orphans, project.assets) | orphans | named
    return Selection(frozenset(named), rewritten, frozenset(dependents.intersection(assets)), folders)


def _with_broken_links(project: Project, assets: list[str]) -> set[str]:
    """A changed `.meta` may have had another GUID, and whatever used that one now leads nowhere."""
    links = {path: project.fact(path, "links", _links_in).split() for path in assets}
    return {path for path, guids in links.items() if not all(map(project.path_of, guids))}


def _links_in(content: bytes) -> str:
    return b" ".join(sorted(set(_LINK.findall(content)))).decode().lower()
