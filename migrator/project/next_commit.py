"""Shows what refers to what in the next Git commit, which need not hold a project's files as they are on disk."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from migrator.csharp.classes import Scripts
from migrator.csharp.outline import outline
from migrator.project.git_index import Difference, Repository
from migrator.unity.files.listing import ASSET_SUFFIXES
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import guid_in, guids_in
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.intact import LFS_POINTER

NEEDED_SUFFIXES = (".prefab", ".asset", ".cs")
"""The suffixes of the files, other than models, that a commit has to hold if it refers to them."""
_TEXT_SUFFIXES = (*ASSET_SUFFIXES, ".anim", ".controller", ".playable", ".preset", ".cs", ".meta")


class NextCommit:
    """One project in the next commit. A file that the commit lacks is read from disk, so that it can be named."""

    def __init__(self, repository: Repository, files: PlannedFiles, scripts: Scripts) -> None:
        self._repository, self._files, self._scripts = repository, files, scripts
        root = self._files.project.root
        self.untracked = repository.untracked(root)
        """The files that are on disk, but not in the commit. Those that Git ignores are not among them."""
        unstaged = repository.unstaged_changes(root)
        self.differing = {change.path for change in unstaged}
        """The files that the commit holds otherwise than the disk does."""
        self.contents = self._earlier_contents(unstaged, *_TEXT_SUFFIXES)
        """The commit's version of the assets, scripts and `.meta` files among `differing`."""
        changes = repository.all_staged_changes(root)
        self.changed = {change.path for change in changes}
        """The files that this commit adds, changes or deletes."""
        self._replaced = [change for change in changes if change.before]

    def _earlier_contents(self, changes: list[Difference], *suffixes: str) -> dict[str, bytes]:
        blobs = {change.path: change.before for change in changes if has_suffix(change.path, *suffixes)}
        contents = self._repository.contents(blobs.values())
        return {path: contents[blob] for path, blob in blobs.items()}

    def holds(self, path: str) -> bool:
        return path in self.differing or (path in self._files.project.files and path not in self.untracked)

    @cached_property
    def assets(self) -> list[str]:
        differing = (path for path in self.differing if has_suffix(path, *ASSET_SUFFIXES))
        return sorted(filter(self.holds, {*self._files.project.assets, *differing}))

    def guid_of(self, path: str) -> str:
        meta = self.contents.get(f"{path}.meta")
        return self._files.project.guid_of(path) if meta is None else guid_in(meta)

    def path_of(self, guid: str) -> str | None:
        """Returns the file that has this GUID in the commit, or else on disk."""
        path = self._paths_by_differing_guid.get(guid) or self._files.path_of(guid)
        return path if path and (path in self.differing or self._files.exists(path)) else None

    @cached_property
    def _paths_by_differing_guid(self) -> dict[str, str]:
        metas = {path: guid_in(content) for path, content in self.contents.items() if path.endswith(".meta")}
        return {guid: meta.removesuffix(".meta") for meta, guid in metas.items() if guid}

    def guids_in(self, asset: str) -> list[str]:
        """Returns the GUIDs that an asset mentions. For one in Git LFS, the version on disk has to stand in."""
        content = self.contents.get(asset)
        if content is None or content.startswith(LFS_POINTER):
            return self._files.guids_in(asset)
        return guids_in(content).split()

    def users_of(self, guids: Collection[str], among: Iterable[str]) -> dict[str, list[str]]:
        """Returns, for each of these GUIDs that is in use, the assets that mention it."""
        users: dict[str, list[str]] = {}
        for asset in among:
            for guid in self.guids_in(asset):
                if guid in guids:
                    users.setdefault(guid, []).append(asset)
        return users

    def needed_by(self, paths: Iterable[str]) -> dict[str, str]:
        """Returns the files that these need, directly or not, each with a file of the commit that refers to it."""
        users: dict[str, str] = {}
        pending = sorted(paths, reverse=True)
        while pending:
            if self.holds(user := pending.pop()):
                new = set(self._needed_directly(user)) - users.keys() - {user}
                users |= dict.fromkeys(new, user)
                pending += sorted(new)
        return users

    def _needed_directly(self, path: str) -> Iterator[str]:
        """Yields the files that an asset refers to, or those with the base classes and other parts of a script."""
        if has_suffix(path, *ASSET_SUFFIXES):
            yield from filter(None, map(self.path_of, self.guids_in(path)))
        elif has_suffix(path, ".cs"):
            lineage = self._scripts.lineage(self._files.project.guid_of(path))
            yield from (part for script_class in lineage.classes for part, _, _ in script_class.parts)
            if lineage.beyond in self._differing_by_class:
                yield self._differing_by_class[lineage.beyond]

    @cached_property
    def _differing_by_class(self) -> dict[str, str]:
        return _by_class({path: source for path, source in self.contents.items() if has_suffix(path, ".cs")})

    @cached_property
    def former_guids(self) -> dict[str, str]:
        """The scripts, prefabs and `.asset` files that this commit deletes or gives a new GUID, by their old GUIDs."""
        metas = self._earlier_contents(self._replaced, *(f"{suffix}.meta" for suffix in NEEDED_SUFFIXES))
        former = {}
        for path in sorted({change.path.removesuffix(".meta") for change in self._replaced}):
            if has_suffix(path, *NEEDED_SUFFIXES):
                guid = guid_in(metas[f"{path}.meta"]) if f"{path}.meta" in metas else self.guid_of(path)
                if guid and not (self.holds(path) and self.holds(f"{path}.meta") and self.guid_of(path) == guid):
                    former[guid] = path
        return former

    def heirs_of_deleted_scripts(self) -> dict[str, list[str]]:
        """Returns, for each script that this commit deletes, those that still derive from one of its classes."""
        deleted = [change for change in self._replaced if not change.after and not self._files.exists(change.path)]
        declared_in = _by_class(self._earlier_contents(deleted, ".cs"))
        heirs: dict[str, list[str]] = {}
        for path in filter(self.holds, self._scripts.word_index.paths_with(*declared_in) if declared_in else ()):
            missing_base = self._scripts.lineage(self._files.project.guid_of(path)).beyond
            if missing_base in declared_in:
                heirs.setdefault(declared_in[missing_base], []).append(path)
        return heirs


def _by_class(sources: dict[str, bytes]) -> dict[str, str]:
    """Returns the paths of these scripts by the names of the types that they declare."""
    return {declared["name"]: path for path, source in sources.items() for declared in outline(source)}
