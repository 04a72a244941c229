"""An object's values file by file, from the prefab that writes it out to the scene that holds an instance of it."""

import re
from dataclasses import dataclass

from migrator.unity.asset import Asset
from migrator.unity.hierarchy import Object, Scope
from migrator.unity.instances import Instance, Override, apply_override
from migrator.unity.values import Block, Reference, as_block, as_list, as_reference, editable_copy

Referent = Object | Reference
"""An object of the same hierarchy; else one in another file, or none."""

_ITEM = re.compile(r"\.Array\.data\[(\d{1,9})\]")


@dataclass(frozen=True)
class Level:
    """What one file makes of an object, without anything that the files around it add, remove or override."""

    scope: Scope
    instance: Instance | None = None
    """The instance through which the file holds the object; None in the file that writes it."""

    @property
    def asset(self) -> Asset:
        return self.scope.asset

    @property
    def is_outermost(self) -> bool:
        return self.scope.parent is None

    @property
    def is_scene(self) -> bool:
        return self.asset.path.lower().endswith(".unity")

    def sees(self, one: Object) -> bool:
        is_removed = any(
            scope.instance and file_id in scope.instance.removed
            for scope, file_id in one.ids
            if scope.depth > self.scope.depth
        )
        return one.scope.depth >= self.scope.depth and not is_removed

    def components(self, owner: Object) -> list[Object]:
        return list(filter(self.sees, all_components(owner)))

    def own_overrides(self, one: Object) -> list[Override]:
        return [override for scope, override in one.overrides if scope is self.scope]

    def fields(self, one: Object) -> Block:
        """Read only."""
        overrides = self._overrides(one)
        fields: Block = editable_copy(one.document.fields) if overrides else one.document.fields
        for _, override in overrides:
            apply_override(fields, override.path, override.value, override.reference)
        return fields

    def referent(self, one: Object, *names: str) -> Referent:
        """What a field refers to. `names` are its spellings, oldest first."""
        written = [one.document.fields[name] for name in names if name in one.document.fields]
        referent = _resolved(one.scope, as_reference(written[-1] if written else None))
        for scope, override in self._overrides(one):
            if override.path in names:
                referent = _resolved(scope, override.reference)
        return referent

    def referents(self, one: Object, path: str, written: list[Referent] | None = None) -> list[Referent]:
        """What the items of a list refer to. `written` stands in for the list in the file that writes the object."""
        if written is None:
            *parents, key = path.split(".")
            block = one.document.fields
            for parent in parents:
                block = as_block(block.get(parent))
            written = [_resolved(one.scope, as_reference(item)) for item in as_list(block.get(key))]
        items = list(written)
        for scope, override in self._overrides(one):
            step = override.path.removeprefix(path)
            if step == ".Array.size":
                places = Block(items=list(map(str, range(len(items)))))
                apply_override(places, f"items{step}", override.value, Reference())
                items = [items[int(place)] if place else Reference() for place in places["items"]]
            elif (item := _ITEM.fullmatch(step)) and int(item[1]) < len(items):
                items[int(item[1])] = _resolved(scope, override.reference)
        return items

    def _overrides(self, one: Object) -> list[tuple[Scope, Override]]:
        return [pair for pair in one.overrides if pair[0].depth >= self.scope.depth]


def levels_of(one: Object) -> list[Level]:
    """From the file that writes the object outwards."""
    scopes = list(one.scope.chain())
    return [Level(one.scope), *(Level(inner.parent, inner.instance) for inner in scopes if inner.parent)]


def all_components(owner: Object) -> list[Object]:
    """A GameObject's components in any file, those that an instance removes included."""
    return [
        scope.object(scope.asset.document_at(offset))
        for scope, file_id in owner.ids
        for offset in scope.links.components.get(file_id, ())
    ]


def _resolved(scope: Scope, reference: Reference) -> Referent:
    return reference if reference.guid else scope.find(reference.file_id) or Reference()
