"""Shows a project's files as they are, or as a plan would leave them."""

import os
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import Any

from migrator.unity.files.project_files import Fact, Project, guid_in, guids_in
from migrator.unity.files.spool import Stored
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.intact import require_text

_MAX_RECENT_BYTES = 24 << 20


class PlannedFiles:
    """A view of a project's files, in which the `planned` contents replace those on disk.

    `as_read` is a view of the files on disk. If it is given, locations in planned files point into those.
    """

    def __init__(
        self,
        project: Project,
        planned: Mapping[str, Stored] = {},
        as_read: "PlannedFiles | None" = None,
        moved_away: frozenset[str] = frozenset(),
    ) -> None:
        self.moved_away = moved_away
        self.project, self.planned, self._as_read = project, dict(planned), as_read
        self._recent: OrderedDict[str, Asset] = OrderedDict()
        self._recent_bytes = 0
        self._intact: set[str] = set()
        self._facts: dict[tuple[str, Callable[[bytes], Any]], Any] = {}

    def with_contents(self, contents: Mapping[str, bytes]) -> "PlannedFiles":
        """Returns a view in which these files have changed too. It keeps what is known about the others."""
        planned = self.planned | {path: partial(bytes, content) for path, content in contents.items()}
        view = PlannedFiles(self.project, planned, self._as_read, self.moved_away)
        view._facts = {key: fact for key, fact in self._facts.items() if key[0] not in contents}
        return view

    def exists(self, path: str) -> bool:
        """Tells whether the file is there. It may lie outside the folders that Unity imports, as the settings do."""
        if path in self.planned or path in self.moved_away:
            return path in self.planned
        is_imported = path.startswith(("Assets/", "Packages/"))
        return path in self.project.files or (not is_imported and os.path.isfile(self.project.root / path))  # noqa: PTH113

    def everything_under(self, folder: str) -> list[str]:
        """Returns all files in a folder, also those that Unity ignores. A link to a folder counts as one file."""
        root, paths = self.project.root, {path for path in self.planned if path.startswith(f"{folder}/")}
        for parent, folders, names in os.walk(root / folder):
            links = (name for name in folders if Path(parent, name).is_symlink())
            paths.update(Path(parent, name).relative_to(root).as_posix() for name in (*names, *links))
        return sorted(paths - self.moved_away)

    def with_metas(self, paths: set[str]) -> set[str]:
        """Returns the paths together with their `.meta` files, and those of the folders that would be left empty."""
        leaving = paths | {f"{path}.meta" for path in paths if self.exists(f"{path}.meta")}
        folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents if len(folder.parts) > 1}
        for folder in sorted(folders, key=len, reverse=True):
            if self.exists(f"{folder}.meta") and leaving.issuperset(self.everything_under(folder)):
                leaving.add(f"{folder}.meta")
        return leaving

    def with_suffix(self, *suffixes: str) -> list[str]:
        """Returns the listed files with one of these suffixes that the plan leaves in their place."""
        return [path for path in self.project.with_suffix(*suffixes) if path not in self.moved_away]

    def read(self, path: str) -> bytes:
        return self.planned[path]() if path in self.planned else self.project.read(path)

    def fact(self, path: str, compute: Callable[[bytes], Fact]) -> Fact:
        """Works like `Project.fact`, but on the planned content where the file has one."""
        if path not in self.planned:
            return self.project.fact(path, compute)
        if (path, compute) not in self._facts:
            self._facts[path, compute] = compute(self.read(path))
        value: Fact = self._facts[path, compute]
        return value

    def guids_in(self, asset: str) -> list[str]:
        """Returns every GUID that the asset mentions."""
        return self.fact(asset, guids_in).split()

    def path_of(self, guid: str) -> str | None:
        """Returns the file that a `.meta` gives this GUID. The file itself may be missing."""
        path = self._planned_guids.get(guid) or self.project.path_of(guid)
        return None if path in self.moved_away else path

    def asset(self, path: str) -> Asset:
        """Returns the file as an `Asset`. Raises `AssetError` if it is not whole Unity text."""
        if self._as_read and path not in self.planned:
            return self._as_read.asset(path)
        if path in self._recent:
            self._recent.move_to_end(path)
            return self._recent[path]
        asset = Asset(path, self.read(path), self._as_read.asset(path) if self._as_read else None)
        if path not in self.planned and path not in self._intact:
            require_text(asset)
            self._intact.add(path)
        self._recent[path] = asset
        self._recent_bytes += len(asset.content)
        if self.planned or not self.project.fits_in_memory:
            self._drop_oldest()
        return asset

    def _drop_oldest(self) -> None:
        while self._recent_bytes > _MAX_RECENT_BYTES and len(self._recent) > 1:
            self._recent_bytes -= len(self._recent.popitem(last=False)[1].content)

    def readable_asset(self, guid: str) -> Asset | None:
        """Returns the prefab, scene or `.asset` with this GUID, if it is there and can be read."""
        path = self.path_of(guid)
        if path is None or not self.exists(path):
            return None
        try:
            return self.asset(path)
        except AssetError:
            return None

    @cached_property
    def _planned_guids(self) -> dict[str, str]:
        metas = (path for path in self.planned if path.endswith(".meta"))
        found = ((guid_in(self.read(meta)), meta) for meta in metas)
        return {guid: meta.removesuffix(".meta") for guid, meta in found if guid}
