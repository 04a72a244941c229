"""Judges whether a file that cannot be searched may hold the values that a rename is about."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from migrator.findings import Finding
from migrator.project.relevance import is_baked_data
from migrator.serialization.saved_class import COMPONENT_BASES, SavedClass
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import mentioned_guids
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.unity.text import binary
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import LFS_POINTER

_FOR_COMPONENTS = (*INSTANCE_HOLDERS, ".anim", ".preset", ".playable", ".meta")
"""The suffixes of the files that can hold a component's values."""


class Unreadable:
    """A file or a folder that cannot be searched. `finding` says what is wrong with it."""

    def __init__(self, files: PlannedFiles, finding: Finding) -> None:
        self._files, self.finding, self.path = files, finding, finding.path

    def may_hold(self, owner: SavedClass, is_wanted_script: Callable[[str], bool]) -> bool:
        """Tells whether it may have values of a class, which only objects with one of the wanted scripts can hold."""
        if self._guids is not None:
            return any(map(is_wanted_script, self._guids))
        is_folder, is_component = not self._files.exists(self.path), owner.outside_base in COMPONENT_BASES
        return is_folder or not is_component or has_suffix(self.path, *_FOR_COMPONENTS)

    def may_have_word(self, words: Iterable[bytes]) -> bool:
        return self._text is None or any(re.search(rb"%s(?!\w)" % re.escape(word), self._text) for word in words)

    @cached_property
    def _text(self) -> bytes | None:
        """The content, if it is whole text that just cannot be parsed."""
        try:
            content = self._files.read(self.path)
        except AssetError:
            return None
        is_partial = self.finding.code == "truncated-asset" or content.startswith(LFS_POINTER)
        return None if is_partial or binary.is_binary(content) or b"\0" in content else content

    @cached_property
    def _guids(self) -> set[str] | None:
        """The GUIDs that the file and the prefabs in it mention, or None if they are not all known."""
        if self._is_unread_baked_data():
            return set()
        guids, seen, pending = set[str](), {self.path}, [self.path]
        while pending:
            mentioned = mentioned_guids(self._files, path := pending.pop())
            if mentioned is None:
                return None
            guids.update(mentioned)
            if has_suffix(path, *INSTANCE_HOLDERS):
                prefabs = self._prefabs_among(mentioned) - seen
                seen |= prefabs
                pending += prefabs
        return guids

    def _is_unread_baked_data(self) -> bool:
        """Tells whether it is a mesh, a terrain or the like, whose content is not there to be searched."""
        is_unread = self.finding.code in ("lfs-pointer", "too-large")
        may_hold_scripts = has_suffix(self.path, *_FOR_COMPONENTS, ".controller")
        return is_unread and not may_hold_scripts and is_baked_data(self._files.project, self.path)

    def _prefabs_among(self, guids: list[str]) -> set[str]:
        paths = filter(None, map(self._files.path_of, guids))
        return {path for path in paths if has_suffix(path, ".prefab") and self._files.exists(path)}
