"""Reads prefab instances and their overrides, in the formats before and after Unity 2018.3."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from operator import itemgetter
from typing import Any

from migrator.findings import Location
from migrator.unity.text.asset import REFERENCE, Asset, Document, loosely, malformed, reference_in
from migrator.unity.text.search import Search, occurrences
from migrator.unity.text.values import (
    BadValueError,
    Block,
    Flow,
    Items,
    Reference,
    as_int,
    as_ints,
    as_reference,
    editable_copy,
)
from migrator.unity.text.yaml_parse import ParseError, parse

MAX_ARRAY_SIZE = 1 << 20
PLACEMENT_KEYS = {"m_LocalPosition", "m_LocalRotation", "m_LocalEulerAnglesHint", "m_RootOrder", "m_ConnectedAnchor"}
"""The keys that only say where a Transform or a joint is. Most overrides have one, so a search for keys skips them."""

_INSTANCE = Search(b"\n--- !u!1001 ")
_ENTRY_MARK = b"\n    - target:"
_PLACEMENTS = {key.encode() for key in PLACEMENT_KEYS}
_KEY = rb"""['"]?(?P<key>[^.'"\s]*)"""
_KEY_BEYOND_PLACEMENT = re.compile(rb"propertyPath: (?!(?:%s)[.\s])" % b"|".join(sorted(_PLACEMENTS)) + _KEY)
_ENTRY = re.compile(_ENTRY_MARK + b" " + REFERENCE + rb"\s+propertyPath: ?" + _KEY + rb"(?P<rest>[^\r\n]*)")
_ENTRY_END = re.compile(rb"\n {0,4}[-\w]")
_REMOVED = Search(b"\n    m_Removed", rb"(?:Components|GameObjects):((?:\s+- \{[^}]*\})+)")
_PATH_STEP = re.compile(r"Array\.size|Array\.data\[(\d{1,9})\]|[^.]+")


class Override:
    """One entry of `m_Modifications`."""

    def __init__(self, instance: "PrefabInstance", index: int, entry: re.Match[bytes]) -> None:
        self.instance, self.index, self._entry, self.start = instance, index, entry, entry.start() + 1
        self.path = (entry["key"] + entry["rest"]).decode(errors="replace").rstrip("'\" ")

    @property
    def key(self) -> str:
        """Returns the top-level field that the path starts with."""
        return self.path.partition(".")[0]

    @property
    def target(self) -> Reference:
        return reference_in(self._entry)

    @property
    def as_written(self) -> bytes:
        """The text of its target, path, value and reference, with the last line ending."""
        content, end = self.instance.asset.content, self.instance.document.end
        following = _ENTRY_END.search(content, self._entry.end(), end)
        return content[self.start : following.start() + 1 if following else end]

    @cached_property
    def fields(self) -> Block:
        """The parsed entry. It must not be changed; `Draft.entry_of` gives a copy that may be."""
        try:
            entry: Block = parse(self.as_written.decode())[0]
        except (ParseError, UnicodeDecodeError):
            raise malformed(self.location(), f"the override of {self.path} is not valid YAML") from None
        return entry

    @property
    def value(self) -> str:
        return str(self.fields.get("value", ""))

    @property
    def reference(self) -> Reference:
        return as_reference(self.fields.get("objectReference"))

    def location(self) -> Location:
        """Returns the line of its `propertyPath`."""
        asset = self.instance.asset
        if asset.as_read is None:
            return Location(asset.path, asset.line_at(asset.content.index(b"propertyPath:", self.start)))
        if earlier_instance := self.instance.as_read:
            for earlier in earlier_instance.overrides_of(self.target.file_id):
                if loosely(earlier.path) == loosely(self.path):
                    return earlier.location()
        return self.instance.document.location()


class PrefabInstance:
    """One use of a prefab, or of a 3D model, in a scene or another prefab."""

    def __init__(self, document: Document) -> None:
        self.document, self.asset, self.file_id = document, document.asset, document.file_id
        self.source = document.reference("m_SourcePrefab", "m_ParentPrefab")
        self._overrides: dict[int, Override] = {}

    @property
    def parent_transform(self) -> int:
        return self.document.reference("m_TransformParent").file_id

    @cached_property
    def as_read(self) -> "PrefabInstance | None":
        """The same instance in the file on disk, if this one is in planned content."""
        document = self.asset.as_read.get(self.file_id) if self.asset.as_read else None
        return PrefabInstance(document) if document else None

    @cached_property
    def overrides(self) -> list[Override]:
        return [self._override(index) for index in range(len(self._entries))]

    @cached_property
    def beyond_placement(self) -> list[Override]:
        """The overrides of anything but the `PLACEMENT_KEYS`."""
        return [self._override(index) for index, entry in enumerate(self._entries) if entry["key"] not in _PLACEMENTS]

    def overrides_of(self, source_id: int) -> list[Override]:
        return [self._override(index) for index in self._indexes_by_target.get(source_id, ())]

    @cached_property
    def by_target(self) -> dict[int, list[Override]]:
        """The overrides, by the ID that their object has in the source."""
        return {source_id: self.overrides_of(source_id) for source_id in self._indexes_by_target}

    def targets_of(self, keys: Set[str]) -> list[int]:
        """Returns the source IDs of the objects with an override of one of these keys, `PLACEMENT_KEYS` aside."""
        if self.keys.isdisjoint(keys):
            return []
        targets = (override.target for override in self.beyond_placement if override.key in keys)
        return list(dict.fromkeys(target.file_id for target in targets if target.guid == self.source.guid))

    @cached_property
    def keys(self) -> set[str]:
        """The top-level keys of its overrides, except the `PLACEMENT_KEYS`."""
        paths, start = _paths_beyond_placement(self.asset), re.Match.start
        first, last = (bisect(paths, offset, key=start) for offset in (self.document.start, self.document.end))
        return _keys_in(paths[first:last])

    @cached_property
    def _entries(self) -> list[re.Match[bytes]]:
        content, start, end = self.asset.content, self.document.start, self.document.end
        entries = list(_ENTRY.finditer(content, start, end))
        if len(entries) != max(occurrences(mark, content, start, end) for mark in (_ENTRY_MARK, b"  propertyPath:")):
            cause = "an override of this prefab instance does not start with its target and its path"
            raise malformed(self.document.location(), cause)
        return entries

    @cached_property
    def _indexes_by_target(self) -> dict[int, list[int]]:
        """The overrides' indexes by source ID, without those left over from another source, which Unity ignores."""
        grouped, source = defaultdict(list), self.source.guid.encode()
        for index, entry in enumerate(self._entries):
            if (entry[2] or b"").lower() == source:
                grouped[int(entry[1])].append(index)
        return dict(grouped)

    def _override(self, index: int) -> Override:
        if index not in self._overrides:
            self._overrides[index] = Override(self, index, self._entries[index])
        return self._overrides[index]

    @cached_property
    def removed(self) -> set[int]:
        """The source IDs of the components and GameObjects that this instance removes."""
        lists = _REMOVED.finditer(self.asset.content, self.document.start, self.document.end)
        return {int(found[1]) for listed in lists for found in re.finditer(REFERENCE, listed[1])}


def instances_in(asset: Asset) -> list[PrefabInstance]:
    """Returns the file's prefab instances.

    Before 2018.3 a prefab holds a document of the same class about itself. That one has no source, and is left out.
    """
    found = (PrefabInstance(document) for document, _ in asset.matching(_INSTANCE))
    return [instance for instance in found if instance.source.guid]


def overridden_keys(asset: Asset) -> set[str]:
    """Returns the top-level keys of the file's overrides, except the `PLACEMENT_KEYS`, without parsing it."""
    return _keys_in(_paths_beyond_placement(asset))


def _keys_in(paths: list[re.Match[bytes]]) -> set[str]:
    return {key.decode(errors="replace") for key in set(map(itemgetter("key"), paths))}


def _paths_beyond_placement(asset: Asset) -> list[re.Match[bytes]]:
    return asset.derived(_paths_beyond_placement, lambda: list(_KEY_BEYOND_PLACEMENT.finditer(asset.content)))


def with_overrides(written: Block, overrides: Iterable[Override], spell: Callable[[str], str] = str) -> Block:
    """Returns a copy of an object's fields with the overrides applied.

    `spell` translates each override's path into the names that the fields have.
    """
    fields: Block = editable_copy(written)
    for override in overrides:
        apply_override(fields, spell(override.path), override.value, override.reference)
    return fields


def apply_override(fields: Block, path: str, value: str, reference: Reference) -> None:
    """Sets a property path as Unity does. An `int[]` that is touched becomes a list, which `as_ints` also reads."""
    steps = list(_PATH_STEP.finditer(path))
    holder: Any = fields
    key: str | int = ""
    for position, step in enumerate(steps):
        if position:
            holder = _container(holder, key, is_array=step[0].startswith("Array."))
        if step[0] == "Array.size" and position:
            _resize(holder, as_int(value))
            return
        key = int(step[1]) if step[1] and position else step[0]
        if isinstance(key, int) and key >= len(holder):
            return
    if steps:
        is_reference = reference or (not value and isinstance(_value_at(holder, key), Flow))
        holder[key] = reference.as_value() if is_reference else value


def _value_at(holder: Any, key: str | int) -> Any:
    return holder.get(key) if isinstance(holder, dict) else holder[key]


def _container(holder: Any, key: str | int, is_array: bool) -> Any:
    """Returns the list or block at this key, after making the value one if it is not."""
    value = _value_at(holder, key)
    if is_array and not isinstance(value, list):
        holder[key] = Items(map(str, as_ints(value)))
    elif not is_array and not isinstance(value, dict):
        holder[key] = Block()
    return holder[key]


def _resize(items: list[Any], size: int) -> None:
    if not 0 <= size <= MAX_ARRAY_SIZE:
        raise BadValueError(f"an override gives an array {size} items, outside 0 to {MAX_ARRAY_SIZE}")
    # Unity fills a grown array with copies of its last item.
    items[:] = items[:size] + [editable_copy(items[-1]) if items else "" for _ in range(size - len(items))]
