"""Reads what scripts add to an agent or change in it: `[Observable]` members, sizes set in code, custom sensors."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from migrator.agents.sensors import stacked
from migrator.csharp.classes import Lineage, ScriptClass
from migrator.csharp.expressions import access_of, added_types, call_of, is_assigned
from migrator.csharp.outline import Member
from migrator.csharp.syntax import Script
from migrator.csharp.unity_types import VALUE_COUNTS
from migrator.findings import Location
from migrator.mlagents.agent_shape import Sensor
from migrator.mlagents.components import BY_GUID
from migrator.mlagents.sdk_files import MODEL_OVERRIDER_GUID
from migrator.project.context import Context
from migrator.project.sdk_copy import example_folder, own_scripts
from migrator.unity.text.asset import Document

_UNOBSERVABLE_TYPE = re.compile(r"string|double|decimal|char|u?long|u?short|s?byte|uint|.*[\]>?]")
_ARGUMENT = re.compile(r"(?:(\w+)\s*:\s*)?(.*)", re.DOTALL)
_OBSERVABLE_PARAMETERS = ("name", "numStackedObservations")


def observables_of(classes: Sequence[ScriptClass]) -> Iterator[Sensor]:
    """Yields a sensor for each `[Observable]` member. `classes` are the agent's own, then its ancestors that count."""
    for script in classes:
        for member in script.members:
            argument_lists = [
                attribute["arguments"] for attribute in member["attributes"] if attribute["name"] == "Observable"
            ]
            # Reflection does not show a base class's private members.
            is_hidden = member["is_static"] or (member["is_private"] and script is not classes[0])
            if argument_lists and not is_hidden and not _UNOBSERVABLE_TYPE.fullmatch(member["type"]):
                yield _observable_sensor(script, member, argument_lists[0])


def has_observables(script: ScriptClass) -> bool:
    return any(attribute["name"] == "Observable" for member in script.members for attribute in member["attributes"])


def _observable_sensor(script: ScriptClass, member: Member, written: list[str]) -> Sensor:
    matches = filter(None, map(_ARGUMENT.fullmatch, written))
    arguments = {
        found[1] or parameter: found[2] for parameter, found in zip(_OBSERVABLE_PARAMETERS, matches, strict=False)
    }
    given, count = arguments.get("name", "null"), arguments.get("numStackedObservations", "1")
    literal = re.fullmatch(r'"([^"\\]*)"|null', given)
    name = (literal and literal[1]) or f"ObservableAttribute:{script.name}.{member['name']}"
    size, set_at = VALUE_COUNTS.get(member["type"].rpartition(".")[2]), (Location(script.path, member["line"]),)
    if size is None or literal is None or not re.fullmatch(r"[0-9]{1,9}", count):
        why = f"the [Observable] member {member['name']} has a type or an argument that only the compiler can work out"
        return Sensor(name, "observable", None, why, set_at, name_is_known=bool(literal) and count == "1")
    sensor = Sensor(name, "observable", (size,), f"{size} ({member['name']})", set_at)
    return stacked(sensor, int(count)) if int(count) > 1 else sensor


ACTIONS, NEW_SENSOR, NEW_ACTUATOR = "actions", "new-sensor", "new-actuator"

# These are the settings that a script can assign, by the kind of sensor that they resize.
_SIZE_SETTINGS = {
    "vector": "VectorObservationSize vectorObservationSize NumStackedVectorObservations numStackedVectorObservations",
    "ray": "RaysPerDirection raysPerDirection DetectableTags detectableTags",
    "grid": "GridSize DetectableTags",
    "buffer": "MaxNumObservables ObservableSize",
    "render-texture": "RenderTexture",
    ACTIONS: "ActionSpec VectorActionSize vectorActionSize",
}
_ADDED_COMPONENT_SUFFIXES = {NEW_SENSOR: "SensorComponent", NEW_ACTUATOR: "ActuatorComponent"}


def changes_by(context: Context, guid: str) -> Iterator[str]:
    """Yields the kinds of sensor or action that the script or its base classes in the project resize or add."""
    script_types = context.script_types
    if guid in BY_GUID or (path := script_types.scripts.path_of(guid)) is None:
        return
    is_alone = script_types.scripts.is_plain(guid) and not script_types.package_class(guid)
    sources = [path] if is_alone else [own_class.path for own_class in script_types.own_classes(guid)]
    for source in sources:
        yield from context.files.fact(source, _changes_in).split()


def _changes_in(source: bytes) -> str:
    script = Script("", source)
    changes = [kind for kind, names in _SIZE_SETTINGS.items() if sets_member(script, *names.split())]
    calls = filter(None, map(call_of, script.identifiers("AddComponent")))
    added = " ".join(name.text for call in calls for name in added_types(call))
    return " ".join(changes + [kind for kind, suffix in _ADDED_COMPONENT_SUFFIXES.items() if suffix in added])


