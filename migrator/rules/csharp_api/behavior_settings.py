"""Rewrites the code that reads an agent's sizes and actions, from its brain or from Brain Parameters' old fields."""

from migrator.csharp.expressions import access_of, indexing_of, is_written, member_taken, operator_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.saved_values import ActionKind

_BRAIN_PARAMETERS = ("BrainParameters",)
_BEHAVIOR_TYPES = {
    "Player": "HeuristicOnly",
    "Heuristic": "HeuristicOnly",
    "External": "Default",
    "Internal": "InferenceOnly",
}
_OF_BRAIN = {"brainParameters": "BrainParameters", "name": "BehaviorName"}


def replace_brain(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "brain"):
        access = access_of(name)
        if member := _OF_BRAIN.get(member_taken(access)):
            new = f"GetComponent<BehaviorParameters>().{member}"
            edit = rewrite.edit(name, f"Replaced brain.{member_taken(access)} with {new}")
            edit.splice(name.start, access.parent.end, new)
    _replace_brain_types(rewrite)


def _replace_brain_types(rewrite: Rewrite) -> None:
    """Rewrites `brain.brainType == BrainType.Player`, unless the script tells a player from a heuristic."""
    for name in rewrite.members(AGENT, "brain"):
        taken = access_of(name).parent
        if member_taken(access_of(name)) != "brainType" or operator_of(taken.parent) not in ("==", "!="):
            continue
        other = next(side for side in taken.parent.children() if side != taken)
        is_ambiguous = all(f"BrainType.{kind}".encode() in name.script.source for kind in ("Player", "Heuristic"))
        if other.text.endswith(f"BrainType.{other.name}") and other.name in _BEHAVIOR_TYPES and not is_ambiguous:
            edit = rewrite.edit(name, "Replaced brain.brainType with the Behavior Type")
            edit.splice(name.start, taken.end, "GetComponent<BehaviorParameters>().BehaviorType")
            edit.replace(other, f"BehaviorType.{_BEHAVIOR_TYPES[other.name]}")


def use_action_spec(rewrite: Rewrite) -> None:
    for name in rewrite.members(_BRAIN_PARAMETERS, "VectorActionSpaceType"):
        _replace_comparison(rewrite, name)
    for name in rewrite.members(_BRAIN_PARAMETERS, "NumActions", "VectorActionSize"):
        kind, access = _kind_at(rewrite, name), access_of(name)
        indexing = indexing_of(access)
        if is_written(access):
            continue
        if name.name == "NumActions" and kind:
            rewrite.replace(name, f"ActionSpec.Num{kind}Actions")
        elif kind == "Discrete":
            rewrite.replace(name, "ActionSpec.BranchSizes")
        elif name.name == "VectorActionSize" and member_taken(access) == "Length":
            # Continuous actions had one entry, which was their number.
            count = f"{access.text.removesuffix(name.text)}ActionSpec.NumDiscreteActions"
            rewrite.replace(access.parent, f"System.Math.Max(1, {count})")
        elif kind and indexing and not is_written(indexing):
            edit = rewrite.edit(name, "Replaced VectorActionSize with ActionSpec.NumContinuousActions")
            edit.splice(name.start, indexing.end, "ActionSpec.NumContinuousActions")


def _kind_at(rewrite: Rewrite, name: Node) -> ActionKind | None:
    """Returns the kind of action that the code is for: by an `if` around it, by its class, or by the whole game."""
    for branch in (node for node in name.ancestors() if node.kind == "if_statement"):
        condition = branch.part("condition")
        sides = {side.name for side in condition.children()}
        if "VectorActionSpaceType" in sides and operator_of(condition) in ("==", "!=") and not condition.contains(name):
            holds = branch.part("consequence").contains(name) == (operator_of(condition) == "==")
            if sides & {"Continuous", "Discrete"}:
                return "Continuous" if ("Continuous" in sides) == holds else "Discrete"
    own = rewrite.uses.class_around(name)
    if rewrite.saved.actions_of(own):
        return rewrite.saved.action_kind(own)
    return rewrite.saved.common_action_kind(name.script.path)


def _replace_comparison(rewrite: Rewrite, name: Node) -> None:
    access = access_of(name)
    comparison = access.parent
    if comparison.kind != "binary_expression" or operator_of(comparison) not in ("==", "!="):
        return
    kind = next(side for side in comparison.children() if side != access).name
    if kind in ("Continuous", "Discrete"):
        count = f"{access.text.removesuffix(name.text)}ActionSpec.Num{kind}Actions"
        rewrite.replace(comparison, f"{count} {'>' if operator_of(comparison) == '==' else '=='} 0")
