"""Works out, for an agent from before 0.14, which components take over from its old fields in each file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

from migrator.agents.brain import Brain
from migrator.agents.new_defaults import has_child_sensor
from migrator.findings import Finding, Location
from migrator.mlagents.components import AGENT, BEHAVIOR, CAMERA, RENDER_TEXTURE, REQUESTER
from migrator.mlagents.layouts import Layout
from migrator.planning.component_adder import derived_ids
from migrator.project.context import Context
from migrator.rules.brains import cameras, decision_interval, old_brain
from migrator.rules.brains.slot import Slot
from migrator.rules.brains.training import training_in
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent, all_components, seen_from_each_file
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import MONO_BEHAVIOUR, Document
from migrator.unity.text.values import Block, Reference, as_block, as_list, as_reference

PARAMETERS = "agentParameters"
PATHS = {
    old_brain.RULE: (old_brain.KEY,),
    cameras.RULE: tuple(f"{PARAMETERS}.{key}" for key in cameras.LISTS.values()),
    decision_interval.RULE: (
        f"{PARAMETERS}.{decision_interval.ON_DEMAND}",
        f"{PARAMETERS}.{decision_interval.INTERVAL}",
    ),
}
RULE_OF = {
    BEHAVIOR: old_brain.RULE,
    CAMERA: cameras.RULE,
    RENDER_TEXTURE: cameras.RULE,
    REQUESTER: decision_interval.RULE,
}
_RULES_READING_BRAIN = {old_brain.RULE, cameras.RULE}

# The package's fields come first, so a `brain` anywhere else may belong to the user's subclass.
_PACKAGE_BRAIN = re.compile(rb"\n  brain: \{[^}]*\}\s+agentParameters:")


class WantedComponents(NamedTuple):
    """The components that an agent should have in one file."""

    seen_from: AsSeenFrom
    wanted: dict[Slot, Block]
    rules: frozenset[str]
    """The rules that this run applies to the agent in this file."""
    added_by_user: dict[str, UnityObject]
    """For each rule, the component that a person had added already, if any."""
    brain: Brain | Finding | None


@dataclass
class OldAgent:
    context: Context
    rules: tuple[str, ...]
    """Those of the three rules that this run applies."""
    agent: UnityObject
    owner: UnityObject
    new_ids: set[int]
    """The IDs given out so far in the outermost file."""
    _ids: dict[tuple[AsSeenFrom, Slot], int] = field(default_factory=dict)

    def in_each_file(self) -> Iterator[WantedComponents]:
        """Yields the components that the agent should have in each file, from its own prefab outwards."""
        rules = self._applicable_rules(self.agent.prefab.asset.path, written_rules(self.agent.document))
        added_by_user = dict[str, UnityObject]()
        for seen_from in seen_from_each_file(self.agent):
            if not seen_from.sees(self.owner):
                return
            if seen_from.sees(self.agent) and self.first_agent(seen_from) is not self.agent:
                yield WantedComponents(seen_from, {}, frozenset(), {}, None)
                continue
            if self._missed_its_brain(seen_from):
                rules |= self._applicable_rules(seen_from.asset.path, _RULES_READING_BRAIN)
            added_by_user = self._added_by_user(seen_from, rules) | added_by_user
            pending_rules = rules - added_by_user.keys() if seen_from.sees(self.agent) else frozenset()
            brain = self._brain(seen_from) if pending_rules & _RULES_READING_BRAIN else None
            yield WantedComponents(
                seen_from, self._wanted(seen_from, pending_rules, brain), rules, added_by_user, brain
            )

    def id_for(self, seen_from: AsSeenFrom, slot: Slot) -> int:
        """Returns the ID of the component that this file adds for the slot, whether or not it has it yet."""
        if (seen_from, slot) not in self._ids:
            ids = [file_id for _, file_id in self.agent.ids]
            files_outward = self.agent.prefab.depth - seen_from.prefab.depth
            known_as = (seen_from.instance.file_id, ids[files_outward - 1]) if seen_from.instance else (ids[0],)
            candidates = derived_ids(seen_from.is_scene, *known_as, slot.layout.name, slot.number)
            self._ids[seen_from, slot] = next(
                file_id for file_id in candidates if self._is_usable(seen_from, file_id, slot)
            )
        return self._ids[seen_from, slot]

    def twin_in_source(self, slot: Slot) -> Reference:
        """Returns the prefab's new component for the slot, if this file saves the instance's objects in full."""
        document = self.agent.document
        if document.reference("m_PrefabInstance", "m_PrefabInternal").file_id not in self.agent.prefab.index.instances:
            return Reference()
        source = document.reference("m_CorrespondingSourceObject", "m_PrefabParentObject")
        return source and source._replace(
            file_id=next(derived_ids(False, source.file_id, slot.layout.name, slot.number))
        )

    def set_at(self, seen_from: AsSeenFrom, rule: str) -> Location:
        """Returns where the outermost file sets what the rule reads, or else holds the agent."""
        if seen_from.instance is None:
            return self.agent.document.location(*PATHS[rule][-1].split("."))
        overrides = [
            override for override in seen_from.own_overrides(self.agent) if rule_of_path(override.path) == rule
        ]
        return (overrides[0] if overrides else seen_from.instance.document).location()

    def own_fields(self, here: WantedComponents, slot: Slot) -> list[str]:
        """Returns the fields of a new component that an instance has to override even where its prefab agrees.

        The instance had set them for itself, so a later edit of the prefab must not change them.
        """
        overridden = {override.path for override in here.seen_from.own_overrides(self.agent)}
        brain = here.brain if isinstance(here.brain, Brain) else None
        has_own_brain = brain is not None and old_brain.KEY in overridden
        if slot.layout is REQUESTER:
            return ["DecisionPeriod"] if f"{PARAMETERS}.{decision_interval.INTERVAL}" in overridden else []
        if slot.layout is BEHAVIOR:
            if has_own_brain:
                return list(old_brain.FIELDS_FROM_BRAIN)
            # A scene that trains chose for itself which brains play their models.
            is_own_type = brain and brain.model and training_in(self.context).is_training_scene(here.seen_from)
            return [old_brain.TYPE] if is_own_type else []
        fields = list(cameras.FROM_RESOLUTION) if has_own_brain else []
        if f"{PARAMETERS}.{cameras.LISTS[slot.layout]}.Array.data[{slot.number}]" in overridden:
            fields.append(cameras.SOURCE_KEYS[slot.layout])
        return fields

    def sources(self, seen_from: AsSeenFrom) -> dict[Layout, list[Referent]]:
        """Returns the agent's cameras and render textures.

        If the source prefab no longer has the lists, its new sensors stand in for them.
        """
        is_written = cameras.RULE in written_rules(self.agent.document)
        return {
            layout: seen_from.referents(
                self.agent, f"{PARAMETERS}.{key}", None if is_written else self._sources_of_new_sensors(layout)
            )
            for layout, key in cameras.LISTS.items()
        }

    def first_agent(self, seen_from: AsSeenFrom) -> UnityObject:
        """Returns the GameObject's first Agent, which is the one that the new components find with `GetComponent`."""
        agents = self._siblings(seen_from, AGENT)
        if len(agents) < 2:
            return self.agent
        entries = as_list(self.owner.document.fields.get("m_Component"))
        listed = [as_reference(value).file_id for entry in entries for value in as_block(entry).values()]
        places = {self.owner.prefab.find(file_id): place for place, file_id in enumerate(listed)}
        return min(agents, key=lambda agent: places.get(agent, len(places)))

    def doubled(self, here: WantedComponents) -> Iterator[tuple[Layout, UnityObject]]:
        """Yields the inherited components that an earlier run added, although this file adds one of its own."""
        seen_from = here.seen_from
        for layout in (BEHAVIOR, REQUESTER):
            rule, winner = RULE_OF[layout], here.added_by_user.get(RULE_OF[layout])
            if (
                winner
                and winner.prefab is seen_from.prefab
                and self._applicable_rules(seen_from.asset.path, {rule}) - here.rules
            ):
                inherited = (
                    component
                    for component in self._siblings(seen_from, layout)
                    if component.prefab is not seen_from.prefab
                )
                yield from (
                    (layout, component) for component in inherited if self._was_added_by_upgrade(component, layout)
                )

    def _applicable_rules(self, path: str, rules: set[str]) -> frozenset[str]:
        return frozenset(rules.intersection(self.rules) if path in self.context.rewritable else ())

    def _missed_its_brain(self, seen_from: AsSeenFrom) -> bool:
        """Tells whether the file sets a brain on an agent that has lost that key and has no BehaviorParameters."""
        return (
            old_brain.KEY not in self.agent.document.fields
            and any(
                override.path == old_brain.KEY and override.reference
                for override in seen_from.own_overrides(self.agent)
            )
            and not self._siblings(seen_from, BEHAVIOR)
        )

    def _added_by_user(self, seen_from: AsSeenFrom, rules: frozenset[str]) -> dict[str, UnityObject]:
        added_by_user = dict[str, UnityObject]()
        for layout, rule in RULE_OF.items():
            components = self._siblings(seen_from, layout)
            # A forced upgrade may have given this file a sensor, and left out the prefab that gets the ones before it.
            is_pending = components and layout in cameras.LISTS and rule in rules
            most = len(components) + (len(self.sources(seen_from)[layout]) if is_pending else 0)
            if users_own := [
                component for component in components if not self._was_added_by_upgrade(component, layout, most)
            ]:
                added_by_user[rule] = users_own[0]
        # Whoever added BehaviorParameters chose the sensors that go with its model.
        if old_brain.RULE in added_by_user:
            return {cameras.RULE: added_by_user[old_brain.RULE], **added_by_user}
        return added_by_user

    def _was_added_by_upgrade(self, component: UnityObject, layout: Layout, most: int = 1) -> bool:
        """Tells whether an upgrade added the component, which its file ID shows. `most` is how many slots to try."""
        levels = (seen_from for seen_from in seen_from_each_file(self.agent) if seen_from.prefab is component.prefab)
        return component.document.file_id in (
            self.id_for(level, Slot(layout, n)) for level in levels for n in range(most)
        )

    def _siblings(self, seen_from: AsSeenFrom, layout: Layout) -> list[UnityObject]:
        return [
            component
            for component, its_layout in self._package_components
            if its_layout is layout and seen_from.sees(component)
        ]

    @cached_property
    def _package_components(self) -> list[tuple[UnityObject, Layout]]:
        return [
            (component, layout) for component in all_components(self.owner) if (layout := self._layout_of(component))
        ]

    def _is_usable(self, seen_from: AsSeenFrom, file_id: int, slot: Slot) -> bool:
        """Tells whether the ID is free, or is that of the slot's component from an earlier run."""
        document = seen_from.asset.get(file_id)
        if document is None:
            return not (seen_from.is_outermost and file_id in self.new_ids)
        return document.script == slot.layout.guid and seen_from.prefab.object(document).game_object is self.owner

    def _sources_of_new_sensors(self, layout: Layout) -> list[Referent]:
        source = AsSeenFrom(self.agent.prefab)
        documents = takewhile(bool, (source.asset.get(self.id_for(source, Slot(layout, n))) for n in count()))
        return [
            source.referent(source.prefab.object(document), cameras.SOURCE_KEYS[layout])
            for document in documents
            if document
        ]

    def _layout_of(self, component: UnityObject) -> Layout | None:
        return self.context.script_types.layout_of(component.document)

    def _brain(self, seen_from: AsSeenFrom) -> Brain | Finding | None:
        if old_brain.KEY in self.agent.document.fields and old_brain.RULE not in written_rules(self.agent.document):
            return None
        referent = seen_from.referent(self.agent, old_brain.KEY)
        return old_brain.read_brain(self.context, seen_from, referent, self.set_at(seen_from, old_brain.RULE))

    def _wanted(self, seen_from: AsSeenFrom, rules: frozenset[str], brain: Brain | Finding | None) -> dict[Slot, Block]:
        wanted: dict[Slot, Block] = {}
        if rules & _RULES_READING_BRAIN and not isinstance(brain, Finding):
            sized_by = brain or old_brain.held_brain(self.context, seen_from, self.agent)
            if old_brain.RULE in rules:
                fields = wanted[Slot(BEHAVIOR, 0)] = old_brain.behavior_fields(self.context, seen_from, brain, sized_by)
                if has_child_sensor(self.context, seen_from, self.owner, self._has_cameras):
                    fields["m_UseChildSensors"] = "0"
            if cameras.RULE in rules:
                wanted |= cameras.sensor_fields(self.context, seen_from, self.sources(seen_from), sized_by)
        if decision_interval.RULE in rules:
            parameters = as_block(seen_from.fields(self.agent).get(PARAMETERS))
            if requester := decision_interval.requester_fields(self.context, parameters):
                wanted[Slot(REQUESTER, 0)] = requester
        return wanted

    def _has_cameras(self, seen_from: AsSeenFrom, component: UnityObject) -> bool:
        """Tells whether the component is another old agent, which is about to get sensors."""
        return self._layout_of(component) is AGENT and any(
            seen_from.referents(component, path) for path in PATHS[cameras.RULE]
        )


def written_rules(agent: Document) -> set[str]:
    """Returns the rules whose old keys an agent still has."""
    if agent.class_id != MONO_BEHAVIOUR:
        return set()
    # An agent that still has its cameras among its parameters is from before 0.11, and so has the package's `brain`.
    is_reordered = old_brain.KEY in agent.fields and "agentCameras" in as_block(agent.fields.get(PARAMETERS))
    has_brain = is_reordered or _PACKAGE_BRAIN.search(agent.asset.content, agent.start, agent.end)
    rules = {old_brain.RULE} if has_brain else set()
    keys = {f"{PARAMETERS}.{key}" for key in as_block(agent.fields.get(PARAMETERS))}
    return rules | {rule for rule, paths in PATHS.items() if keys.intersection(paths)}


def rule_of_path(path: str) -> str | None:
    return next((rule for rule, paths in PATHS.items() if path.partition(".Array.")[0] in paths), None)
