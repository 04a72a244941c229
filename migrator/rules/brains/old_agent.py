"""An agent from before 0.14, and the components that take over from its old keys in each file that holds it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

from migrator.findings import Finding, Location
from migrator.mlagents.components import AGENT, BEHAVIOR, CAMERA, RENDER_TEXTURE, REQUESTER
from migrator.mlagents.layouts import Layout
from migrator.planning.component_adder import derived_ids
from migrator.project.context import Context
from migrator.rules.brains import cameras, decision_interval, old_brain
from migrator.rules.brains.old_brain import Brain
from migrator.rules.field_renames.kept_behaviour import has_child_sensor
from migrator.unity.as_seen_from import Level, Referent, all_components, levels_of
from migrator.unity.asset import MONO_BEHAVIOUR, Document
from migrator.unity.hierarchy import Object
from migrator.unity.values import Block, Reference, as_block, as_list, as_reference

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
_READ_THE_BRAIN = {old_brain.RULE, cameras.RULE}

# The package's fields come first, so a `brain` anywhere else belongs to the user's subclass.
_PACKAGE_BRAIN = re.compile(rb"\n  brain: \{[^}]*\}\s+agentParameters:")

Slot = tuple[Layout, int]
"""One of an agent's new components: its class, and its number among those of that class."""


class Verdict(NamedTuple):
    """What one file makes of the agent."""

    level: Level
    wanted: dict[Slot, Block]
    rules: frozenset[str]
    """Those that this run applies here."""
    winners: dict[str, Object]
    """By rule: the component that a person had added already."""
    brain: Brain | Finding | None


