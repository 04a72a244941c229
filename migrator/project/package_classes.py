"""Describes ML-Agents' components as serialized classes, so that a team's subclasses and the renames can use them."""

from functools import cache

from migrator.findings import Location
from migrator.mlagents.components import COMPONENTS
from migrator.mlagents.layouts import Field, Layout, name_in
from migrator.mlagents.releases import Release
from migrator.project.manifest import MANIFEST, PACKAGE
from migrator.serialization.saved_class import FieldType, OtherType, SavedClass, SavedField


@cache
def package_classes(release: Release) -> dict[str, SavedClass]:
    """Returns the components with the fields that they have in this release, by the GUIDs of their scripts."""
    return {layout.guid: _class_of(layout, release) for layout in COMPONENTS if layout.guid}


def _class_of(layout: Layout, release: Release) -> SavedClass:
    kept = [known for known in layout.fields if not (known.removed_in and release.since(known.removed_in))]
    base = OtherType("MonoBehaviour" if layout.guid else "")
    return SavedClass(
        PACKAGE, "", layout.name, 0, lambda _: base, lambda owner: [_field_of(owner, known, release) for known in kept]
    )


def _field_of(owner: SavedClass, known: Field, release: Release) -> SavedField:
    name = name_in(known, release)
    field_type: FieldType = _class_of(known.inner, release) if known.inner else OtherType("")
    former_names = dict.fromkeys(known.names[: known.names.index(name)], Location(MANIFEST))
    return SavedField(name, owner, lambda: field_type, former_names)
