"""The objects that a rule is given to edit one component, or one prefab instance's overrides of a component."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from migrator.findings import Location, warning
from migrator.mlagents.layouts import Field, Layout, name_in
from migrator.mlagents.releases import Release
from migrator.planning.asset_edit import AssetEdit
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.unity.prefabs.instances import Override, PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import Document
from migrator.unity.text.values import Block

_LAST_EDITOR_KEYS = ("m_EditorClassIdentifier", "m_Name", "m_Script")


@dataclass
class ComponentEdit:
    """One component of the asset that is being edited."""

    context: Context
    edit: AssetEdit
    document: Document
    layout: Layout | None
    """The ML-Agents component type that its script is or derives from, or None for any other script."""

    @cached_property
    def fields(self) -> Block:
        """The component's serialized fields, which a rule changes in place."""
        return self.edit.script_fields_of(self.document)

    @property
    def release(self) -> Release:
        return self.context.target.release

    @property
    def own_fields(self) -> frozenset[str]:
        """The top-level fields that the team's subclass declares. They may be named like old ML-Agents fields."""
        return self.context.script_types.own_fields(self.document.script)

    def in_hierarchy(self) -> UnityObject:
        """Returns the component as a `UnityObject`, which leads to its GameObject and the other components there."""
        return self.edit.prefab.object(self.document)

    def location_of(self, *keys: str) -> Location:
        """Returns the location of the field at these keys."""
        return self.document.location(*keys)

    def describe_change(self, message: str, *keys: str) -> None:
        """Describes an edit to the field at these keys for the report."""
        self.edit.describe_change(self.location_of(*keys), message)

    def insert(self, block: Block, layout: Layout, new: Field, value: Any) -> None:
        """Adds a field where Unity writes it: after the nearest earlier field that the block has."""
        earlier = (known.key_in(block) for known in reversed(layout.fields[: layout.fields.index(new)]))
        candidates = (key for key in chain(earlier, _LAST_EDITOR_KEYS) if key in block)
        previous = next((key for key in candidates if key not in self.own_fields), None)
        block.insert_after(previous, name_in(new, self.release), value)


@dataclass
class OverrideEdit:
    """One component of a prefab instance, whose overrides are being edited."""

    context: Context
    edit: AssetEdit
    instance: PrefabInstance
    source_id: int
    component: UnityObject

    @property
    def layout(self) -> Layout | None:
        return self.context.script_types.layout_of(self.component.document)

    def values(self, layout: Layout) -> ComponentValues:
        return ComponentValues(self.component, layout, self.context.target.release)

    @cached_property
    def own(self) -> list[Override]:
        """This file's own overrides of the component, in the order in which they apply."""
        return [override for prefab, override in self.component.overrides if prefab is self.edit.prefab]

    @property
    def source(self) -> str:
        """The path of the prefab that defines the component, however deeply that prefab is nested."""
        return self.component.prefab.asset.path

    @property
    def source_is_rewritable(self) -> bool:
        return self.source in self.context.rewritable

    @property
    def is_rewritable(self) -> bool:
        return self.edit.asset.path in self.context.rewritable

    def translate(self, old: Override, values: dict[str, str], message: str) -> None:
        """Adds the overrides that take the place of an old one."""
        for path, value in values.items():
            self.edit.add_override(self.instance, self.source_id, path, value)
        if values:
            self.edit.describe_change(old.location(), message)

    def report_conflict(self, old: Override, old_value: object, new_path: str, new_value: object) -> None:
        message = f"The override of {old.path} gives {old_value}, but that of {new_path} gives {new_value}, and wins."
        help = "Check that the new override holds what you want, and delete the old one if it is still there."
        self.edit.findings.append(warning("override-conflict", old.location(), message, help))

    def report_dead(self, old: Override, old_value: object, in_effect: object) -> None:
        message = (
            f"The override of {old.path} gives {old_value}, but has had no effect since {self.source} was upgraded. "
            f"The instance runs with {in_effect}."
        )
        help = (
            "If you want the old value back, set it in the Inspector. Otherwise delete this entry of m_Modifications "
            "in a text editor, since the Inspector does not show it."
        )
        if self.is_rewritable:
            self.edit.findings.append(warning("dead-override", old.location(), message, help))
