"""New fields whose default would change what an existing component does."""

from collections.abc import Callable, Iterator

from migrator.findings import warning
from migrator.mlagents.components import BEHAVIOR, CAMERA, REPLICATOR
from migrator.mlagents.layouts import Field, Layout, is_in
from migrator.planning.asset_edit import Rewrite
from migrator.planning.component_edit import Component
from migrator.project.context import Context
from migrator.rules.brains.sources import scopes_with
from migrator.unity.as_seen_from import Level, Referent, levels_of
from migrator.unity.hierarchy import Object, Scope

_RULE = "field-renames"
_CAMERA_ENABLE, _CHILD_SENSORS = CAMERA["m_RuntimeCameraEnable"], BEHAVIOR["m_UseChildSensors"]


def value_that_keeps_behaviour(component: Component, new: Field) -> str | None:
    """None where the default does."""
    context, rewrite = component.context, component.rewrite
    if new in (_CAMERA_ENABLE, _CHILD_SENSORS):
        value = _value_at(context, Level(rewrite.scope), rewrite.scope.object(component.document), new)
    elif new is REPLICATOR["buildOnly"]:
        value = "0"
    else:
        return None
    if _is_crossing(context, new):
        rewrite.retires.add(new.name)  # so that the assets with instances of it are visited
        return value
    if value != new.default and not context.target.origin_is_stated:
        message = (
            f"{new.name} is written as {new.default}, which is how the installed {context.target.origin} already runs "
            f"this component. Before {new.since} it behaved as with {value}."
        )
        remedy = "If the package was only just bumped, set the earlier value; `--from VERSION` does that for you."
        rewrite.findings.append(warning("changed-default", component.at(), message, remedy))
    return None


def keep_in_instances(context: Context, rewrite: Rewrite) -> None:
    """Overrides the new field where an instance needs another value than its source gets in this run."""
    varying = ((CAMERA, _CAMERA_ENABLE, _lacks_camera_enable), (BEHAVIOR, _CHILD_SENSORS, _lacks_child_sensors))
    for layout, new, mark in varying:
        if context.runs(_RULE) and _is_crossing(context, new):
            for scope in scopes_with(context.view.project, rewrite, mark):
                for component in _lacking(context, scope, layout, new):
                    _keep_in_instance(context, rewrite, component, new)


def camera_state(level: Level, camera: Referent) -> str:
    """Whether a sensor's Camera is enabled. From 2.3.0-exp.3 the sensor sets that at start."""
    if not isinstance(camera, Object):
        return "0"
    return "1" if camera.is_opaque or level.fields(camera).get("m_Enabled") != "0" else "0"


def has_child_sensor(
    context: Context, level: Level, owner: Object, gets_one: Callable[[Level, Object], bool] = lambda *_: False
) -> bool:
    """Inactive children count, as a script may switch them on before the agent starts."""
    children = (child for child in owner.descendants(active_only=False) if child is not owner and level.sees(child))
    return any(
        "Sensor" in (context.identity.package_class(one.document.script) or "") or gets_one(level, one)
        for child in children
        for one in level.components(child)
    )


def _lacks_camera_enable(content: bytes) -> bool:
    return _outnumbers(content, b"rayscale:", b"m_RuntimeCameraEnable:")


def _lacks_child_sensors(content: bytes) -> bool:
    return _outnumbers(content, b"m_BrainParameters:", b"seChildSensors:")


def _outnumbers(content: bytes, always_had: bytes, gained: bytes) -> bool:
    """Each key is given by the end that all its spellings share."""
    count = content.count(always_had)
    return count > 0 and count > content.count(gained)


def _lacking(context: Context, scope: Scope, layout: Layout, new: Field) -> Iterator[Object]:
    """The scope's own components that get the field in this run."""
    for script, offset in scope.asset.scripted if scope.asset.path in context.rewritable else ():
        if context.identity.package_class(script) == layout.name:
            document = scope.asset.document_at(offset)
            if not document.is_stripped and new.key_in(document.script_fields) is None:
                yield scope.object(document)


def _is_crossing(context: Context, new: Field) -> bool:
    target = context.target
    return is_in(new, target.release) and (target.origin is None or not target.origin.since(new.since))


def _value_at(context: Context, level: Level, component: Object, new: Field) -> str:
    if new is _CAMERA_ENABLE:
        return camera_state(level, level.referent(component, *CAMERA["m_Camera"].names))
    return "0" if component.game_object and has_child_sensor(context, level, component.game_object) else "1"


def _keep_in_instance(context: Context, rewrite: Rewrite, component: Object, new: Field) -> None:
    *_, inner, outer = levels_of(component)
    if (
        outer.instance is None
        or component.is_removed
        or any(one.path in new.names for one in outer.own_overrides(component))
    ):
        return
    if (value := _value_at(context, outer, component, new)) != _value_at(context, inner, component, new):
        rewrite.add_override(outer.instance, component.ids[-2][1], new.name, value)
        rewrite.serves.update(scope.asset.path for scope in component.scope.chain())
        message = f"Overrode {new.name} with {value}, since its source's value would change this instance's behaviour"
        rewrite.changed(_RULE, outer.instance.document.location(), message)
