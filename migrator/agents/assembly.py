"""Finds and assembles every agent of a prefab or scene, in the file itself or in prefab instances at any depth."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from migrator.agents.parts import ComponentId, Parts, Unknown
from migrator.agents.sensor_cache_key import SensorCacheKey
from migrator.findings import Finding, Location
from migrator.mlagents.agent_shape import Actions, AgentShape
from migrator.mlagents.components import BEHAVIOR
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.project.script_types import ScriptTypes
from migrator.unity.prefabs.asset_index import index_of
from migrator.unity.prefabs.hierarchy import LoadedPrefab, instance_cycle
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import Asset, AssetError, Document, bad_values_at
from migrator.unity.text.values import Reference, as_reference

DEFAULT, HEURISTIC_ONLY, INFERENCE_ONLY = 0, 1, 2


@dataclass(frozen=True)
class AgentConfig:
    """Everything that decides an agent's verdict. It holds no part of a file, so identical agents have equal ones."""

    behavior: str = ""
    behavior_type: int = DEFAULT
    device: int = 0
    is_deterministic: bool = False
    model: Reference = field(default_factory=Reference)
    shape: AgentShape | None = None
    """Its sensors and actuators, or None if its fields cannot be read. One of unknown size may stand for several."""
    presumed_shape: AgentShape | None = None
    """The shape if the scripts do no more than their outlines show. A conversion follows it if the model fits."""
    saved_shape: AgentShape | None = None
    """The shape with the saved sizes in place of those that scripts set. These count once the scripts are declared."""
    listed_actions: tuple[Actions, ...] = ()
    """The actions of each known actuator, unsorted, with the agent's own first."""
    unknowns: tuple[Unknown, ...] = ()
    overridden: frozenset[Location] = frozenset()
    """Those of the shape's `set_at` locations that are overrides."""
    has_underived_actions: bool = False
    """Whether its actions are only in the fields from before 1.7, which 1.8 and 1.9 do not read."""
    agent_script: str | None = None
    """The script GUID of the Agent on the same GameObject."""
    has_requester: bool = False
    blind_cameras: tuple[tuple[ComponentId, Location], ...] = ()
    """Its camera sensors that have no camera, each with its empty field."""
    findings: tuple[Finding, ...] = ()


@dataclass(eq=False)
class AssembledAgent:
    """One Behavior Parameters component. Its `values` keep whole files in memory, so results omit them."""

    values: ComponentValues
    where: Location
    """The component, or the prefab instance that brings it."""
    file_id: int
    source_id: int | None
    """Its ID in the source of the prefab instance that brings it, if any. `file_id` is then the instance's."""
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
        return owner is not None and all(game_object.is_active for game_object in (owner, *owner.ancestors()))


class Assembler:
    def __init__(self, context: Context) -> None:
        self._context, self._prefabs = context, context.prefabs
        self._configs: dict[Hashable, AgentConfig] = {}
        self._cache_key = SensorCacheKey()

    def agents(self, file: LoadedPrefab) -> Iterator[AssembledAgent]:
        instances = list(filter(self._holds_agents, file.instances))
        self._prefabs.require_within_limits(file.asset.path, instances)
        yield from self._agents_defined_in([file])
        for source in filter(None, map(file.inner, instances)):
            yield from self._agents_defined_in(source.walk(self._holds_agents))

    def _agents_defined_in(self, prefabs: Iterable[LoadedPrefab]) -> Iterator[AssembledAgent]:
        for prefab in prefabs:
            for document in self._behaviors(prefab.asset):
                if not (component := prefab.object(document)).is_removed:
                    yield self._assemble(component)

    def agents_in(self, path: str) -> list[AssembledAgent]:
        """Returns the agents of a prefab or scene. A file that cannot be read has none, and is reported elsewhere."""
        files = self._context.files
        try:
            return list(self.agents(LoadedPrefab(files, files.asset(path))))
        except AssetError:
            return []

    def broken_instances(self, file: LoadedPrefab) -> Iterator[Finding]:
        """Reports each of the file's own instances whose source is missing or unreadable, or contains the file."""
        checked_sources = set[str]()
        for instance in file.instances:
            if instance.source.guid in checked_sources:
                continue
            if problem := file.problem(instance):
                yield problem
            elif self._prefabs.contains(instance, file.asset.path):
                yield instance_cycle(instance, file.asset.path)
            else:
                checked_sources.add(instance.source.guid)

    def _holds_agents(self, instance: PrefabInstance) -> bool:
        is_written_out = instance.file_id in index_of(instance.asset).written_out
        return not is_written_out and self._prefabs.holds(instance, self._has_agents)

    def _has_agents(self, prefab: str) -> bool:
        """Tells whether the prefab itself defines an agent. An unreadable one is left to `broken_instances`."""
        try:
            return bool(self._behaviors(self._context.files.asset(prefab)))
        except AssetError:
            return False

    def _behaviors(self, asset: Asset) -> list[Document]:
        """Returns the Behavior Parameters components that the file itself defines."""
        return asset.derived(_behaviors_in, lambda: _behaviors_in(asset, self._context.script_types))

    def _assemble(self, component: UnityObject) -> AssembledAgent:
        document, source_id = component.document, None
        if instance := component.outer_instance:
            document, source_id = instance.document, component.source_id
        place = document.location(), document.file_id, source_id
        behavior = ComponentValues(component, BEHAVIOR, self._context.target.judged_against)
        try:
            with bad_values_at(document.location, "a component of this agent"):
                config = _with_settings(self._parts_of(behavior), behavior)
                name = owner.name if (owner := component.game_object) else ""
                return AssembledAgent(behavior, *place, name, config, behavior.number("TeamId"))
        except AssetError as failure:
            return AssembledAgent(behavior, *place, config=AgentConfig(findings=(failure.finding,)))

    def _parts_of(self, behavior: ComponentValues) -> AgentConfig:
        key, outer_files = self._cache_key.of_parts(behavior.component)
        if known := self._configs.get(key):
            return known
        parts = Parts(self._context, behavior)
        config = AgentConfig(
            shape=parts.shape,
            presumed_shape=parts.presumed_shape,
            saved_shape=parts.saved_shape,
            listed_actions=parts.listed_actions,
            unknowns=parts.unknowns,
            overridden=frozenset(parts.overridden),
            has_underived_actions=parts.has_underived_actions,
            agent_script=parts.agent.document.script if parts.agent else None,
            has_requester=parts.has_requester,
            blind_cameras=tuple(parts.blind_cameras),
            findings=tuple(parts.findings),
        )
        if not _is_set_in(config, outer_files):
            self._configs[key] = config
        return config


def _behaviors_in(asset: Asset, types: ScriptTypes) -> list[Document]:
    documents = map(asset.document_at, asset.offsets_of_scripts(lambda guid: types.layout_of_script(guid) is BEHAVIOR))
    return [document for document in documents if not document.is_stripped]


def _with_settings(parts: AgentConfig, behavior: ComponentValues) -> AgentConfig:
    return replace(
        parts,
        behavior=behavior.text("m_BehaviorName"),
        behavior_type=behavior.number("m_BehaviorType"),
        device=behavior.number("m_InferenceDevice"),
        is_deterministic=behavior.is_on("m_DeterministicInference"),
        model=as_reference(behavior.get("m_Model")),
    )


def _is_set_in(config: AgentConfig, paths: set[str]) -> bool:
    """Tells whether a sensor got a value in one of these files, as when it is named after a body that they rename."""
    sensors = config.presumed_shape.sensors if config.presumed_shape else ()
    return any(place.path in paths for sensor in sensors for place in sensor.set_at)
