"""Rewrites the code that reads an agent's sizes and actions, from its brain or from Brain Parameters' old fields."""

from migrator.csharp.expressions import access_of, indexing_of, is_written, member_taken, operator_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_BRAIN_PARAMETERS = ("BrainParameters",)
_OF_BRAIN = {"brainParameters": "BrainParameters", "name": "BehaviorName"}


def replace_brain(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "brain"):
        access = access_of(name)
        if member := _OF_BRAIN.get(member_taken(access)):
            new = f"GetComponent<BehaviorParameters>().{member}"
            edit = rewrite.edit(name, f"Replaced brain.{member_taken(access)} with {new}")
            edit.splice(name.start, access.parent.end, new)


def use_action_spec(rewrite: Rewrite) -> None:
    for name in rewrite.members(_BRAIN_PARAMETERS, "VectorActionSpaceType"):
        _replace_comparison(rewrite, name)
    for name in rewrite.members(_BRAIN_PARAMETERS, "NumActions", "VectorActionSize"):
        kind, access = rewrite.saved.action_kind(rewrite.uses.class_around(name)), access_of(name)
        indexing = indexing_of(access)
        if kind is None or is_written(access):
            continue
        if name.name == "NumActions":
            rewrite.replace(name, f"ActionSpec.Num{kind}Actions")
        elif kind == "Discrete":
            rewrite.replace(name, "ActionSpec.BranchSizes")
        elif indexing and not is_written(indexing):
            edit = rewrite.edit(name, "Replaced VectorActionSize with ActionSpec.NumContinuousActions")
            edit.splice(name.start, indexing.end, "ActionSpec.NumContinuousActions")


def _replace_comparison(rewrite: Rewrite, name: Node) -> None:
    access = access_of(name)
    comparison = access.parent
    if comparison.kind != "binary_expression" or operator_of(comparison) not in ("==", "!="):
        return
    kind = next(side for side in comparison.children() if side != access).name
    if kind in ("Continuous", "Discrete"):
        count = f"{access.text.removesuffix(name.text)}ActionSpec.Num{kind}Actions"
        rewrite.replace(comparison, f"{count} {'>' if operator_of(comparison) == '==' else '=='} 0")
