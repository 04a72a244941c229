"""Adds components to GameObjects and removes them from prefab instances, in the formats before and after 2018.3."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import Any

from migrator.cache import digest
from migrator.mlagents.on_deserialize import SIZES
from migrator.planning.asset_edit import AssetEdit
from migrator.unity.prefabs.as_seen_from import AsSeenFrom
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import MONO_BEHAVIOUR, SCRIPT_FILE_ID, Document
from migrator.unity.text.values import Block, Flow, Items, Reference, as_block, as_ints, as_list, as_reference

_INT_ARRAYS = (SIZES, "BranchSizes")
_SOURCE_KEYS = ("m_CorrespondingSourceObject", "m_PrefabParentObject")
_EDITOR_KEYS = (
    *("m_ObjectHideFlags", *_SOURCE_KEYS, "m_PrefabInternal"),
    *("m_PrefabInstance", "m_PrefabAsset", "m_GameObject", "m_Enabled", "m_EditorHideFlags"),
)
_PREFAB_ID_RANGE = 10**15
_SCENE_ID_RANGE = 2**31 - 1


def derived_ids(is_scene: bool, *seed: int | str) -> Iterator[int]:
    """Yields candidates for a new component's file ID, always the same ones for the same seed.

    They lie in the ranges that Unity 2017 uses, which every later editor keeps.
    """
    for attempt in count():
        number = int(digest(" ".join(map(str, (*seed, attempt))).encode())[:16], 16)
        yield (
            1 + number % _SCENE_ID_RANGE if is_scene else MONO_BEHAVIOUR * _PREFAB_ID_RANGE + number % _PREFAB_ID_RANGE
        )


class ComponentAdder:
    """Adds, removes and overrides components in one file."""

    def __init__(self, edit: AssetEdit) -> None:
        self._edit = edit
        self.new_ids: set[int] = set()
        self._stripped_ids: dict[UnityObject, int] = {}

    def add_component(
        self,
        beside: UnityObject,
        owner: UnityObject,
        file_id: int,
        script: str,
        fields: Block,
        source_component: Reference,
    ) -> None:
        """Adds a MonoBehaviour with this script GUID to the GameObject `owner`, next to the component `beside`.

        A value in `fields` may be a `UnityObject`, which is written as a reference. `source_component` is the
        prefab's component that the new one is a copy of.
        """
        self.new_ids.add(file_id)
        instance = beside.outer_instance
        header = _instance_header(instance) if instance else self._header_like(beside.document, source_component)
        header |= {
            "m_GameObject": Reference(self._id_of(owner)).as_value(),
            "m_Enabled": "1",
            "m_Script": Reference(SCRIPT_FILE_ID, script, 3).as_value(),
            "m_Name": "",
            "m_EditorClassIdentifier": "",
        }
        values = {key: self._serialized(value) for key, value in fields.items()}
        after = instance.document if instance else beside.document
        self._edit.add_document(after, MONO_BEHAVIOUR, file_id, "MonoBehaviour", Block(header | values))
        self._add_to_component_list(owner, file_id)

    def remove_component(self, instance: PrefabInstance, source_id: int) -> None:
        modification = self._modification(instance)
        listed = as_list(modification.get("m_RemovedComponents"))
        modification["m_RemovedComponents"] = Items([*listed, _source_reference(instance, source_id).as_value()])

    def override(
        self, instance: PrefabInstance, source_id: int, inherited: Block, wanted: Block, own: Collection[str]
    ) -> bool:
        """Adds the overrides that turn the inherited values into the wanted ones, and returns whether it added any.

        The properties in `own` are overridden even if they are equal. One that the instance already overrides is left
        as it is.
        """
        present = {override.path for override in instance.overrides_of(source_id)}
        missing = [(path, value) for path, value in _differences("", inherited, wanted, own) if path not in present]
        for path, value in missing:
            written = self._serialized(value)
            self._edit.add_override(
                instance, source_id, path, written if isinstance(written, str) else as_reference(written)
            )
        return bool(missing)

    def _serialized(self, value: Any) -> Any:
        if isinstance(value, UnityObject):
            value = Reference(self._id_of(value))
        return value.as_value() if isinstance(value, Reference) else value

    def _header_like(self, neighbour: Document, source_component: Reference) -> dict[str, Any]:
        """Returns Unity's own fields for a new component, copied from another component of the same file."""
        header = {key: value for key, value in neighbour.fields.items() if key in _EDITOR_KEYS}
        return header | {key: source_component.as_value() for key in _SOURCE_KEYS if key in header}

    def _id_of(self, target: UnityObject) -> int:
        """Returns the file ID by which this file refers to an object.

        For an object inside a prefab instance, it adds the stripped object that such a reference needs.
        """
        instance, file_id = target.outer_instance, target.outer_id
        if instance is None or self._edit.prefab.index.stripped.get(file_id) == (instance.file_id, target.source_id):
            return file_id
        if target not in self._stripped_ids:
            candidates = derived_ids(AsSeenFrom(self._edit.prefab).is_scene, instance.file_id, target.source_id)
            while file_id in self._edit.asset.starts or file_id in self.new_ids:
                file_id = next(candidates)
            self._stripped_ids[target] = file_id
            self.new_ids.add(file_id)
            fields = _prefab_links(instance, _source_reference(instance, target.source_id), Reference(instance.file_id))
            kind = target.document
            self._edit.add_document(instance.document, kind.class_id, file_id, kind.type_name, fields, True)
        return self._stripped_ids[target]

    def _add_to_component_list(self, owner: UnityObject, file_id: int) -> None:
        index, reference = self._edit.prefab.index, Reference(file_id).as_value()
        if instance := owner.outer_instance:
            source_id = owner.source_id
        elif owner.document.is_stripped:
            instance_id, source_id = index.stripped[owner.document.file_id]
            instance = index.instances.get(instance_id)
        else:
            fields = self._edit.fields_of(owner.document)
            listed = as_list(fields.get("m_Component"))
            # Up to Unity 5.4 the key of an entry is the component's class ID.
            key = "component" if not listed or "component" in listed[0] else str(MONO_BEHAVIOUR)
            fields["m_Component"] = Items([*listed, Block({key: reference})])
            return
        if instance and instance.document.holds(b"\n    m_AddedComponents:"):
            target = _source_reference(instance, source_id).as_value()
            entry = Block(targetCorrespondingSourceObject=target, insertIndex="-1", addedObject=reference)
            modification = self._modification(instance)
            modification["m_AddedComponents"] = Items([*as_list(modification["m_AddedComponents"]), entry])

    def _modification(self, instance: PrefabInstance) -> Block:
        return as_block(self._edit.fields_of(instance.document).get("m_Modification"))


