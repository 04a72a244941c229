"""Mends scripts of Unity's examples that teams keep in their projects, and that would stop the build."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    call_of,
    is_own_member,
    operator_of,
    receiver_of,
)
from migrator.csharp.flow import later_siblings
from migrator.csharp.syntax import Node
from migrator.project.sdk_copy import example_folder
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_NOT_SUPPORTED = 'throw new System.NotSupportedException("A model can no longer be imported while the game runs.");'


def replace_utilities(rewrite: Rewrite) -> None:
    """Replaces `AddRangeNoAlloc`, a helper of the SDK that RayPerception3D used and that is internal now."""
    for name in rewrite.named("AddRangeNoAlloc"):
        call, owner = call_of(name), receiver_of(access_of(name))
        if call and owner and rewrite.uses.is_sdk_type(owner.part("name")) and len(arguments_of(call)) == 2:
            destination, source = arguments_of(call)
            rewrite.replace(call, f"{as_operand(destination)}.AddRange({source.text})")


def drop_is_done(rewrite: Rewrite) -> None:
    """Removes `&& !IsDone()` from the examples' agents. It is always true now that an agent resets at once."""
    for name, call in rewrite.calls_of(AGENT, "IsDone"):
        negation, both = call.parent, call.parent.parent
        is_guard = negation.text == f"!{call.text}" and operator_of(both) == "&&" and is_own_member(name)
        if is_guard and both.part("right") == negation and example_folder(name.script.path):
            edit = rewrite.edit(call, "Removed the test of IsDone, since an agent now resets at once")
            edit.splice(both.part("left").end, negation.end, "")


def stop_importing_models(rewrite: Rewrite) -> None:
    """Makes ModelOverrider throw where it imported a model at run time, which the new engines cannot do.

    It does so only when a command-line option asks it to.
    """
    first_by_block: dict[Node, Node] = {}
    for name in rewrite.named("NNModelData", "ONNXModelConverter"):
        owner = rewrite.uses.class_around(name)
        statement = next((node for node in name.ancestors() if node.parent.kind == "block"), None)
        if owner and owner.name == "ModelOverrider" and statement and rewrite.uses.is_sdk_type(name):
            first_by_block.setdefault(statement.parent, statement)
    for statement in first_by_block.values():
        rewrite.to_review(statement, "The command-line options that override a model no longer work.")
        edit = rewrite.edit(statement, "Replaced the import of a model with an exception")
        edit.replace(statement, _NOT_SUPPORTED)
        for later in later_siblings(statement):
            edit.replace_statement(later, [comment.text for comment in later.descendants("comment")])
