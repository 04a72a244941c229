"""Shows a project's files as they are, or as a plan would leave them."""

import gc
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from migrator.unity.asset import Asset, AssetError
from migrator.unity.intact import require_text
from migrator.unity.project import Fact, Project, guid_in, guids_in
from migrator.unity.spool import Stored

_KEPT_BYTES = 24 << 20
_UNCOLLECTED_BYTES = 96 << 20


class PlannedFiles:
    """With `as_read`, locations in planned files point into that view's files, which are those on disk."""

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
        self._recent_bytes = self._dropped_bytes = 0
        self._intact: set[str] = set()
        self._facts: dict[tuple[str, str], Any] = {}

    def with_contents(self, contents: Mapping[str, bytes]) -> "PlannedFiles":
        """Returns a view in which these files have changed too. It keeps what is known about the others."""
        planned = self.planned | {path: partial(bytes, content) for path, content in contents.items()}
        view = PlannedFiles(self.project, planned, self._as_read, self.moved_away)
        view._facts = {key: fact for key, fact in self._facts.items() if key[0] not in contents}
        return view

    def exists(self, path: str) -> bool:
        return path in self.planned or (path in self.project.files and path not in self.moved_away)

    def with_suffix(self, *suffixes: str) -> list[str]:
        """Returns the listed files with one of these suffixes that the plan leaves in their place."""
        return [path for path in self.project.with_suffix(*suffixes) if path not in self.moved_away]

    def read(self, path: str) -> bytes:
        return self.planned[path]() if path in self.planned else self.project.read(path)

    def fact(self, path: str, name: str, compute: Callable[[bytes], Fact]) -> Fact:
        """Works like `Project.fact`, but on the planned content where the file has one."""
        if path not in self.planned:
            return self.project.fact(path, name, compute)
        if (path, name) not in self._facts:
            self._facts[path, name] = compute(self.read(path))
        value: Fact = self._facts[path, name]
        return value

    def guids_in(self, asset: str) -> list[str]:
        """Returns every GUID that the asset mentions."""
        return self.fact(asset, "mentions", guids_in).split()

    def path_of(self, guid: str) -> str | None:
        """Returns the file that a `.meta` gives this GUID. The file itself may be missing."""
        path = self._planned_guids.get(guid) or self.project.path_of(guid)
        return None if path in self.moved_away else path

    def asset(self, path: str) -> Asset:
        """Raises `AssetError` for a file that is not whole Unity text."""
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
        while self._recent_bytes > _KEPT_BYTES and len(self._recent) > 1:
            size = len(self._recent.popitem(last=False)[1].content)
            self._recent_bytes -= size
            self._dropped_bytes += size
        # An asset and its documents refer to each other, so only the garbage collector frees them.
        if self._dropped_bytes > _UNCOLLECTED_BYTES:
            self._dropped_bytes = 0
            gc.collect()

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