def _source_reference(instance: PrefabInstance, source_id: int) -> Reference:
    return instance.source._replace(file_id=source_id)


def _prefab_links(instance: PrefabInstance, source: Reference, holder: Reference) -> Block:
    """Returns the fields that link an object to its prefab, named as in the Unity version that saved the instance."""
    if instance.document.type_name == "PrefabInstance":
        links = {"m_CorrespondingSourceObject": source, "m_PrefabInstance": holder, "m_PrefabAsset": Reference()}
    elif instance.document.holds(b"\n  m_ParentPrefab:"):
        links = {"m_PrefabParentObject": source, "m_PrefabInternal": holder}
    else:
        links = {"m_CorrespondingSourceObject": source, "m_PrefabInternal": holder}
    return Block({key: reference.as_value() for key, reference in links.items()})


def _instance_header(instance: PrefabInstance) -> dict[str, Any]:
    links = _prefab_links(instance, Reference(), Reference())
    return {"m_ObjectHideFlags": "0", **links, "m_GameObject": Flow(), "m_Enabled": "1", "m_EditorHideFlags": "0"}


def _differences(path: str, old: Any, new: Any, own: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yields the property path and value of each override that is needed to turn `old` into `new`."""
    is_own = any(f"{path}.".startswith(f"{field}.") for field in own)
    if path.endswith(_INT_ARRAYS):
        old, new = (list(map(str, as_ints(value))) for value in (old, new))
    if isinstance(new, Block):
        for key, value in new.items():
            yield from _differences(f"{path}.{key}".lstrip("."), old[key], value, own)
    elif isinstance(new, list):
        if is_own or len(new) != len(old):
            yield f"{path}.Array.size", str(len(new))
        for index, item in enumerate(new):
            needs_override = (old[index] != item) if index < len(old) else (item or any(old))
            if is_own or needs_override:
                yield f"{path}.Array.data[{index}]", item
    elif is_own or old != new:
        yield path, new
