"""Finds the team's agent classes and their callbacks, and tells within which callback a piece of code runs.

Each callback goes by its old and its new name, since a script from an older branch stands beside upgraded ones.
"""

from collections.abc import Collection

from migrator.csharp.expressions import access_of, is_assigned, receiver_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.project.sdk_copy import example_folder
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

INITIALIZE = ("InitializeAgent", "Initialize")
RESET = ("AgentReset", "OnEpisodeBegin")
OBSERVE = ("CollectObservations",)
ACT = ("AgentAction", "OnActionReceived")
UPDATES = ("FixedUpdate", "Update", "LateUpdate")
ENDINGS = ("Done", "EndEpisode")
REWARDS = ("AddReward", "SetReward")

_SCENE_LOADS = ("LoadScene", "LoadSceneAsync", "LoadLevel", "LoadLevelAsync")
_STARTUP = "MLAgents.Startup"
"""The SDK's script that loads the first scene, before there is an Academy."""


def agent_classes(rewrite: Rewrite, near: Node | None = None) -> list[Type]:
    """Returns the classes that derive from Agent, or only those that belong to the same game as `near`."""
    classes = rewrite.uses.heirs("Agent")
    return [agent for agent in classes if near is None or is_same_game(near, rewrite.uses.declaration_of(agent))]


def agents_meant_by(rewrite: Rewrite, name: Node) -> list[Type]:
    """Returns the classes that the agent may have on which this member is used."""
    owner = rewrite.uses.owner_of(name)
    if owner is None or owner.declared is None:
        return agent_classes(rewrite, name)
    return [owner, *rewrite.uses.subclasses(owner)]


def is_same_game(one: Node, other: Node) -> bool:
    """Tells whether both are the team's code, or both are in Unity's examples."""
    return is_in_examples(one) == is_in_examples(other)


def is_in_examples(node: Node) -> bool:
    return bool(example_folder(node.script.path))


def first_own_class(rewrite: Rewrite, heir: Type | None, base: Collection[str]) -> Type | None:
    """Returns the class, or that of its base classes, which derives directly from this class of ML-Agents."""
    uses = rewrite.uses
    return next((own for own in reversed(uses.ancestry(heir)) if own.declared and uses.is_a(own, base)), None)


def methods_of(rewrite: Rewrite, own: Type | None, *names: str) -> list[Node]:
    """Returns the methods of these names that run on an object of this class, which may be inherited."""
    found: list[Node] = []
    for name in names:
        methods = [member for member in rewrite.uses.members(own, name) if member.kind == "method_declaration"]
        found += (method for method in methods if method.parent == methods[0].parent)
    return found


def callbacks_of(rewrite: Rewrite, agent: Type | None, names: Collection[str]) -> list[Node]:
    return [method for method in methods_of(rewrite, agent, *names) if "override" in method.modifiers]


def callback_around(rewrite: Rewrite, node: Node, names: Collection[str]) -> Node | None:
    """Returns an agent's callback of one of these names, if the node can run within one."""
    callers = (caller for caller in rewrite.calls.callers(node) if caller.name in names)
    return next((caller for caller in callers if rewrite.uses.is_member_of(caller.part("name"), AGENT)), None)


def agent_calls_in(rewrite: Rewrite, names: Collection[str], *code: Node) -> list[Node]:
    """Returns the uses of these members of Agent in the code, and in all that it runs."""
    named = (name for name in rewrite.calls.names_run_by(*code) if name.name in names)
    return [name for name in named if rewrite.uses.is_member_of(name, AGENT)]


def given_step_limit(rewrite: Rewrite) -> set[Type | None]:
    """Returns the classes of the agents whose Max Step a script sets."""
    holders = (
        receiver_of(access_of(name)) for name in rewrite.members(["AgentParameters"], "maxStep") if is_assigned(name)
    )
    names = [
        *(holder.part("name") for holder in holders if holder),
        *filter(is_assigned, rewrite.members(AGENT, "MaxStep")),
    ]
    return {rewrite.uses.owner_of(name) for name in names}


def loads_scenes(rewrite: Rewrite, near: Node) -> bool:
    """Tells whether the game loads a scene while it runs, so that a scene can start after the Academy has."""
    loads = (name for name in rewrite.calls.identifiers(*_SCENE_LOADS) if is_same_game(near, name))
    classes = map(rewrite.uses.class_around, loads)
    return any(not (own and own.declared and own.declared.full_name == _STARTUP) for own in classes)


def described(rewrite: Rewrite, function: Node) -> str:
    """Returns a method's name with that of its class, for a message."""
    own = rewrite.uses.class_around(function)
    return f"{own.name}.{function.name}" if own else function.name
