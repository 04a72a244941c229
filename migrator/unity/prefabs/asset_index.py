"""Indexes how one file's own objects and prefab instances refer to each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import cached_property

from migrator.unity.prefabs.instances import PrefabInstance, instances_in
from migrator.unity.text.asset import GAME_OBJECT, MARK, TRANSFORMS, Asset, Document
from migrator.unity.text.search import Search, following

ID_BITS = (1 << 63) - 1

_STRIPPED = Search(b" stripped", rb"[ \t]*\r?\n")
_OWNER = re.compile(rb"GameObject: (?<=\n  m_GameObject: )\{fileID: (-?\d{1,20})\}")
_GAME_OBJECT_HEADER = b"%s%d &" % (MARK, GAME_OBJECT)
_IN_INSTANCE = re.compile(
    rb"-?\d++[ \t]*\r?\n(?:(?!--- )[^\n]*+\n)*?  m_PrefabIn(?:stance|ternal): \{fileID: (-?\d{1,20})\}"
)
"""Matches the rest of a header that does not say `stripped`, and the lines down to the object's prefab instance."""
_FATHER = Search(b"\n  m_Father: ", rb"\{fileID: (-?\d{1,20})\}")


class AssetIndex:
    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self.found_source_ids: set[int] = set()
        """The source IDs of the nested objects that have been looked up so far."""

    @cached_property
    def instances(self) -> dict[int, PrefabInstance]:
        return {instance.file_id: instance for instance in instances_in(self.asset)}

    @cached_property
    def by_nested_id(self) -> dict[int, PrefabInstance]:
        """Returns the instances, by those bits of their IDs that go into a nested ID."""
        return {file_id & ID_BITS: instance for file_id, instance in self.instances.items()}

    @cached_property
    def stripped(self) -> dict[int, tuple[int, int]]:
        """For each stripped object, the ID of its prefab instance and its own ID in that instance's source."""
        documents = (self.asset.document_at(found.start()) for found in _STRIPPED.finditer(self.asset.content))
        return {
            document.file_id: (
                document.reference("m_PrefabInstance", "m_PrefabInternal").file_id,
                document.reference("m_CorrespondingSourceObject", "m_PrefabParentObject").file_id,
            )
            for document in documents
            if document.is_stripped
        }

    @cached_property
    def aliases(self) -> dict[int, dict[int, int]]:
        """For each prefab instance, the IDs of its stripped objects by their IDs in the source."""
        aliases = defaultdict[int, dict[int, int]](dict)
        for file_id, (instance_id, source_id) in self.stripped.items():
            aliases[instance_id][source_id] = file_id
        return aliases

    @cached_property
    def written_out(self) -> set[int]:
        """The instances whose objects are saved in this file: all in Unity 5, and later those without a source."""
        if not self.instances:
            return set()
        instance_ids = following(_GAME_OBJECT_HEADER, _IN_INSTANCE, self.asset.content)
        return set(map(int, instance_ids)) - {0}

    @cached_property
    def components(self) -> dict[int, list[int]]:
        """For each GameObject, an offset into each component that names it as its owner."""
        return self._offsets_by(_OWNER)

    @cached_property
    def transforms(self) -> dict[int, list[int]]:
        """For each parent Transform (0 for none), an offset into each child Transform."""
        return self._offsets_by(_FATHER)

    @cached_property
    def instances_under(self) -> dict[int, list[PrefabInstance]]:
        """For each parent Transform (0 for none), the prefab instances directly under it."""
        grouped = defaultdict(list)
        for instance in self.instances.values():
            if instance.file_id not in self.written_out:
                grouped[instance.parent_transform].append(instance)
        return dict(grouped)

    def adds_to(self, instance: PrefabInstance) -> bool:
        """Tells whether this file adds a component or a child to any object of the instance."""
        return instance.file_id in self.aliases and any(
            file_id in self.components or file_id in self.transforms or file_id in self.instances_under
            for file_id in self.aliases[instance.file_id].values()
        )

    def transform_of(self, object_id: int) -> Document | None:
        components = map(self.asset.document_at, self.components.get(object_id, ()))
        return next((component for component in components if component.class_id in TRANSFORMS), None)

    def ancestors_of(self, object_ids: Set[int], instances: Iterable[PrefabInstance]) -> tuple[set[int], set[int]]:
        """Returns the IDs of the GameObjects, and of the prefab instances, above these GameObjects and instances.

        A stripped GameObject counts as lying below the instance that it belongs to.
        """
        pending = [own.reference("m_Father").file_id for own in map(self.transform_of, object_ids) if own]
        pending += (instance.parent_transform for instance in instances)
        pending += (file_id for file_id in object_ids if file_id in self.stripped)
        seen, objects, added_to = {0}, set[int](), set[int]()
        while pending:
            if (file_id := pending.pop()) in seen:
                continue
            seen.add(file_id)
            if file_id in self.stripped:
                if instance := self.instances.get(self.stripped[file_id][0]):
                    added_to.add(instance.file_id)
                    pending.append(instance.parent_transform)
            elif transform := self.asset.get(file_id):
                objects.add(transform.owner_id)
                pending.append(transform.reference("m_Father").file_id)
        return objects, added_to

    def _offsets_by(self, pattern: Search | re.Pattern[bytes]) -> dict[int, list[int]]:
        """Groups the offsets of the pattern's matches by the file ID that each one captures."""
        grouped = defaultdict(list)
        for found in pattern.finditer(self.asset.content):
            grouped[int(found[1])].append(found.end())
        return dict(grouped)


def index_of(asset: Asset) -> AssetIndex:
    return asset.derived(AssetIndex, lambda: AssetIndex(asset))
