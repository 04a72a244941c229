"""The places where an asset refers to a model, and the edits that point them at another."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from migrator.findings import Location
from migrator.planning.asset_edit import AssetEdit
from migrator.unity.asset import MONO_BEHAVIOUR, Asset, Document
from migrator.unity.asset_index import index_of
from migrator.unity.values import Flow, Reference, as_reference

_GUID = re.compile(rb"guid: (\w{32})")

Keys = tuple[str | int, ...]
Holder = Literal["agent", "brain", "script"]


class Place(NamedTuple):
    """A field of an object, by its keys; or an override of a prefab instance, by its index."""

    file_id: int
    keys: Keys = ()
    override: int | None = None


@dataclass(frozen=True)
class Site:
    place: Place
    reference: Reference
    where: Location
    holder: Holder


def sites_in(asset: Asset, guids: Collection[str]) -> Iterator[Site]:
    """Each reference to one of these files."""
    mentions = (found.end() for found in _GUID.finditer(asset.content) if found[1].decode().lower() in guids)
    for document in dict.fromkeys(map(asset.document_at, mentions)):
        if instance := index_of(asset).instances.get(document.file_id):
            for override in instance.overrides:
                if override.reference.guid in guids:
                    place = Place(instance.file_id, override=override.index)
                    holder: Holder = "agent" if override.path == "m_Model" else "script"
                    yield Site(place, override.reference, override.location(), holder)
        elif document.class_id == MONO_BEHAVIOUR and not document.is_stripped:
            for keys, reference in references_in(document.fields):
                if reference.guid in guids:
                    where = document.location(str(keys[0]))
                    yield Site(Place(document.file_id, keys), reference, where, _holder(document, keys))


def _holder(document: Document, keys: Keys) -> Holder:
    """Each key is taken with a neighbour, as a script may have a field of the same name."""
    if keys == ("m_Model",) and "m_BrainParameters" in document.fields:
        return "agent"
    if keys == ("model",) and "brainParameters" in document.fields:
        return "brain"
    return "brain" if keys == ("graphModel",) and "brain" in document.fields else "script"


def references_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Reference]]:
    if isinstance(value, Flow) and "fileID" in value:
        yield keys, as_reference(value)
    elif not isinstance(value, str):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from references_in(item, (*keys, key))


class Link(NamedTuple):
    reference: Reference
    where: Location
    message: str


@dataclass
class Relinks:
    """One asset's new references."""

    replaced: dict[Place, Link] = field(default_factory=dict)
    added: dict[tuple[int, int], Link] = field(default_factory=dict)
    """New overrides of `m_Model`, by the instance's ID and the component's ID in its source."""

    def plan(self, edit: AssetEdit, rule: str) -> None:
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
            edit.changed(rule, link.where, link.message)