def sets_member(script: Script, *names: str) -> bool:
    """Tells whether the script assigns one of these members of another object."""
    return any(access_of(name) != name and is_assigned(name) for name in script.identifiers(*names))


def is_set_by_a_script(context: Context, setting: Literal["BehaviorName", "TeamId"]) -> bool:
    """Tells whether one of the team's own scripts assigns this setting of Behavior Parameters while the game runs."""
    files = context.files
    setters = [path for path in files.with_suffix(".cs") if setting in files.fact(path, _behavior_settings_set_in)]
    return bool(setters) and not all(map(example_folder, own_scripts(files, setters)))


def _behavior_settings_set_in(source: bytes) -> list[str]:
    script = Script("", source)
    return [name for name in ("BehaviorName", "TeamId") if sets_member(script, name)]


_SENSOR_LIKE = re.compile(r"sensor|actuator|perception|observ", re.IGNORECASE)
_PLAIN_BASE = re.compile(r"Behaviou?r|Singleton")
_CLASS_IDENTIFIER = re.compile(rb"\n  m_EditorClassIdentifier: ([\w.]+)::?([\w.:]+)")
_UNITY_ASSEMBLIES = ("Unity.", "UnityEngine.", "Cinemachine")
_UI_LIBRARIES = ("f70555f144d8491a825f0804e09c671c", "f5f67c52d1564df4a8936ccd202a3bd8")
# For each of Unity's own packages, fields of which its common components have at least one.
_FIELDS_OF_UNITY_PACKAGES = {
    "UI": "m_RaycastTarget m_Navigation m_UiScaleMode m_IgnoreReversedGraphics m_ChildAlignment m_HorizontalFit "
    "m_IgnoreLayout m_ShowMaskGraphic m_EffectDistance m_AspectMode m_MovementType m_Softness m_FirstSelected "
    "m_InputActionsPerSecond m_MoveRepeatDelay m_MaxRayIntersections m_Delegates",
    "TextMeshPro": "m_fontAsset",
    "Cinemachine": "m_StandbyUpdate StandbyUpdate m_DefaultBlend DefaultBlend m_ImpulseDefinition ImpulseDefinition "
    "m_TrackedObjectOffset m_BindingMode m_NoiseProfile NoiseProfile m_ChannelMask m_CollideAgainst TrackerSettings",
    "render pipelines": "m_RequiresDepthTextureOption m_UsePipelineSettings m_ShadowResolution clearColorMode "
    "sharedProfile volumeTrigger m_LightType m_DrawDistance m_HasRenderer",
    "Input System": "m_NotificationBehavior m_TrackingType",
    "navigation": "m_AgentTypeID m_AffectedAgents",
    "ProBuilder": "m_SharedVertices _quads",
    "rigging": "m_RigLayers m_Effectors m_ConstrainedObject m_RootBone",
    "Netcode": "GlobalObjectIdHash SyncPositionX",
    "the ModelOverrider of ML-Agents' examples": "debugCommandLineOverride",
}
_KEY = re.compile(rb"\n  (\w+):")
_KNOWN_UNITY_FIELDS = {name.encode() for names in _FIELDS_OF_UNITY_PACKAGES.values() for name in names.split()}


def could_be_sensor(component: Document, lineage: Lineage) -> bool:
    """Tells whether a component could be a sensor or an actuator. `lineage` is what the project has of its script."""
    if lineage.classes and looks_like_sensor(component, lineage):
        return True
    if _PLAIN_BASE.search(lineage.beyond or ""):
        return False
    content, start, end = component.asset.content, component.start, component.end
    identifier = _CLASS_IDENTIFIER.search(content, start, end)
    if identifier and identifier[1].decode().startswith(_UNITY_ASSEMBLIES) and b"MLAgents" not in identifier[2]:
        return False
    if component.script in (*_UI_LIBRARIES, MODEL_OVERRIDER_GUID):
        return False
    return _KNOWN_UNITY_FIELDS.isdisjoint(_KEY.findall(content, start, end))


def looks_like_sensor(component: Document, lineage: Lineage) -> bool:
    """Tells whether the name of one of its classes or fields suggests a sensor or an actuator."""
    content, start, end = component.asset.content, component.start, component.end
    identifier = _CLASS_IDENTIFIER.search(content, start, end)
    written = [*_KEY.findall(content, start, end), identifier[2] if identifier else b""]
    if lineage.classes:
        names = [lineage.beyond or "", *(script.name for script in lineage.classes)]
    else:
        names = [name.decode() for name in written]
    return any(map(_SENSOR_LIKE.search, names))
