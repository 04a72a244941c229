"""Gives each old agent its new components, and each instance of it the overrides that keep its own values."""

from typing import NamedTuple

from migrator.agents.assembly import INFERENCE_ONLY
from migrator.findings import Finding, error, note, warning
from migrator.mlagents.components import BEHAVIOR, REQUESTER
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_adder import ComponentAdder
from migrator.rules.brains import cameras, decision_interval, no_successor, old_brain
from migrator.rules.brains.old_agent import (
    PARAMETERS,
    PATHS,
    RULE_OF,
    OldAgent,
    WantedComponents,
    rule_of_path,
    written_rules,
)
from migrator.rules.brains.slot import Slot
from migrator.unity.prefabs.as_seen_from import AsSeenFrom
from migrator.unity.prefabs.hierarchy import nested_id
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.values import Block, Reference, as_block, shown

_ADDED_MESSAGES = {
    old_brain.RULE: "Added Behavior Parameters with the values of the agent's brain",
    cameras.RULE: "Added a sensor component for one of the agent's cameras or render textures",
    decision_interval.RULE: "Added a DecisionRequester with the agent's decision interval",
}
_COMPARED_FIELDS = {BEHAVIOR: "m_BehaviorName", REQUESTER: "DecisionPeriod"}
_RESET_PATH = f"{PARAMETERS}.{decision_interval.RESET}"
_CHECK_HELP = "Check that the component holds what you want."
_DELETE_HELP = f"{_CHECK_HELP} The override can then be deleted."


class _NewComponent(NamedTuple):
    """A new component, with the ID and the fields that it has in one file."""

    file_id: int
    fields: Block


