"""Gives one GameObject or component its values after overrides, and finds its components, parent and children."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from migrator.findings import Finding, Location
from migrator.unity.prefabs.instances import Override, PrefabInstance, with_overrides
from migrator.unity.text.asset import GAME_OBJECT, MONO_BEHAVIOUR, PREFAB_INSTANCE, Document
from migrator.unity.text.values import Block

if TYPE_CHECKING:
    from migrator.unity.prefabs.hierarchy import LoadedPrefab

_LISTED_FILE_ID = re.compile(rb"\n  - (?:\w+: )?\{fileID: (-?\d{1,20})\}")


@dataclass(eq=False)
class UnityObject:
    """A GameObject or a component. A prefab instance whose source cannot be opened is one opaque GameObject."""

    prefab: "LoadedPrefab"
    document: Document

    @property
    def is_opaque(self) -> bool:
        """Whether it stands for a 3D model or a prefab that cannot be opened, or for a part of one."""
        return self.document.is_stripped or self.document.class_id == PREFAB_INSTANCE

    @cached_property
    def ids(self) -> "list[tuple[LoadedPrefab, int]]":
        """The ID by which each file knows it, from the file that defines it outwards."""
        return self.prefab.ids_of(self.document.file_id)

    @property
    def outer_id(self) -> int:
        """The ID by which the outermost file knows it."""
        _, file_id = self.ids[-1]
        return file_id

    @property
    def outer_instance(self) -> PrefabInstance | None:
        """The outermost file's prefab instance that brings it, or None if that file defines it itself."""
        if len(self.ids) < 2:
            return None
        source, _ = self.ids[-2]
        return source.instance

    @property
    def source_id(self) -> int:
        """The ID by which the source of `outer_instance` knows it, as the target of an override gives it."""
        _, file_id = self.ids[-2]
        return file_id

    @cached_property
    def overrides(self) -> "list[tuple[LoadedPrefab, Override]]":
        """Returns its overrides in the order in which they apply, each with the prefab or scene that holds it."""
        return [
            (prefab.parent, override)
            for prefab, file_id in self.ids
            if prefab.parent and prefab.instance
            for override in sorted(prefab.instance.overrides_of(file_id), key=_sizes_first)
        ]

    def overrides_from(self, depth: int) -> "list[tuple[LoadedPrefab, Override]]":
        """Returns the overrides in the file at that depth of nesting, and in the files within it."""
        return [(prefab, override) for prefab, override in self.overrides if prefab.depth >= depth]

    def fields_at(self, depth: int) -> Block:
        """Returns the values that the file at that depth of nesting sees. They must not be changed."""
        overrides = [override for _, override in self.overrides_from(depth)]
        return with_overrides(self.document.fields, overrides) if overrides else self.document.fields

    @cached_property
    def fields(self) -> Block:
        """The values after all overrides. They must not be changed."""
        return self.fields_at(0)

    def overrides_of(self, path: str) -> "list[tuple[LoadedPrefab, Override]]":
        """Returns the overrides of a property path, or of anything inside it."""
        return [
            (prefab, override)
            for prefab, override in self.overrides
            if override.path == path or override.path.startswith(f"{path}.")
        ]

    def set_at(self, path: str) -> Location:
        """Returns where a property path got its value."""
        overrides = self.overrides_of(path)
        if not overrides:
            return self.document.location(*path.split("."))
        _, last = overrides[-1]
        return last.location()

    @property
    def name(self) -> str:
        if (name := self._overridden("m_Name")) is None and self.document.class_id == GAME_OBJECT:
            name = self.document.fields.get("m_Name")
        return name if isinstance(name, str) else ""

    @property
    def is_active(self) -> bool:
        """A GameObject's `activeSelf`, which does not depend on its parents."""
        flag = self._overridden("m_IsActive")
        return not self.document.holds(b"\n  m_IsActive: 0") if flag is None else flag != "0"

    @property
    def is_removed_itself(self) -> bool:
        """Whether a prefab instance lists this very object as removed."""
        if not (self.is_opaque or self.prefab.has_removals):
            return False
        return any(file_id in instance.removed for instance, file_id in self._source_ids)

    @property
    def is_removed(self) -> bool:
        """Tells whether an instance removes it, its GameObject, or a GameObject above."""
        if not self.prefab.has_removals:
            return False
        objects = [self]
        if owner := self.game_object:
            objects += [owner, *owner.ancestors()]
        return any(unity_object.is_removed_itself for unity_object in objects)

    @cached_property
    def game_object(self) -> "UnityObject | None":
        """A component's GameObject. For a GameObject, this is the object itself."""
        if self.document.class_id in (GAME_OBJECT, PREFAB_INSTANCE):
            return self
        return self.prefab.find(self.document.owner_id)

    @cached_property
    def components(self) -> "list[UnityObject]":
        """Returns a GameObject's own components and then those that instances add, without those they remove."""
        order = {file_id: place for place, file_id in enumerate(self._listed_ids())}
        components = list[UnityObject]()
        for prefab, file_id in self.ids:
            documents = map(prefab.asset.document_at, prefab.index.components.get(file_id, ()))
            components += map(
                prefab.object, sorted(documents, key=lambda document: order.get(document.file_id, len(order)))
            )
        return [component for component in components if not component.is_removed_itself]

    @property
    def mono_behaviours(self) -> "list[UnityObject]":
        """Those of a GameObject's components that have a script, and whose values can be read."""
        return [one for one in self.components if one.document.class_id == MONO_BEHAVIOUR and not one.is_opaque]

    @cached_property
    def transform(self) -> "UnityObject | None":
        """A GameObject's Transform. It is in the same file, since no prefab instance can add or remove one."""
        document = self.prefab.index.transform_of(self.document.file_id)
        return self.prefab.object(document) if document else None

    @cached_property
    def children(self) -> "list[UnityObject]":
        """Returns a GameObject's children, inactive ones included."""
        if self.is_opaque:
            return self._attached()
        transform = self.transform
        if transform is None:
            return []
        children = [child for prefab, file_id in transform.ids for child in prefab.objects_under(file_id)]
        kept = [child for child in children if not child.is_removed_itself]
        if len(kept) < 2:
            return kept
        listed = (transform.prefab.find(file_id) for file_id in transform._listed_ids())
        order = {child_transform.game_object: place for place, child_transform in enumerate(listed) if child_transform}
        return sorted(kept, key=lambda child: order.get(child, len(order)))

    @property
    def parent(self) -> "UnityObject | None":
        """Returns a GameObject's parent."""
        prefab, instance = self.prefab, self.opaque_instance
        if instance:
            father = instance.parent_transform
        else:
            father = self.transform.document.reference("m_Father").file_id if self.transform else 0
        while not father and prefab.parent and prefab.instance:
            father, prefab = prefab.instance.parent_transform, prefab.parent
        transform = prefab.find(father)
        if transform and (instance := transform.opaque_instance):
            return transform.prefab.object(instance.document)
        return transform and transform.game_object

    def ancestors(self) -> "Iterator[UnityObject]":
        seen, current = {self}, self
        while (parent := current.parent) and parent not in seen:
            yield parent
            seen.add(current := parent)

    def descendants(
        self, active_only: bool = True, enters: "Callable[[UnityObject], bool]" = lambda _: True
    ) -> "Iterator[UnityObject]":
        """Yields this GameObject and those below it, depth first, as `GetComponentsInChildren` visits them.

        The children of an object for which `enters` returns False are left out.
        """
        seen, pending = set(), [self]
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                yield current
                if enters(current):
                    pending += (child for child in reversed(current.children) if not active_only or child.is_active)

    @property
    def hidden_by(self) -> Finding | None:
        """The finding that says why an opaque object's contents are unknown. A 3D model has none."""
        instance = self.opaque_instance
        return self.prefab.problem(instance) if instance else None

    @property
    def opaque_instance(self) -> PrefabInstance | None:
        """The prefab instance that an opaque object stands for or is a part of."""
        if not self.is_opaque:
            return None
        index, file_id = self.prefab.index, self.document.file_id
        return index.instances.get(index.stripped[file_id][0] if self.document.is_stripped else file_id)

    @property
    def unplaced(self) -> "list[UnityObject]":
        """Returns what outer files attach to a part of this opaque 3D model, or of another one beside it."""
        if not self.is_opaque:
            return []
        return [
            part
            for prefab in self.prefab.chain()
            if prefab.parent and prefab.instance
            for part in prefab.parent.attached_to(prefab.instance)
        ]

    def _attached(self) -> "list[UnityObject]":
        """Returns everything that is attached to an opaque instance.

        The instance's own hierarchy is unknown, so all of it counts as its children.
        """
        instance = self.opaque_instance
        if instance is None:
            return []
        inner = self.prefab.inner(instance)
        variant_of_model = [root for root in inner.roots() if root.is_opaque] if inner else []
        return [part for part in (*variant_of_model, *self.prefab.attached_to(instance)) if part is not self]

    @cached_property
    def _source_ids(self) -> list[tuple[PrefabInstance, int]]:
        """Returns each instance that it comes through, innermost first, with its ID in that instance's source."""
        instance, ids, own = self.opaque_instance, self.ids, []
        if instance and self.document.is_stripped:
            _, source_id = self.prefab.index.stripped[self.document.file_id]
            own = [(instance, source_id)]
        elif instance:
            # The editor writes the name of every instance's root as an override.
            own = [(instance, root) for root in instance.targets_of({"m_Name"})[:1]]
            ids = self.prefab.ids_of(self.prefab.id_in(*own[0])) if own else []
        return own + [(prefab.instance, file_id) for prefab, file_id in ids if prefab.instance]

    def _overridden(self, key: str) -> str | None:
        """Returns the value of the last override of a key, or None.

        Unlike `fields`, this parses no document and works for an opaque object.
        """
        for instance, file_id in reversed(self._source_ids):
            if key not in instance.keys:
                continue
            for override in reversed(instance.overrides_of(file_id)):
                if override.path == key:
                    return override.value
        return None

    def _listed_ids(self) -> list[int]:
        """Returns the file IDs in a GameObject's `m_Component`, or in a Transform's `m_Children`."""
        document = self.document
        return [
            int(file_id) for file_id in _LISTED_FILE_ID.findall(document.asset.content, document.start, document.end)
        ]


def _sizes_first(override: Override) -> int:
    """Returns a sort key that sets an array's size before its items, whichever the file lists first."""
    return override.path.count(".Array.") * 2 - override.path.endswith(".Array.size")
