"""Points an asset's references to old models at their successors."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from migrator.agents.model_references import Place
from migrator.findings import Location
from migrator.planning.asset_edit import AssetEdit
from migrator.unity.prefabs.asset_index import index_of
from migrator.unity.text.values import Reference


class Link(NamedTuple):
    reference: Reference
    where: Location
    message: str


@dataclass
class Relinks:
    """The new references of one asset."""

    replaced: dict[Place, Link] = field(default_factory=dict)
    added: dict[tuple[int, int], Link] = field(default_factory=dict)
    """New overrides of `m_Model`, by the instance's ID and the component's ID in its source."""

    def plan(self, edit: AssetEdit) -> None:
        instances = index_of(edit.asset).instances
        for place, link in self.replaced.items():
            if place.override is not None:
                entry = edit.entry_of(instances[place.file_id].overrides[place.override])
                entry["objectReference"] = link.reference.as_value()
            elif document := edit.asset.get(place.file_id):
                holder: Any = edit.fields_of(document)
                for key in place.keys[:-1]:
                    holder = holder[key]
                holder[place.keys[-1]] = link.reference.as_value()
        for (instance_id, source_id), link in self.added.items():
            edit.add_override(instances[instance_id], source_id, "m_Model", link.reference)
        for link in (*self.replaced.values(), *self.added.values()):
            edit.describe_change(link.where, link.message)
