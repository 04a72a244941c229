"""Gathers one agent's sensors and actuators from its own components, its children's, and the settings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from migrator.agents.from_code import (
    ACTIONS,
    NEW_ACTUATOR,
    NEW_SENSOR,
    changes_by,
    could_be_sensor,
    has_observables,
    looks_like_sensor,
    observables_of,
)
from migrator.agents.package_parts import Part, has_underived_actions, own_actuator, package_parts
from migrator.agents.script_tables import declared_shape, script_name, table_for
from migrator.agents.sensors import (
    SENSOR_COMPONENTS,
    own_vector,
)
from migrator.findings import Finding, Location, warning
from migrator.mlagents import components
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.mlagents.layouts import Layout
from migrator.mlagents.sensor_order import in_order
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.project.settings import GUID_PREFIX
from migrator.unity.prefabs.component_search import ComponentSearch
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import Asset
from migrator.unity.text.values import as_reference
from migrator.wording import counted

_EXCLUDE_INHERITED = 1
_ACTUATOR_COMPONENTS = (components.MATCH3_ACTUATOR, components.INPUT_ACTUATOR)
_CLASSES_WITHOUT_PARTS = (
    None,
    *(layout.name for layout in (components.AGENT, components.BEHAVIOR, components.REQUESTER)),
)
_SIZING_METHODS = {
    *("CreateSensor", "CreateSensors", "GetObservationShape", "GetFloatObservationShape", "GetGridSensors"),
    *("InitDepthType", "ActionSpec"),
}


class Unknown(NamedTuple):
    """A script or an object whose sensors or actions the project's files do not tell."""

    why: str
    script: str = ""
    """The name under which the settings can declare it, if they can."""
    components: int = 1
    """How many of the agent's components have that script."""
    observables: tuple[Sensor, ...] = ()
    """The script's `[Observable]` members of known size. Its table must list them too, as it takes their place."""
    help: str = "Select the agent in Unity, whose Inspector says whether the model fits."
    """What to do if the settings cannot declare it."""


class ComponentId(NamedTuple):
    """Names a component by the file that defines it, whichever prefab instance it is seen through."""

    path: str
    file_id: int


def id_of(component: UnityObject) -> ComponentId:
    return ComponentId(component.prefab.asset.path, component.document.file_id)


