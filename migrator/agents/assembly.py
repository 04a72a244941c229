"""Finds every agent of a prefab or scene, written there or instanced to any depth, and puts it together."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

from migrator.agents.parts import Parts, Unknown
from migrator.agents.sensors import SENSOR_COMPONENTS
from migrator.findings import Finding, Location
from migrator.lazy import cached_property
from migrator.mlagents import components
from migrator.mlagents.agent_shape import Actions, AgentShape
from migrator.mlagents.components import BEHAVIOR
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.unity.asset import Asset, AssetError, Document, bad_values_at
from migrator.unity.asset_index import index_of
from migrator.unity.hierarchy import LoadedPrefab, UnityObject, instance_cycle
from migrator.unity.instances import Override, PrefabInstance
from migrator.unity.values import Reference, as_reference

DEFAULT, HEURISTIC_ONLY, INFERENCE_ONLY = 0, 1, 2


@dataclass(frozen=True)
class AgentConfig:
    """This is all that decides an agent's verdict. It holds no part of a file, and identical agents have equal ones."""

    behavior: str = ""
    behavior_type: int = DEFAULT
    device: int = 0
    is_deterministic: bool = False
    model: Reference = field(default_factory=Reference)
    shape: AgentShape | None = None
    """None where its fields cannot be read. A part of unknown size stands for any number of sensors or actuators."""
    presumed_shape: AgentShape | None = None
    """The same, if scripts are no more than their outlines show. A conversion follows it if the model fits."""
    listed_actions: tuple[Actions, ...] = ()
    """Each known actuator's, unsorted, the agent's own first."""
    unknowns: tuple[Unknown, ...] = ()
    overridden: frozenset[Location] = frozenset()
    """Those of the shape's places that are overrides."""
    has_underived_actions: bool = False
    """Its actions stand only in the fields from before 1.7, which 1.8 and 1.9 do not read."""
    agent_script: str | None = None
    """The GUID of the Agent beside it."""
    has_requester: bool = False
    blind_cameras: tuple[Location, ...] = ()
    """The Camera fields of its camera sensors that are empty."""
    findings: tuple[Finding, ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.behavior, self.model, self.shape))


@dataclass(eq=False)
class AssembledAgent:
    """This is one Behavior Parameters component. Its `values` keep whole files in memory, so results omit them."""

    values: ComponentValues
    where: Location
    """The component, or the prefab instance that brings it."""
    file_id: int
    source_id: int | None
    """For an instanced one, its ID in the instance's source; `file_id` is then the instance's."""
    name: str = ""
    config: AgentConfig = AgentConfig()
    team: int | None = None

    @property
    def component(self) -> UnityObject:
        return self.values.component

    @cached_property
    def set_at(self) -> dict[str, Location]:
        """Returns where the fields that choose and run the model got their values."""
        fields = ("m_Model", "m_BehaviorType", "m_InferenceDevice", "m_DeterministicInference")
        return {name: self.values.set_at(name) if self.config.shape else self.where for name in fields}

    @property
    def is_active(self) -> bool:
        owner = self.component.game_object
        return owner is not None and all(holder.is_active for holder in (owner, *owner.ancestors()))


