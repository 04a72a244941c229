"""Shows an object's values as each file sees them, from its own prefab out to the scene that has an instance of it."""

import re
from typing import NamedTuple

from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import Override, PrefabInstance, apply_override
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import Asset
from migrator.unity.text.values import Block, Reference, as_block, as_list, as_reference

Referent = UnityObject | Reference
"""What a reference points to: an object of the same hierarchy, or else a `Reference` to another file or to nothing."""

_ARRAY_ITEM = re.compile(r"\.Array\.data\[(\d{1,9})\]")


class AsSeenFrom(NamedTuple):
    """One file's view of an object, without what the files around it add, remove or override."""

    prefab: LoadedPrefab
    instance: PrefabInstance | None = None
    """The prefab instance that brings the object into the file, or None if the file itself defines the object."""

    @property
    def asset(self) -> Asset:
        return self.prefab.asset

    @property
    def is_outermost(self) -> bool:
        return self.prefab.parent is None

    @property
    def is_scene(self) -> bool:
        return has_suffix(self.asset.path, ".unity")

    def sees(self, target: UnityObject) -> bool:
        """Tells whether the object exists in this file: no outer file added it, and no instance here removes it."""
        is_removed = any(
            prefab.instance and file_id in prefab.instance.removed
            for prefab, file_id in target.ids
            if prefab.depth > self.prefab.depth
        )
        return target.prefab.depth >= self.prefab.depth and not is_removed

    def components(self, owner: UnityObject) -> list[UnityObject]:
        return list(filter(self.sees, all_components(owner)))

    def own_overrides(self, target: UnityObject) -> list[Override]:
        return [override for prefab, override in target.overrides if prefab is self.prefab]

    def fields(self, target: UnityObject) -> Block:
        """Returns the object's values as this file sees them. They must not be changed."""
        return target.fields_at(self.prefab.depth)

    def referent(self, target: UnityObject, *names: str) -> Referent:
        """Returns what a field refers to. `names` are its spellings, oldest first."""
        written = [target.document.fields[name] for name in names if name in target.document.fields]
        referent = resolved(target.prefab, as_reference(written[-1] if written else None))
        for prefab, override in target.overrides_from(self.prefab.depth):
            if override.path in names:
                referent = resolved(prefab, override.reference)
        return referent

    def referents(self, target: UnityObject, path: str, written: list[Referent] | None = None) -> list[Referent]:
        """Returns what the items of a list refer to.

        If `written` is given, the overrides are applied to it in place of the list that is saved with the object.
        """
        if written is None:
            *parents, key = path.split(".")
            block = target.document.fields
            for parent in parents:
                block = as_block(block.get(parent))
            written = [resolved(target.prefab, as_reference(item)) for item in as_list(block.get(key))]
        items = list(written)
        for prefab, override in target.overrides_from(self.prefab.depth):
            rest = override.path.removeprefix(path)
            if rest == ".Array.size":
                indexes = Block(items=list(map(str, range(len(items)))))
                apply_override(indexes, f"items{rest}", override.value, Reference())
                items = [items[int(index)] if index else Reference() for index in indexes["items"]]
            elif (item := _ARRAY_ITEM.fullmatch(rest)) and int(item[1]) < len(items):
                items[int(item[1])] = resolved(prefab, override.reference)
        return items


def seen_from_each_file(target: UnityObject) -> list[AsSeenFrom]:
    """Returns how each file sees the object, from the file that defines it outwards."""
    prefabs = list(target.prefab.chain())
    return [AsSeenFrom(target.prefab), *(AsSeenFrom(inner.parent, inner.instance) for inner in prefabs if inner.parent)]


def all_components(owner: UnityObject) -> list[UnityObject]:
    """Returns a GameObject's components in any file, those that an instance removes included."""
    return [
        prefab.object(prefab.asset.document_at(offset))
        for prefab, file_id in owner.ids
        for offset in prefab.index.components.get(file_id, ())
    ]


def resolved(prefab: LoadedPrefab, reference: Reference) -> Referent:
    """Returns what a reference in this file points to."""
    return reference if reference.guid else prefab.find(reference.file_id) or Reference()