@dataclass
class OldAgent:
    context: Context
    agent: Object
    owner: Object
    controlled: list[Referent]
    new_ids: set[int]
    """The IDs given out so far in the outermost file."""
    _ids: dict[tuple[Level, Slot], int] = field(default_factory=dict)

    def verdicts(self) -> Iterator[Verdict]:
        """From the source outwards. Old overrides are never removed, so every run replays them alike."""
        rules = self._runnable(self.agent.scope.asset.path, written_rules(self.agent.document))
        winners = dict[str, Object]()
        for level in levels_of(self.agent):
            if not level.sees(self.owner):
                return
            if level.sees(self.agent) and self.first_agent(level) is not self.agent:
                yield Verdict(level, {}, frozenset(), {}, None)
                continue
            if self._missed_its_brain(level):
                rules |= self._runnable(level.asset.path, _READ_THE_BRAIN)
            winners = self._winners(level, rules) | winners
            open_rules = rules - winners.keys() if level.sees(self.agent) else frozenset()
            brain = self._brain(level) if open_rules & _READ_THE_BRAIN else None
            yield Verdict(level, self._wanted(level, open_rules, brain), rules, winners, brain)

    def id_for(self, level: Level, slot: Slot) -> int:
        """The ID of the component that this file adds for the slot, whether or not it has it yet."""
        if (level, slot) not in self._ids:
            ids, place = [file_id for _, file_id in self.agent.ids], self.agent.scope.depth - level.scope.depth
            known_as = (level.instance.file_id, ids[place - 1]) if level.instance else (ids[0],)
            candidates = derived_ids(level.is_scene, *known_as, slot[0].name, slot[1])
            self._ids[level, slot] = next(one for one in candidates if self._is_usable(level, one, slot))
        return self._ids[level, slot]

    def twin_in_source(self, slot: Slot) -> Reference:
        """For an instance that its file writes out in full: the component that its prefab gets for the slot."""
        document = self.agent.document
        if document.reference("m_PrefabInstance", "m_PrefabInternal").file_id not in self.agent.scope.links.instances:
            return Reference()
        source = document.reference("m_CorrespondingSourceObject", "m_PrefabParentObject")
        return source and source._replace(file_id=next(derived_ids(False, source.file_id, slot[0].name, slot[1])))

    def set_at(self, level: Level, rule: str) -> Location:
        """Where the outermost file sets what the rule reads, or else holds the agent."""
        if level.instance is None:
            return self.agent.document.location(*PATHS[rule][-1].split("."))
        overrides = [one for one in level.own_overrides(self.agent) if rule_of_path(one.path) == rule]
        return (overrides[0] if overrides else level.instance.document).location()

    def sources(self, level: Level) -> dict[Layout, list[Referent]]:
        """The cameras and render textures. Once the lists have left the source, its sensors stand in for them."""
        is_written = cameras.RULE in written_rules(self.agent.document)
        return {
            layout: level.referents(self.agent, f"{PARAMETERS}.{key}", None if is_written else self._sensed(layout))
            for layout, key in cameras.LISTS.items()
        }

    def first_agent(self, level: Level) -> Object:
        """The one that the new components serve, as they find their agent with `GetComponent`."""
        agents = self._siblings(level, AGENT)
        if len(agents) < 2:
            return self.agent
        entries = as_list(self.owner.document.fields.get("m_Component"))
        listed = [as_reference(value).file_id for entry in entries for value in as_block(entry).values()]
        places = {self.owner.scope.find(file_id): place for place, file_id in enumerate(listed)}
        return min(agents, key=lambda one: places.get(one, len(places)))

    def doubled(self, verdict: Verdict) -> Iterator[tuple[Layout, Object]]:
        """New components from an earlier run, which could not see that this file adds one of its own."""
        level = verdict.level
        for layout in (BEHAVIOR, REQUESTER):
            rule, winner = RULE_OF[layout], verdict.winners.get(RULE_OF[layout])
            if winner and winner.scope is level.scope and self._runnable(level.asset.path, {rule}) - verdict.rules:
                inherited = (one for one in self._siblings(level, layout) if one.scope is not level.scope)
                yield from ((layout, one) for one in inherited if self._is_new(one, layout))

    def _runnable(self, path: str, rules: set[str]) -> frozenset[str]:
        return frozenset(filter(self.context.runs, rules) if path in self.context.rewritable else ())

    def _missed_its_brain(self, level: Level) -> bool:
        """Whether the file sets a brain on an agent that has lost that key and has no BehaviorParameters."""
        return (
            old_brain.KEY not in self.agent.document.fields
            and any(one.path == old_brain.KEY and one.reference for one in level.own_overrides(self.agent))
            and not self._siblings(level, BEHAVIOR)
        )

    def _winners(self, level: Level, rules: frozenset[str]) -> dict[str, Object]:
        winners = dict[str, Object]()
        for layout, rule in RULE_OF.items():
            components = self._siblings(level, layout)
            # A file that an interrupted run wrote can hold a later sensor than the files within it do yet.
            is_pending = components and layout in cameras.LISTS and rule in rules
            most = len(components) + (len(self.sources(level)[layout]) if is_pending else 0)
            if theirs := [one for one in components if not self._is_new(one, layout, most)]:
                winners[rule] = theirs[0]
        # Whoever added BehaviorParameters chose the sensors that go with its model.
        return {cameras.RULE: winners[old_brain.RULE], **winners} if old_brain.RULE in winners else winners

    def _is_new(self, component: Object, layout: Layout, most: int = 1) -> bool:
        levels = (level for level in levels_of(self.agent) if level.scope is component.scope)
        return component.document.file_id in (self.id_for(one, (layout, n)) for one in levels for n in range(most))

    def _siblings(self, level: Level, layout: Layout) -> list[Object]:
        return [one for one, its_layout in self._package_components if its_layout is layout and level.sees(one)]

    @cached_property
    def _package_components(self) -> list[tuple[Object, Layout]]:
        return [(one, layout) for one in all_components(self.owner) if (layout := self._layout_of(one))]

    def _is_usable(self, level: Level, file_id: int, slot: Slot) -> bool:
        """Whether the ID is free, or is that of the slot's component from an earlier run."""
        document = level.asset.get(file_id)
        if document is None:
            return not (level.is_outermost and file_id in self.new_ids)
        return document.script == slot[0].guid and level.scope.object(document).game_object is self.owner

    def _sensed(self, layout: Layout) -> list[Referent]:
        source = Level(self.agent.scope)
        documents = takewhile(bool, (source.asset.get(self.id_for(source, (layout, n))) for n in count()))
        return [source.referent(source.scope.object(one), cameras.SOURCE_KEYS[layout]) for one in documents if one]

    def _layout_of(self, component: Object) -> Layout | None:
        return self.context.identity.layout_of(component.document)

    def _brain(self, level: Level) -> Brain | Finding | None:
        if old_brain.KEY in self.agent.document.fields and old_brain.RULE not in written_rules(self.agent.document):
            return None
        referent = level.referent(self.agent, old_brain.KEY)
        return old_brain.read_brain(self.context, level, referent, self.set_at(level, old_brain.RULE))

    def _wanted(self, level: Level, rules: frozenset[str], brain: Brain | Finding | None) -> dict[Slot, Block]:
        wanted: dict[Slot, Block] = {}
        if rules & _READ_THE_BRAIN and not isinstance(brain, Finding):
            sized_by = brain or old_brain.held_brain(self.context, level, self.agent)
            if old_brain.RULE in rules:
                controlled = self.controlled if level.is_outermost else []
                fields = wanted[BEHAVIOR, 0] = old_brain.behavior_fields(self.context, brain, sized_by, controlled)
                if has_child_sensor(self.context, level, self.owner, self._has_cameras):
                    fields["m_UseChildSensors"] = "0"
            if cameras.RULE in rules:
                wanted |= cameras.sensor_fields(self.context, level, self.sources(level), sized_by)
        if decision_interval.RULE in rules:
            parameters = as_block(level.fields(self.agent).get(PARAMETERS))
            if requester := decision_interval.requester_fields(self.context, parameters):
                wanted[REQUESTER, 0] = requester
        return wanted

    def _has_cameras(self, level: Level, component: Object) -> bool:
        """Whether the component is another old agent, which is about to get sensors."""
        return self._layout_of(component) is AGENT and any(
            level.referents(component, one) for one in PATHS[cameras.RULE]
        )


def written_rules(agent: Document) -> set[str]:
    """The rules whose old keys an agent still has."""
    if agent.class_id != MONO_BEHAVIOUR:
        return set()
    rules = {old_brain.RULE} if _PACKAGE_BRAIN.search(agent.asset.content, agent.start, agent.end) else set()
    keys = {f"{PARAMETERS}.{key}" for key in as_block(agent.fields.get(PARAMETERS))}
    return rules | {rule for rule, paths in PATHS.items() if keys.intersection(paths)}


def rule_of_path(path: str) -> str | None:
    return next((rule for rule, paths in PATHS.items() if path.partition(".Array.")[0] in paths), None)
