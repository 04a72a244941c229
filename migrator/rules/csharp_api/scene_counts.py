"""Counts the scripts, tags and colliders that a scene or a prefab has, with those of the prefabs in it.

The counts are rough. They come from the files' text, and so leave out what prefab instances override or remove.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from migrator.csharp.uses import Type
from migrator.project.context import Context
from migrator.unity.prefabs.prefab_graph import source_counts
from migrator.unity.suffixes import has_suffix

COLLIDERS = frozenset((64, 65, 135, 136, 143, 146, 58, 60, 61, 66, 68, 70))
"""Unity's class IDs of the colliders, in 3D and then in 2D."""

_COLLIDER = "collider"
_COUNTED = re.compile(
    rb"\n(?:  m_TagString: (?!Untagged)([^\r\n]+)|  m_Script: \{fileID: 11500000,\s+guid: (\w{32})"
    rb"|--- !u!(\d{1,10}) &-?\d+( stripped)?)"
)
_SPAWNED = 2
"""How often an asset counts that a field refers to, since a script can create any number of it."""


class SceneCounts:
    def __init__(self, context: Context) -> None:
        self._files = context.files
        self._checked = {path for path in context.selection.checked if has_suffix(path, ".unity", ".prefab", ".asset")}
        self._counts: dict[str, Counter[str]] = {}

    def components(self, path: str, classes: Iterable[Type]) -> int:
        return sum(self._in(path)[key] for key in self._keys_of(classes))

    def files_with(self, classes: Iterable[Type]) -> set[str]:
        """Returns the scenes and prefabs that have a component of one of these classes."""
        return {path for key in self._keys_of(classes) for path in self._files_by_key.get(key, ())}

    def tagged(self, path: str, tag: str) -> int:
        return self._in(path)[f"tag {tag}"]

    def colliders(self, path: str) -> int:
        return self._in(path)[_COLLIDER]

    def _keys_of(self, classes: Iterable[Type]) -> set[str]:
        return {f"script {self._files.project.guid_of(own.declared.path)}" for own in classes if own.declared}

    @cached_property
    def _files_by_key(self) -> dict[str, list[str]]:
        paths = defaultdict[str, list[str]](list)
        for path in sorted(path for path in self._checked if not has_suffix(path, ".asset")):
            for key in self._in(path):
                paths[key].append(path)
        return paths

    def _in(self, outermost: str) -> Counter[str]:
        """Adds up the innermost prefabs first. In a cycle of references, the one that closes it counts as empty."""
        pending, entered = [outermost], dict[str, dict[str, int]]()
        while pending:
            path = pending[-1]
            if path not in self._counts and path not in entered:
                entered[path] = self._prefabs_of(path)
                pending += (prefab for prefab in entered[path] if prefab not in entered)
            elif pending.pop() not in self._counts:
                total = Counter(self._files.fact(path, _count_objects))
                for prefab, times in entered[path].items():
                    total.update({key: count * times for key, count in self._counts.get(prefab, Counter()).items()})
                self._counts[path] = total
        return self._counts[outermost]

    def _prefabs_of(self, path: str) -> dict[str, int]:
        files = self._files
        instances = source_counts(files, path)
        referred_to = ((guid, files.path_of(guid)) for guid in files.guids_in(path))
        return {
            prefab: instances.get(guid, _SPAWNED)
            for guid, prefab in referred_to
            if prefab and prefab in self._checked and not has_suffix(prefab, ".unity")
        }


def _count_objects(content: bytes) -> dict[str, int]:
    """Counts a file's own objects. A stripped one only stands for an object of a prefab."""
    counts, is_stripped = Counter[str](), False
    for tag, script, class_id, stripped in _COUNTED.findall(content):
        if class_id:
            is_stripped = bool(stripped)
        if is_stripped:
            continue
        if tag:
            counts[f"tag {tag.decode(errors='replace')}"] += 1
        elif script:
            counts[f"script {script.decode().lower()}"] += 1
        elif int(class_id) in COLLIDERS:
            counts[_COLLIDER] += 1
    return dict(counts)