class Assembler:
    def __init__(self, context: Context) -> None:
        self._context, self._prefabs = context, context.prefabs
        self._configs: dict[Hashable, AgentConfig] = {}
        self._complete: dict[tuple[int, int], tuple[AgentConfig, object, object]] = {}
        self._switch_numbers: dict[Hashable, int] = {(): 0}
        self._roots: dict[str, set[int]] = {}
        self._of_instances: dict[tuple[str, int], int | None] = {}

    def agents(self, file: LoadedPrefab) -> Iterator[AssembledAgent]:
        self._prefabs.require_within_limits(file.asset.path, list(filter(self._holds_agents, file.instances)))
        for prefab in file.walk(self._holds_agents):
            for document in self._behaviors(prefab.asset):
                if not (component := prefab.object(document)).is_removed:
                    yield self._assemble(component)

    def agents_in(self, path: str) -> list[AssembledAgent]:
        """A file that cannot be read has a finding of its own, and gives none here."""
        files = self._context.files
        try:
            return list(self.agents(LoadedPrefab(files, files.asset(path))))
        except AssetError:
            return []

    def broken_instances(self, file: LoadedPrefab) -> Iterator[Finding]:
        """Reports each of the file's own instances whose source is missing or unreadable, or contains the file."""
        for instance in file.instances:
            if problem := file.problem(instance):
                yield problem
            elif self._prefabs.contains(instance, file.asset.path):
                yield instance_cycle(instance, file.asset.path)

    def _holds_agents(self, instance: PrefabInstance) -> bool:
        is_written_out = instance.file_id in index_of(instance.asset).written_out
        return not is_written_out and self._prefabs.holds(instance, self._has_agents)

    def _has_agents(self, prefab: str) -> bool:
        """An unreadable prefab counts as having none. `broken_instances` reports it."""
        try:
            return bool(self._behaviors(self._context.files.asset(prefab)))
        except AssetError:
            return False

    def _behaviors(self, asset: Asset) -> list[Document]:
        """Returns the Behavior Parameters that the file itself writes."""
        if "behaviors" not in asset.derived:
            layout_of = self._context.script_types.layout_of_script
            documents = (asset.document_at(offset) for guid, offset in asset.scripted if layout_of(guid) is BEHAVIOR)
            asset.derived["behaviors"] = [document for document in documents if not document.is_stripped]
        behaviors: list[Document] = asset.derived["behaviors"]
        return behaviors

    def _assemble(self, component: UnityObject) -> AssembledAgent:
        document, source_id = component.document, None
        if len(component.ids) > 1 and (instance := component.ids[-2][0].instance):
            document, source_id = instance.document, component.ids[-2][1]
        place = document.location(), document.file_id, source_id
        behavior = ComponentValues(component, BEHAVIOR, self._context.target.judged_against)
        try:
            with bad_values_at(document.location, "a component of this agent"):
                config = self._with_settings(self._parts_of(component), behavior)
                name = owner.name if (owner := component.game_object) else ""
                return AssembledAgent(behavior, *place, name, config, behavior.number("TeamId"))
        except AssetError as failure:
            return AssembledAgent(behavior, *place, config=AgentConfig(findings=(failure.finding,)))

    def _with_settings(self, parts: AgentConfig, behavior: ComponentValues) -> AgentConfig:
        """Equal agents get one object, since comparing whole configurations is slow."""
        key = id(parts), id(behavior.fields)
        if key not in self._complete:
            config = replace(
                parts,
                behavior=behavior.text("m_BehaviorName"),
                behavior_type=behavior.number("m_BehaviorType"),
                device=behavior.number("m_InferenceDevice"),
                is_deterministic=behavior.is_on("m_DeterministicInference"),
                model=as_reference(behavior.get("m_Model")),
            )
            # The entry holds both objects, so that their IDs are not used again.
            self._complete[key] = config, parts, behavior.fields
        return self._complete[key][0]

    def _parts_of(self, behavior: UnityObject) -> AgentConfig:
        key, outer_files = self._likeness(behavior)
        if known := self._configs.get(key):
            return known
        parts = Parts(self._context, behavior)
        shape, presumed = parts.shape, parts.presumed_shape
        config = AgentConfig(
            shape=shape,
            presumed_shape=presumed,
            listed_actions=parts.listed_actions,
            unknowns=tuple(dict.fromkeys(parts.unknowns)),
            overridden=frozenset(parts.overridden),
            has_underived_actions=parts.has_underived_actions,
            agent_script=parts.agent.document.script if parts.agent else None,
            has_requester=parts.has_requester,
            blind_cameras=tuple(parts.blind_cameras),
            findings=tuple(parts.findings),
        )
        if outer_files.isdisjoint(place.path for sensor in presumed.sensors for place in sensor.set_at):
            self._configs[key] = config
        return config

    def _likeness(self, behavior: UnityObject) -> tuple[Hashable, set[str]]:
        """Returns a key that is equal for agents with the same parts, and the outer files that it does not name."""
        prefabs = list(behavior.prefab.chain())
        passed_over, switches = set(), []
        while len(prefabs) > 1 and (instance := prefabs[-2].instance):
            if (number := self._switches_number(prefabs[-1], instance)) is None:
                break
            passed_over.add(prefabs.pop().asset.path)
            switches += [(len(prefabs), number)] if number else []
        way_in = tuple(prefab.instance.file_id for prefab in prefabs[:-1] if prefab.instance)
        return (prefabs[-1].asset.path, way_in, behavior.document.file_id, tuple(switches)), passed_over

    def _switches_number(self, holder: LoadedPrefab, instance: PrefabInstance) -> int | None:
        """Instances that switch the same things share a number. One that may reshape an agent has none."""
        key = holder.asset.path, instance.file_id
        if key not in self._of_instances:
            numbers, number = self._switch_numbers, None
            if not _may_reshape(holder, instance):
                number = numbers.setdefault(_switches(instance, self._plain_roots(holder, instance)), len(numbers))
            self._of_instances[key] = number
        return self._of_instances[key]

    def _plain_roots(self, holder: LoadedPrefab, instance: PrefabInstance) -> set[int]:
        """Returns the ID of the source's root, unless it is a body, after which a physics sensor may be named."""
        guid = instance.source.guid
        if guid not in self._roots:
            source = holder.inner(instance)
            roots = [root for root in source.roots() if root.prefab is source] if source else []
            self._roots[guid] = {
                root.document.file_id
                for root in roots
                if not any(part.document.type_name in ("Rigidbody", "ArticulationBody") for part in root.components)
            }
        return self._roots[guid]


_LAYOUTS = (*SENSOR_COMPONENTS, components.MATCH3_SENSOR, components.MATCH3_ACTUATOR, components.INPUT_ACTUATOR)
_OF_BEHAVIOR = ("m_BrainParameters", "m_UseChildSensors", "m_UseChildActuators", "m_ObservableAttributeHandling")
_SHAPING_FIELDS = {
    *(name for layout in _LAYOUTS for name in layout.by_any_name),
    *(name for field in _OF_BEHAVIOR for name in components.BEHAVIOR[field].names),
    *("Rows", "Columns", "NumCellTypes", "NumSpecialTypes"),
    "m_Script",
    *("m_ArticulationJointType", "m_SwingY", "m_SwingZ", "m_Twist"),
} - set(components.CAMERA["m_Camera"].names)
_SWITCHES = {"m_Name", "m_IsActive", *components.CAMERA["m_Camera"].names}


def _may_reshape(holder: LoadedPrefab, instance: PrefabInstance) -> bool:
    return holder.index.adds_to(instance) or bool(instance.removed or instance.targets_of(_SHAPING_FIELDS))


def _switches(instance: PrefabInstance, roots: set[int]) -> Hashable:
    """Returns which objects it renames, since a sensor may be named after one, and what it switches on or off.

    Every instance names its root, and no sensor depends on whether that is on.
    """
    return tuple(
        (target, override.path, override.path == "m_IsActive" and override.value, _assigns_camera(override))
        for target in instance.targets_of(_SWITCHES)
        if target not in roots
        for override in instance.overrides_of(target)
        if override.path in _SWITCHES
    )


def _assigns_camera(override: Override) -> bool:
    return override.path in components.CAMERA["m_Camera"].names and bool(override.reference)
