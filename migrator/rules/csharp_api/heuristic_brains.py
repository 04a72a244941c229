"""Writes a `Heuristic` for each agent class that a player brain steered, or that took its actions from a Decision."""

import json
from typing import Any

from migrator.csharp.expressions import free_name, parameters_of, string_literal
from migrator.csharp.key_codes import key_code
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.action_arrays import HEURISTIC
from migrator.rules.csharp_api.agent_code import agent_classes, callbacks_of, methods_of
from migrator.rules.csharp_api.decisions import SIZES_FIELD
from migrator.rules.csharp_api.old_settings import HEURISTIC_BRAIN
from migrator.rules.csharp_api.own_methods import BEHAVIOR, joined, method_lines
from migrator.rules.csharp_api.rewrite import Rewrite
from migrator.unity.text.values import BadValueError, as_int
from migrator.wording import listed

_NOT_PASSED = {1: "images", 2: "the reward", 3: "whether the episode has ended"}
"""The parameters of Decide that a Heuristic has no value for, by their position."""

_Controls = dict[str, Any]
"""A player brain's keys or a heuristic brain's Decision, as old_settings.py describes them."""


def write_heuristics(rewrite: Rewrite) -> None:
    for agent in agent_classes(rewrite):
        brains = [json.loads(text) for text in rewrite.settings(agent, HEURISTIC_BRAIN, with_subclasses=False)]
        if brains and not callbacks_of(rewrite, agent, [HEURISTIC]):
            _Heuristic(rewrite, agent).write(brains)


class _Heuristic:
    def __init__(self, rewrite: Rewrite, agent: Type) -> None:
        self._rewrite, self._agent, self._declaration = rewrite, agent, rewrite.uses.declaration_of(agent)
        self._fields: list[str] = []
        self._names: set[str] = set()

    def write(self, brains: list[_Controls]) -> None:
        rewrite, declaration, by_name = self._rewrite, self._declaration, dict[str, list[str]]()
        if len({json.dumps(brain | {"name": ""}) for brain in brains}) == 1:
            brains = brains[:1]
        for brain in brains:
            if brain["name"] in by_name:
                text = f"Several brains named {brain['name']} had different controls. Heuristic has those of the first."
                rewrite.to_review(declaration, f"{text} Give the others' agents another Behavior Name, and add theirs.")
            else:
                by_name[brain["name"]] = self._decision(brain) if "decision" in brain else self._keys(brain)
        if not any(by_name.values()):
            return
        body = next(iter(by_name.values())) if len(by_name) == 1 else _by_behavior(by_name)
        if not rewrite.release.since("2.0") and not all("decision" in brain for brain in brains):
            body = ["System.Array.Clear(actions, 0, actions.Length);", *body]
        edit = rewrite.edit(declaration, f"Added a Heuristic that does what {listed(by_name)} did")
        method = method_lines(f"public override void {HEURISTIC}(float[] actions)", body)
        edit.append_members(declaration, joined(self._fields, method))
        rewrite.needs(declaration, "UnityEngine")

    def _keys(self, brain: _Controls) -> list[str]:
        is_discrete = brain["is_discrete"]
        try:
            return _discrete_keys(brain) if is_discrete else _continuous_keys(brain)
        except (BadValueError, KeyError, TypeError, ValueError):
            text = f"The keys of the player brain {brain['name']} could not be read. Write a Heuristic that reads them."
            self._rewrite.to_review(self._declaration, text)
            return []

    def _decision(self, brain: _Controls) -> list[str]:
        """Returns the code that asks a Decision script, and adds the fields that it needs."""
        rewrite, class_name = self._rewrite, brain["decision"]
        declared = rewrite.uses.scripts.find(class_name, "", ())
        decision = Type(declared.name, declared=declared) if declared else None
        decide = next(iter(methods_of(rewrite, decision, "Decide")), None)
        if decide is None:
            rewrite.to_review(self._declaration, f"{class_name} chose this agent's actions. Write a Heuristic for it.")
            return []
        used = {place for place, one in enumerate(parameters_of(decide)) if rewrite.uses.of_local(one)}
        field = self._field(class_name, "decision")
        creating = [f"{field} = ScriptableObject.CreateInstance<{class_name}>();"]
        if rewrite.uses.is_a(decision, ["MonoBehaviour"]):
            creating = [f"{field} = FindObjectOfType<{class_name}>();"]
        elif rewrite.uses.members(decision, SIZES_FIELD):
            creating.append(f"{field}.{SIZES_FIELD} = {BEHAVIOR}.BrainParameters;")
        lines = [f"if ({field} == null)", f"\t{creating[0]}"]
        if len(creating) > 1:
            lines = method_lines(lines[0], creating)
        memory = self._field("List<float>", "memory", " = new List<float>()") if 4 in used else "new List<float>()"
        seen = self._observations(decide) if used & {0, 4} else ""
        arguments = f"observations, new List<Texture2D>(), 0f, false, {memory}"
        lines += [f"var observations = new List<float>({seen});", f"var chosen = {field}.Decide({arguments});"]
        if 4 in used:
            lines.append(f"{memory} = {field}.MakeMemory({arguments});")
        if missing := [what for place, what in _NOT_PASSED.items() if place in used]:
            text = f"{self._agent.name}.Heuristic calls this without {listed(missing)}. Pass that there."
            rewrite.to_review(decide, text)
        rewrite.needs(self._declaration, "System.Collections.Generic")
        value = "(int)chosen[i]" if brain["is_discrete"] else "chosen[i]"
        return [*lines, "for (var i = 0; i < actions.Length && i < chosen.Length; i++)", f"\tactions[i] = {value};"]

    def _observations(self, decide: Node) -> str:
        shapes = (saved.config.presumed_shape for saved in self._rewrite.saved.agents_of(self._agent))
        vectors = [sensor for shape in shapes if shape for sensor in shape.sensors if sensor.is_vector_observation]
        if not any(vector.is_stacked for vector in vectors):
            return "GetObservations()" if vectors else ""
        if self._rewrite.release.since("2.2"):
            return "GetStackedObservations()"
        text = f"{self._agent.name}.Heuristic passes only the last observation, not the stacked ones. Stack them there."
        self._rewrite.to_review(decide, text)
        return "GetObservations()"

    def _field(self, type_name: str, wish: str, value: str = "") -> str:
        name = free_name(self._declaration, f"{wish}{len(self._names) + 1}" if wish in self._names else wish)
        self._names.add(name)
        self._fields.append(f"{type_name} {name}{value};")
        return name


