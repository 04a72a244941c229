"""Marks the code of an Academy class that depended on when, or for how long, the old Academy ran it."""

from migrator.csharp.effects import written
from migrator.csharp.expressions import access_of, call_of, is_assigned, receiver_of
from migrator.csharp.flow import statement_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.academy_class import ACADEMY_STEP
from migrator.rules.csharp_api.agent_code import OBSERVE, agent_classes, callbacks_of, loads_scenes
from migrator.rules.csharp_api.rewrite import ACADEMY, Rewrite

_UNSEEN_BY_AGENTS = ("Debug", "Monitor", "print", "text", "SetText", "AddReward", "SetReward")
_RESTORED = ("Physics.gravity", "Time.fixedDeltaTime", "Time.maximumDeltaTime")


def mark_timing(rewrite: Rewrite) -> None:
    for method in rewrite.overrides(ACADEMY, ACADEMY_STEP):
        if change := _observable_change(rewrite, method):
            text = (
                f"{ACADEMY_STEP} ran between the agents' decision and their action. It now runs before they observe, "
                f"so they see the effect of `{change.name}` one step earlier. If that matters, move it to "
                "OnActionReceived."
            )
            rewrite.to_review(method, text)
    for academy in rewrite.uses.heirs("Academy"):
        declaration = rewrite.uses.declaration_of(academy)
        assigned = (access_of(name) for name in declaration.descendants("identifier") if is_assigned(name))
        for setting in (access for access in assigned if access.text.endswith(_RESTORED)):
            if loads_scenes(rewrite, setting) and rewrite.comes_from_before(setting, "0.14"):
                text = f"The Academy put {setting.text} back when its scene ended. Do that in OnDestroy."
                rewrite.to_review(setting, text)


def _observable_change(rewrite: Rewrite, method: Node) -> Node | None:
    """Returns a name in the method that changes a field which agents observe, or anything in the scene."""
    observing = [one for agent in agent_classes(rewrite, method) for one in callbacks_of(rewrite, agent, OBSERVE)]
    uses = rewrite.effects.of(method)
    shared = written(uses) & {use.field for use in rewrite.effects.of(*observing)}
    of_fields = [use.name for use in uses if use.kind != "read" and use.field in shared]
    of_scene = (name for name in rewrite.calls.names_run_by(method) if _changes_the_scene(rewrite, name))
    return of_fields[0] if of_fields else next(of_scene, None)


def _changes_the_scene(rewrite: Rewrite, name: Node) -> bool:
    """Tells whether the name is a member from outside the project that is set, or called for its effect."""
    call, receiver = call_of(name), receiver_of(access_of(name))
    if not (is_assigned(name) or (call and statement_of(call))) or rewrite.uses.declarations(name):
        return False
    is_collection = (owner := rewrite.uses.type_of(receiver)) is not None and owner.element is not None
    is_of_base = receiver is not None and receiver.kind == "base"
    return not is_collection and not is_of_base and {name.name, (receiver or name).name}.isdisjoint(_UNSEEN_BY_AGENTS)
