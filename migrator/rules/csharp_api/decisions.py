"""Makes each Decision script a class of the team's own. `heuristic_brains.py` has the agents call it."""

from migrator.csharp.expressions import access_of
from migrator.rules.csharp_api.own_methods import first_overrides, stop_overriding
from migrator.rules.csharp_api.rewrite import Rewrite

SIZES_FIELD = "brainParameters"

_DECISION = ("Decision",)


def detach_decisions(rewrite: Rewrite) -> None:
    """Replaces the base class Decision with ScriptableObject. Up to 0.5 it was an interface, which is removed."""
    uses = rewrite.uses
    for method in first_overrides(rewrite, _DECISION, "Decide", "MakeMemory"):
        stop_overriding(rewrite, method)
    sized = [uses.owner_of(name) for name in rewrite.members(_DECISION, SIZES_FIELD)]
    for name in filter(uses.is_sdk_type, rewrite.named(*_DECISION)):
        base = access_of(name)
        if base.parent.kind != "base_list":
            continue
        bases, declaration = base.parent.children(), base.parent.parent
        if position := bases.index(base):
            rewrite.edit(name, "Removed the interface Decision").splice(bases[position - 1].end, base.end, "")
            continue
        rewrite.replace(base, "ScriptableObject")
        rewrite.needs(name, "UnityEngine")
        if any(uses.class_around(name) in uses.ancestry(owner) for owner in sized):
            edit = rewrite.edit(name, f"Added the field {SIZES_FIELD}, which Decision had")
            edit.insert_first(declaration.part("body"), [f"public BrainParameters {SIZES_FIELD};", ""])