def _by_behavior(bodies: dict[str, list[str]]) -> list[str]:
    lines = [f"var behaviorName = {BEHAVIOR}.BehaviorName;"]
    for name, body in bodies.items():
        if body:
            lines += method_lines(f"if (behaviorName == {string_literal(name)})", body)
    return lines


def _pressed(entry: _Controls) -> str:
    return f"Input.GetKey({key_code(as_int(entry['key']))})"


def _discrete_keys(brain: _Controls) -> list[str]:
    """Returns the code for discrete actions. The last key that is held wins, but up to 0.4 it was the first."""
    entries = [entry for entry in brain.get("discretePlayerActions", []) if as_int(entry["key"])]
    default = as_int(brain.get("defaultAction", "0"))
    lines = [f"actions[0] = {default};"] if default else []
    for entry in entries:
        keyword = "else if" if "branchIndex" not in entry and entry is not entries[0] else "if"
        branch = as_int(entry.get("branchIndex", "0"))
        lines += [f"{keyword} ({_pressed(entry)})", f"\tactions[{branch}] = {as_int(entry['value'])};"]
    return lines


def _continuous_keys(brain: _Controls) -> list[str]:
    """Returns the code for continuous actions. An axis wins over a key, unless it is at rest."""
    lines, taken = [], set()
    for entry in brain.get("keyContinuousPlayerActions") or brain.get("continuousPlayerActions", []):
        if as_int(entry["key"]):
            taken.add(index := as_int(entry["index"]))
            lines += [f"if ({_pressed(entry)})", f"\tactions[{index}] = {_float(entry['value'])};"]
    for entry in (entry for entry in brain.get("axisContinuousPlayerActions", []) if entry["axis"]):
        axis, index = f"Input.GetAxis({string_literal(entry['axis'])})", as_int(entry["index"])
        scale = _float(entry["scale"])
        scaled = {"1f": axis, "-1f": f"-{axis}"}.get(scale, f"{axis} * {scale}")
        lines += (
            [f"if ({axis} != 0f)", f"\tactions[{index}] = {scaled};"]
            if index in taken
            else [f"actions[{index}] = {scaled};"]
        )
        taken.add(index)
    return lines


def _float(saved: str) -> str:
    return f"{float(saved):.9g}f"