class Parts:
    """The sensors and actuators of one agent, with what is unknown about them."""

    def __init__(self, context: Context, behavior: ComponentValues) -> None:
        self._context, self._script_types, self._release = context, context.script_types, context.target.judged_against
        self._parts: list[Part] = []
        self._presumed: list[Part] = []
        self._unopened_instances: set[PrefabInstance] = set()
        self._unknowns: list[Unknown] = []
        self._unknown_components = Counter[str]()
        self._known_observables: dict[str, tuple[Sensor, ...]] = {}
        self._saved_parts: dict[int, Part] = {}
        """The parts that a script resizes, as the file has them, by their place in `_parts`."""
        self._declared_together = defaultdict[str, list[Location]](list)
        self.findings: list[Finding] = []
        self.blind_cameras: list[tuple[ComponentId, Location]] = []
        self.behavior, self.overridden = behavior, behavior.overridden
        owner = behavior.component.game_object
        beside = owner.mono_behaviours if owner else []
        self.agent = self._first_with_layout(beside, components.AGENT)
        self.has_requester = self._first_with_layout(beside, components.REQUESTER) is not None

        self._add([own_actuator(context, behavior)])  # `_forget_sizes_set_in_code` needs it to be the first part.
        self.has_underived_actions = has_underived_actions(behavior)
        if self.agent:
            self._add_observables(self.agent)
            self._require_script(self.agent)
        child_kinds: list[type[Part]] = []
        if self.behavior.is_on("m_UseChildSensors"):
            child_kinds.append(Sensor)
        if self.behavior.is_on("m_UseChildActuators"):
            child_kinds.append(Actuator)
        if owner:
            self._add_object(owner, (Sensor, Actuator))
        if owner and child_kinds:
            self._add_children(owner, tuple(child_kinds))
        self._forget_tables_for_other_counts()
        self._add(own_vector(self.behavior))
        for script in beside:
            self._forget_sizes_set_in_code(script)

    @property
    def shape(self) -> AgentShape:
        """What is certain. A part that the files do not tell has no size here."""
        return _sorted_shape(self._parts)

    @property
    def presumed_shape(self) -> AgentShape:
        """The likeliest shape, in which a script that only may add or resize a part is taken not to."""
        return _sorted_shape(self._presumed)

    @property
    def saved_shape(self) -> AgentShape:
        """Like `shape`, but a part that a script may resize has the size that the file gives it."""
        return _sorted_shape([self._saved_parts.get(place, part) for place, part in enumerate(self._parts)])

    @property
    def unknowns(self) -> tuple[Unknown, ...]:
        return tuple(
            unknown._replace(
                components=self._unknown_components[unknown.script] or 1,
                observables=self._known_observables.get(unknown.script, ()),
            )
            for unknown in dict.fromkeys(self._unknowns)
        )

    @property
    def listed_actions(self) -> tuple[Actions, ...]:
        """Returns each actuator's actions, unsorted and with the agent's own first."""
        return tuple(part.actions for part in self._presumed if isinstance(part, Actuator) and part.actions)

    def _add(self, parts: Iterable[Part], presumed: Iterable[Part] | None = None) -> None:
        """Adds parts. `presumed` takes their place in `presumed_shape` if it is given."""
        parts = list(parts)
        self._parts += parts
        self._presumed += parts if presumed is None else presumed

    def _add_unknown(
        self, unknown: Unknown, kinds: tuple[type[Part], ...], where: Location, presumed: list[Part] | None = None
    ) -> None:
        name = unknown.script or "unknown"
        sensor = Sensor(name, "custom", None, unknown.why, (where,), name_is_known=False)
        self._add((part for part in (sensor, Actuator(name, None, (where,))) if type(part) in kinds), presumed)
        self._unknowns.append(unknown)

    def _first_with_layout(self, scripted: list[UnityObject], layout: Layout) -> UnityObject | None:
        return next(
            (component for component in scripted if self._script_types.layout_of(component.document) is layout), None
        )

    def _require_script(self, agent: UnityObject) -> None:
        guid = agent.document.script
        if (
            guid != components.AGENT.guid
            and not self._script_types.scripts.path_of(guid)
            and not declared_shape(self._context, guid)
        ):
            message = f"The agent's script (GUID {guid or 'none'}) is not among the project's files."
            help = (
                "Restore the script and its .meta. If it comes from a package or a DLL, add this to migrate.toml:\n"
                f"[scripts.{script_name(self._context, guid)}]"
            )
            self.findings.append(warning("script-missing", agent.document.location(), message, help))

    def _add_observables(self, agent: UnityObject) -> None:
        guid = agent.document.script
        declared, is_on = declared_shape(self._context, guid), self.behavior.is_on("m_ObservableAttributeHandling")
        if declared:
            self._add(sensor for sensor in declared.sensors if is_on or sensor.kind != "observable")
            self._add(declared.actuators)
        if declared or not is_on or guid == components.AGENT.guid:
            return
        classes, name = self._script_types.own_classes(guid), script_name(self._context, guid)
        own_only = self.behavior.number("m_ObservableAttributeHandling") == _EXCLUDE_INHERITED
        sensors = list(observables_of(classes[:1] if own_only else classes))
        self._add(sensors)
        self._known_observables[name] = tuple(sensor for sensor in sensors if sensor.shape)
        self._unknowns += (Unknown(sensor.arithmetic, name) for sensor in sensors if sensor.shape is None)
        where = self.behavior.set_at("m_ObservableAttributeHandling")
        if not classes or (self._script_types.is_missing_script(guid) and not own_only):
            why = "the agent's class may have [Observable] members in a script that the project does not hold"
            self._add_unknown(Unknown(why, name), (Sensor,), where)
        elif not any(own.methods or has_observables(own) for own in classes):  # A real agent overrides methods.
            why = f"[Observable] members are switched on, and none could be read from {name}"
            self._add_unknown(Unknown(why, name), (Sensor,), where, presumed=[])

    def _forget_sizes_set_in_code(self, script: UnityObject) -> None:
        """Marks whatever the script may resize or add as unknown, unless the settings declare that script."""
        guid, where = script.document.script, script.document.location
        changes = set(changes_by(self._context, guid))
        if not changes or declared_shape(self._context, guid):
            return
        name = script_name(self._context, guid)
        unknown = Unknown(f"{name} sets sizes or adds components in code", name)
        for place, part in enumerate(self._parts):
            if isinstance(part, Sensor) and part.kind in changes:
                self._saved_parts.setdefault(place, part)
                self._parts[place] = replace(part, shape=None, arithmetic=unknown.why)
                self._unknowns.append(unknown)
        if ACTIONS in changes:
            self._saved_parts.setdefault(0, self._parts[0])
            self._parts[0] = Actuator(self._parts[0].name, None, self._parts[0].set_at)
            self._unknowns.append(unknown)
        # A vector of size 0 in the file is no sensor yet.
        if changes & {NEW_SENSOR, "vector"}:
            self._add_unknown(unknown, (Sensor,), where(), presumed=[])
        if NEW_ACTUATOR in changes:
            self._add_unknown(unknown, (Actuator,), where(), presumed=[])

    def _add_children(self, owner: UnityObject, kinds: tuple[type[Part], ...]) -> None:
        search = ComponentSearch(_PartOffsets(self._context))
        family = dict.fromkeys(owner.descendants(enters=search.may_lie_below))
        for child in filter(search.may_include, list(family)[1:]):
            self._add_object(child, kinds)
        certain_count = len(self._parts)
        tops = dict.fromkeys(top for member in family for top in member.unplaced if top.is_active)
        on_models = dict.fromkeys(descendant for top in tops for descendant in top.descendants())
        for unplaced in on_models:
            if unplaced not in family:
                self._add_object(unplaced, kinds)
        doubtful = self._parts[certain_count:]
        del self._parts[certain_count:]
        for part in doubtful:
            why = f"{part.name} is attached to a 3D model, which may or may not belong to this agent"
            self._add_unknown(Unknown(why), (type(part),), part.set_at[0], presumed=[])

    def _add_object(self, game_object: UnityObject, kinds: tuple[type[Part], ...]) -> None:
        instance = game_object.opaque_instance
        if instance and instance not in self._unopened_instances and (problem := game_object.hidden_by):
            self._unopened_instances.add(instance)
            name = GUID_PREFIX + instance.source.guid
            if declared := self._context.settings.sensors.get(name):
                self._add(_of_kinds(declared, kinds))
            else:
                why = f"the prefab instance at {instance.document.location()} cannot be looked into ({problem.code})"
                self._add_unknown(Unknown(why, name), kinds, instance.document.location())
        for component in game_object.mono_behaviours:
            self._add_component(component, kinds)

    def _add_component(self, component: UnityObject, kinds: tuple[type[Part], ...]) -> None:
        guid, layout = component.document.script, self._script_types.layout_of(component.document)
        if layout is components.AGENT or not guid:
            return
        if table := table_for(self._context, guid):
            self._add_declared(table, kinds, component.document.location())
            return
        unknowns_before = len(self._unknowns)
        self._add_undeclared(component, layout, kinds)
        self._unknown_components.update({unknown.script for unknown in self._unknowns[unknowns_before:]})

    def _add_declared(self, table: str, kinds: tuple[type[Part], ...], where: Location) -> None:
        """Adds a table's parts. One that stands for several components together counts only at the first."""
        settings = self._context.settings
        parts = list(_of_kinds(settings.sensors[table], kinds))
        if table not in self._declared_together:
            self._add(parts)
        if parts and table in settings.component_counts:
            self._declared_together[table].append(where)

    def _forget_tables_for_other_counts(self) -> None:
        """Replaces a table's parts with an unknown if the agent has not as many components as the table is for."""
        settings = self._context.settings
        for table, places in self._declared_together.items():
            if len(places) == (count := settings.component_counts[table]):
                continue
            declared = list(_of_kinds(settings.sensors[table], (Sensor, Actuator)))
            self._parts = [part for part in self._parts if part not in declared]
            self._presumed = [part for part in self._presumed if part not in declared]
            why = f"[scripts.{table}] is for {counted(count, 'component')}, and this agent has {len(places)}"
            help = "Correct `components` in that table. If agents differ in their number, give each kind a subclass."
            self._add_unknown(Unknown(why, help=help), tuple(map(type, declared)), places[0])

    def _add_undeclared(self, component: UnityObject, layout: Layout | None, kinds: tuple[type[Part], ...]) -> None:
        document, script_types, guid = component.document, self._script_types, component.document.script
        base = script_types.package_class(guid)
        if base == "RayPerceptionSensorComponentBase":
            layout = components.RAY_2D
        if layout in SENSOR_COMPONENTS or layout is components.MATCH3_SENSOR or base == "SensorComponent":
            if Sensor in kinds:
                self._add_sensor_or_actuator(component, layout, Sensor)
        elif layout in _ACTUATOR_COMPONENTS or base == "ActuatorComponent":
            if Actuator in kinds:
                self._add_sensor_or_actuator(component, layout, Actuator)
        elif script_types.is_missing_script(guid) and could_be_sensor(document, script_types.scripts.lineage(guid)):
            why = f"the script at {document.location()}, or its base class, is not in the project"
            presumed: list[Part] | None = (
                None if looks_like_sensor(document, script_types.scripts.lineage(guid)) else []
            )
            self._add_unknown(Unknown(why, script_name(self._context, guid)), kinds, document.location(), presumed)

    def _add_sensor_or_actuator(self, component: UnityObject, layout: Layout | None, kind: type[Part]) -> None:
        guid, where = component.document.script, component.document.location()
        name, classes = script_name(self._context, guid), self._script_types.own_classes(guid)
        methods = {method for own_class in classes for method in own_class.methods}
        in_code = Unknown(f"{name} creates its {kind.__name__.lower()}s in code", name)
        if layout is None or methods & _SIZING_METHODS:
            self._add_unknown(in_code, (kind,), where)
            return
        values = ComponentValues(component, layout, self._release, self.overridden)
        parts, findings = package_parts(self._context, values)
        self.findings += findings
        if layout is components.CAMERA and not as_reference(values.get("m_Camera")):
            self.blind_cameras.append((id_of(component), component.document.location("m_Camera")))
        if layout is components.INPUT_ACTUATOR:
            self._add_unknown(
                Unknown(f"{name} takes its actions from an input action map", name), (kind,), where, parts
            )
        elif classes and not methods:
            self._add_unknown(
                in_code._replace(why=f"{name} may size its {kind.__name__.lower()}s in code"), (kind,), where, parts
            )
        else:
            self._add(parts)
            self._unknowns += (
                Unknown(
                    f"{part.name} has no known size, as {_why_unknown(part)}",
                    "" if layout is components.RENDER_TEXTURE else name,
                )
                for part in parts
                if (part.shape if isinstance(part, Sensor) else part.actions) is None
            )


@dataclass(frozen=True)
class _PartOffsets:
    """Finds a file's components that may be or add a sensor or an actuator.

    It is a dataclass so that all agents of a run have equal ones, and share the results that are cached under it.
    """

    context: Context

    def __call__(self, asset: Asset) -> Iterator[int]:
        return asset.offsets_of_scripts(self._may_be_part)

    def _may_be_part(self, guid: str) -> bool:
        types = self.context.script_types
        return (
            types.package_class(guid) not in _CLASSES_WITHOUT_PARTS
            or bool(declared_shape(self.context, guid))
            or types.is_missing_script(guid)
        )


def _why_unknown(part: Part) -> str:
    return part.arithmetic if isinstance(part, Sensor) else "the board's code gives it"


def _of_kinds(declared: AgentShape, kinds: tuple[type[Part], ...]) -> list[Part]:
    parts: list[Part] = [*declared.sensors, *declared.actuators]
    return [part for part in parts if type(part) in kinds]


def _sorted_shape(parts: list[Part]) -> AgentShape:
    return AgentShape(
        in_order(part for part in parts if isinstance(part, Sensor)),
        in_order(part for part in parts if isinstance(part, Actuator)),
    )
