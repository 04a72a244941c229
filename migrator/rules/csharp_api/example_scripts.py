"""Mends scripts of Unity's examples that teams keep in their projects, and that would stop the build."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    call_of,
    receiver_of,
)
from migrator.csharp.flow import later_siblings
from migrator.csharp.syntax import Node
from migrator.mlagents.sdk_files import MODEL_OVERRIDER_GUID
from migrator.project.sdk_copy import example_folder
from migrator.rules.csharp_api.rewrite import Rewrite

_NOT_SUPPORTED = 'throw new System.NotSupportedException("A model can no longer be imported while the game runs.");'


def replace_utilities(rewrite: Rewrite) -> None:
    """Replaces `AddRangeNoAlloc`, a helper of the SDK that RayPerception3D used and that is internal now."""
    for name in rewrite.named("AddRangeNoAlloc"):
        call, owner = call_of(name), receiver_of(access_of(name))
        if call and owner and rewrite.uses.is_sdk_type(owner.part("name")) and len(arguments_of(call)) == 2:
            destination, source = arguments_of(call)
            rewrite.replace(call, f"{as_operand(destination)}.AddRange({source.text})")


def stop_importing_models(rewrite: Rewrite) -> None:
    """Makes Unity's ModelOverrider throw where it imported a model at run time, which the new engines cannot do.

    It does so only when a command-line option asks it to. A class of the team's own is left to a person.
    """
    first_by_block: dict[Node, Node] = {}
    for name in rewrite.named("NNModelData", "ONNXModelConverter"):
        owner = rewrite.uses.class_around(name)
        statement = next((node for node in name.ancestors() if node.parent.kind == "block"), None)
        is_unitys = example_folder(name.script.path) or MODEL_OVERRIDER_GUID.encode() in rewrite.meta_of(name)
        if owner and owner.name == "ModelOverrider" and is_unitys and statement and rewrite.uses.is_sdk_type(name):
            first_by_block.setdefault(statement.parent, statement)
    for statement in first_by_block.values():
        rewrite.to_review(statement, "The command-line options that override a model no longer work.")
        edit = rewrite.edit(statement, "Replaced the import of a model with an exception")
        edit.replace(statement, _NOT_SUPPORTED)
        for later in later_siblings(statement):
            edit.replace_statement(later, [comment.text for comment in later.descendants("comment")])
