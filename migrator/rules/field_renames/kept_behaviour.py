"""Chooses the values of new fields whose default would change what an existing component does."""

from collections.abc import Iterator

from migrator.agents.new_defaults import camera_state, has_child_sensor
from migrator.findings import warning
from migrator.mlagents.components import BEHAVIOR, CAMERA, REPLICATOR
from migrator.mlagents.layouts import Field, Layout, is_in
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit
from migrator.project.context import Context
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, seen_from_each_file
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.unity_object import UnityObject

_CAMERA_ENABLE, _CHILD_SENSORS = CAMERA["m_RuntimeCameraEnable"], BEHAVIOR["m_UseChildSensors"]


def value_that_keeps_behaviour(component: ComponentEdit, new: Field) -> str | None:
    """Returns the value that keeps the component's behaviour, or None where the default does."""
    context, edit = component.context, component.edit
    if new in (_CAMERA_ENABLE, _CHILD_SENSORS):
        value = _value_at(context, AsSeenFrom(edit.prefab), component.in_hierarchy(), new)
    elif new is REPLICATOR["buildOnly"]:
        value = "0"
    else:
        return None
    if _is_added_by_this_upgrade(context, new):
        edit.dead_override_paths.add(new.name)  # so that the assets with instances of it are visited
        return value
    if value != new.default and not context.target.origin_is_stated:
        message = (
            f"{new.name} is written as {new.default}, which is how the installed {context.target.origin} already runs "
            f"this component. Before {new.since} it behaved as with {value}."
        )
        help = (
            f"If you have only just updated the package, set it to {value}. To have that done everywhere, take back "
            "any run that wrote the file with --undo, and run with --from and your earlier release."
        )
        edit.findings.append(warning("changed-default", component.location_of(), message, help))
    return None


def keep_in_instances(context: Context, edit: AssetEdit) -> None:
    """Overrides the new field where an instance needs another value than its source gets in this run."""
    for layout, new in ((CAMERA, _CAMERA_ENABLE), (BEHAVIOR, _CHILD_SENSORS)):
        if _is_added_by_this_upgrade(context, new):
            for prefab in context.prefabs.prefabs_within(edit.prefab, context.has_component[layout]):
                for component in _components_lacking(context, prefab, layout, new):
                    _keep_in_instance(context, edit, component, new)


def _components_lacking(context: Context, prefab: LoadedPrefab, layout: Layout, new: Field) -> Iterator[UnityObject]:
    """Yields the prefab's own components that get the field in this run."""
    asset, class_of = prefab.asset, context.script_types.package_class
    if asset.path not in context.rewritable:
        return
    for document in map(asset.document_at, asset.offsets_of_scripts(lambda guid: class_of(guid) == layout.name)):
        if not document.is_stripped and new.key_in(document.script_fields) is None:
            yield prefab.object(document)


def _is_added_by_this_upgrade(context: Context, new: Field) -> bool:
    target = context.target
    return is_in(new, target.release) and (target.origin is None or not target.origin.since(new.since))


def _value_at(context: Context, seen_from: AsSeenFrom, component: UnityObject, new: Field) -> str:
    if new is _CAMERA_ENABLE:
        return camera_state(seen_from, seen_from.referent(component, *CAMERA["m_Camera"].names))
    return "0" if component.game_object and has_child_sensor(context, seen_from, component.game_object) else "1"


def _keep_in_instance(context: Context, edit: AssetEdit, component: UnityObject, new: Field) -> None:
    *_, inner, outer = seen_from_each_file(component)
    if (
        outer.instance is None
        or component.is_removed
        or any(override.path in new.names for override in outer.own_overrides(component))
    ):
        return
    if (value := _value_at(context, outer, component, new)) != _value_at(context, inner, component, new):
        edit.add_override(outer.instance, component.source_id, new.name, value)
        message = f"Overrode {new.name} with {value}, since its source's value would change this instance's behaviour"
        edit.describe_change(outer.instance.document.location(), message)