class AgentMove:
    """The migration of one old agent.

    It edits only the outermost file. The edits of the prefabs within are just replayed, since each plans its own.
    """

    def __init__(self, old: OldAgent, edit: AssetEdit, adder: ComponentAdder) -> None:
        self._old, self._edit, self._adder = old, edit, adder
        self._agent, self._context = old.agent, old.context

    def plan(self) -> bool:
        """Plans the edits and reports the findings. Returns whether this run migrates the agent."""
        parts, in_each_file = dict[Slot, _NewComponent](), list(self._old.in_each_file())
        for here in in_each_file:
            parts = self._components_in(here, parts)
        if not in_each_file:
            return False
        last = in_each_file[-1]
        if not last.seen_from.is_outermost or not last.seen_from.sees(self._agent):
            return False
        if (first := self._old.first_agent(last.seen_from)) is not self._agent:
            self._report_second_agent(first)
            return False
        if not all(isinstance(here.brain, Finding) for here in in_each_file[-2:]) or self._sets_brain(last.seen_from):
            self._report_brain(last)
        if decision_interval.RULE in last.rules:
            self._edit.findings += no_successor.of_scaled_rays(self._context, self._old.owner)
        if last.seen_from.instance:
            self._report_overrides(last)
            self._remove_old_overrides(last, self._completed_rules(in_each_file[0]) & self._completed_rules(last))
            for layout, component in self._old.doubled(last):
                self._remove_component(last, Slot(layout, 0), last.seen_from.instance, component.source_id)
        elif self._edit.asset.path in self._context.rewritable:
            self._remove_old_keys(last)
        return bool(last.rules)

    def _components_in(self, here: WantedComponents, inherited: dict[Slot, _NewComponent]) -> dict[Slot, _NewComponent]:
        """Returns the agent's new components in one file, given those that it inherits from the prefab within.

        In the outermost file, this also adds, overrides or removes components to get there.
        """
        seen_from, instance, parts = here.seen_from, here.seen_from.instance, {}
        for slot in inherited | here.wanted:
            wanted, part, file_id = here.wanted.get(slot), inherited.get(slot), self._old.id_for(seen_from, slot)
            is_added = file_id in seen_from.asset.starts
            if wanted and seen_from.is_outermost:
                self._report_merged_value(here, slot, wanted, file_id if is_added else None, part)
            if (
                instance
                and part
                and part.file_id in instance.removed
                and not (is_added or self._has_old_override_for(here, slot))
            ):
                continue
            if instance and part and part.file_id not in instance.removed:
                if wanted and not is_added:
                    parts[slot] = _NewComponent(nested_id(instance.file_id, part.file_id), wanted)
                    if seen_from.is_outermost:
                        self._override(here, slot, instance, part)
                    continue
                if seen_from.is_outermost:
                    self._remove_component(here, slot, instance, part.file_id)
            if wanted:
                parts[slot] = _NewComponent(file_id, wanted)
                if seen_from.is_outermost and not is_added:
                    twin = self._old.twin_in_source(slot)
                    self._adder.add_component(self._agent, self._old.owner, file_id, slot.layout.guid, wanted, twin)
                    self._edit.dead_override_paths.update(PATHS[RULE_OF[slot.layout]])
                    self._record_change(here, slot, _ADDED_MESSAGES[RULE_OF[slot.layout]])
        return parts

    def _override(self, here: WantedComponents, slot: Slot, instance: PrefabInstance, inherited: _NewComponent) -> None:
        own = self._old.own_fields(here, slot)
        if self._adder.override(instance, inherited.file_id, inherited.fields, here.wanted[slot], own):
            self._record_change(here, slot, f"Gave an instance's own values to its new {slot.layout.name}")

    def _remove_component(self, here: WantedComponents, slot: Slot, instance: PrefabInstance, source_id: int) -> None:
        self._adder.remove_component(instance, source_id)
        self._record_change(
            here, slot, f"Kept the new {slot.layout.name} off an instance that has its own or needs none"
        )

    def _record_change(self, here: WantedComponents, slot: Slot, message: str) -> None:
        rule = RULE_OF[slot.layout]
        self._edit.describe_change(self._old.set_at(here.seen_from, rule), message, rule)

    def _report_merged_value(
        self, here: WantedComponents, slot: Slot, wanted: Block, own_id: int | None, inherited: _NewComponent | None
    ) -> None:
        """Warns if the old fields disagree with the new component, as after a merge with an upgraded branch."""
        seen_from, key = here.seen_from, _COMPARED_FIELDS.get(slot.layout)
        if key is None or (seen_from.instance and not self._has_old_override_for(here, slot)):
            return
        component = seen_from.asset.get(own_id) if own_id else None
        present = component.script_fields.get(key) if component else None
        if seen_from.instance and inherited and not component:
            overrides = seen_from.instance.overrides_of(inherited.file_id)
            present = next((override.value for override in overrides if override.path == key), None)
        if present not in (None, wanted[key]):
            message = (
                f"The agent's old fields give {key} {wanted[key]}, but its {slot.layout.name} has {present}, and wins."
            )
            where = self._old.set_at(seen_from, RULE_OF[slot.layout])
            self._edit.findings.append(warning("leftover-value", where, message, _CHECK_HELP))

    def _has_old_override_for(self, here: WantedComponents, slot: Slot) -> bool:
        """Tells whether an old override concerns the component. Without one, a removed component stays removed."""
        rule = RULE_OF[slot.layout]
        rules = (rule, old_brain.RULE) if rule == cameras.RULE else (rule,)
        return any(rule_of_path(override.path) in rules for override in here.seen_from.own_overrides(self._agent))

    def _sets_brain(self, seen_from: AsSeenFrom) -> bool:
        return seen_from.instance is None or any(
            override.path == old_brain.KEY for override in seen_from.own_overrides(self._agent)
        )

    def _report_brain(self, here: WantedComponents) -> None:
        seen_from, brain, findings = here.seen_from, here.brain, self._edit.findings
        if isinstance(brain, Finding):
            findings.append(brain)
        elif brain is None and Slot(BEHAVIOR, 0) in here.wanted:
            severity = warning if seen_from.is_scene else note
            message = "This agent has no brain here, so its Behavior Parameters have no model and the default name."
            help = (
                "In its Behavior Parameters, enter the name and the sizes of the brain that it should have. Assign "
                "that brain's model, or call SetModel where a script called GiveBrain."
            )
            findings.append(severity("no-brain", self._old.set_at(seen_from, old_brain.RULE), message, help))
        elif brain:
            findings += no_successor.of_brain(brain)
            if here.wanted.get(Slot(BEHAVIOR, 0), Block()).get(old_brain.TYPE) == str(INFERENCE_ONLY):
                findings.append(old_brain.left_out_of_training(brain, seen_from.asset.path))
            if cameras.RULE in here.rules - here.added_by_user.keys():
                sources = [source for listed in self._old.sources(seen_from).values() for source in listed]
                where = self._old.set_at(seen_from, cameras.RULE)
                findings += no_successor.of_unused_cameras(self._context, sources, len(brain.resolutions), where)

    def _report_second_agent(self, first: UnityObject) -> None:
        document = self._agent.document
        if document.asset is not self._edit.asset or written_rules(document).isdisjoint(self._edit.rules):
            return
        message = (
            f"This agent shares its GameObject with the one at {first.document.location()}, and a GameObject serves "
            f"one agent from 0.11 on. It keeps its old keys: {shown(document.fields.get(PARAMETERS))}."
        )
        help = "Move this agent to a GameObject of its own before you change the package, then run again."
        self._edit.findings.append(error("second-agent", document.location(), message, help))

    def _report_overrides(self, here: WantedComponents) -> None:
        is_upgrading_file = self._edit.asset.path in self._context.rewritable and self._context.upgrades_past("0.14")
        if not is_upgrading_file and not here.rules:
            return
        own_brain = old_brain.KEY in self._agent.document.fields and old_brain.RULE not in here.rules
        for override in here.seen_from.own_overrides(self._agent):
            rule, value = rule_of_path(override.path), override.value or override.reference.as_value()
            if override.path == _RESET_PATH and here.rules:
                self._edit.findings += no_successor.of_reset(override.value, override.location())
            elif rule and rule in here.added_by_user and not (rule == old_brain.RULE and own_brain):
                what = f"The override of {override.path}, {shown(value)}, has no effect"
                self._edit.findings.append(
                    note("leftover-value", override.location(), self._overruled_message(what, here, rule), _DELETE_HELP)
                )

    def _completed_rules(self, here: WantedComponents) -> set[str]:
        """Returns the rules whose old values this run moves to the new components, as one file sees the agent."""
        done = set(here.rules)
        if isinstance(here.brain, Finding):
            done &= {decision_interval.RULE, *here.added_by_user}
        parameters = as_block(self._agent.document.fields.get(PARAMETERS))
        if cameras.RULE not in done and parameters.keys() & cameras.LISTS.values():
            done.discard(old_brain.RULE)  # the cameras still need its resolutions
        return done

    def _remove_old_overrides(self, here: WantedComponents, rules: set[str]) -> None:
        """Removes the translated overrides, so that an old one is always the sign of a file that missed the upgrade."""
        for override in here.seen_from.own_overrides(self._agent):
            rule = decision_interval.RULE if override.path == _RESET_PATH else rule_of_path(override.path)
            if rule in rules:
                self._edit.remove_override(override)
                message = f"Removed an override of {override.path}, which ML-Agents no longer reads"
                self._edit.describe_change(override.location(), message, rule)

    def _remove_old_keys(self, here: WantedComponents) -> None:
        document, done = self._agent.document, self._completed_rules(here)
        parameters = as_block(document.fields.get(PARAMETERS))
        for rule in filter(done.__contains__, PATHS):
            for path in PATHS[rule]:
                self._remove_key(here, rule, path)
        if decision_interval.RESET in parameters and decision_interval.RULE in self._edit.rules:
            where = document.location(PARAMETERS, decision_interval.RESET)
            self._edit.findings += no_successor.of_reset(parameters[decision_interval.RESET], where)
            self._remove_key(here._replace(added_by_user={}), decision_interval.RULE, _RESET_PATH)

    def _remove_key(self, here: WantedComponents, rule: str, path: str) -> None:
        keys, fields = path.split("."), self._edit.fields_of(self._agent.document)
        block = as_block(fields.get(PARAMETERS)) if len(keys) > 1 else fields
        where = self._agent.document.location(*keys)
        if keys[-1] not in block:
            return
        value = block.pop(keys[-1])
        if not block:
            block["maxStep"] = "0"
        self._edit.describe_change(where, f"Removed {path}, which ML-Agents no longer reads", rule)
        if rule not in here.added_by_user:
            if path != _RESET_PATH:
                self._edit.dead_override_paths.add(path)
        elif value and value != Reference().as_value():
            message = self._overruled_message(f"{path}, {shown(value)}, was removed", here, rule)
            self._edit.findings.append(note("leftover-value", where, message, _CHECK_HELP))

    def _overruled_message(self, what: str, here: WantedComponents, rule: str) -> str:
        winner = here.added_by_user[rule].document
        name = self._context.script_types.package_class(winner.script)
        return f"{what}: the {name} at {winner.location()} is already there, and wins."
