"""Marks a collision or a trigger that ends an episode, if the same agent can get another in the same physics step.

A second `Done` did nothing. Unity still sends the step's other messages after `EndEpisode` has reset the agent.
"""

import re

from migrator.csharp.effects import needed
from migrator.csharp.flow import function_around
from migrator.csharp.syntax import Node
from migrator.csharp.tags import tags_known_at
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import ENDINGS, RESET, REWARDS, agent_calls_in, agents_meant_by, callbacks_of
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_CONTACT = re.compile(r"On(?:Collision|Trigger)(?:Enter|Stay|Exit)(?:2D)?")
_SECOND_CONTACT = (
    "An agent can get several of these messages in one physics step. After the one that ends the episode, the others "
    "now act on the new episode and reset it again. Return here while the agent's StepCount is 0."
)


def mark_second_contacts(rewrite: Rewrite) -> None:
    if not rewrite.crosses("0.14"):
        return
    for name in rewrite.members(AGENT, *ENDINGS):
        for way in rewrite.calls.ways_to(name):
            message = function_around(way)
            if message and _CONTACT.fullmatch(message.name) and rewrite.comes_from_before(message, "0.14"):
                agents = agents_meant_by(rewrite, name)
                if _adds_up(rewrite, message, agents) and _can_come_twice(rewrite, way, agents):
                    rewrite.to_review(_last_receiver(rewrite, way, message), _SECOND_CONTACT)


def _last_receiver(rewrite: Rewrite, way: Node, message: Node) -> Node:
    """Returns the method that a message is only passed on to, as from a child's collider, or else the message."""
    targets = rewrite.calls.targets(way) if _CONTACT.fullmatch(way.name) else []
    return next((target for target in targets if target.child("block")), message)


def _adds_up(rewrite: Rewrite, message: Node, agents: list[Type]) -> bool:
    """Tells whether a second message leaves a trace: it gives a reward, or the reset counts something."""
    resets = (reset for agent in agents for reset in callbacks_of(rewrite, agent, RESET))
    counts = any(use.kind == "change" for use in needed(rewrite.effects.of(*resets)))
    return counts or bool(agent_calls_in(rewrite, REWARDS, message))


def _can_come_twice(rewrite: Rewrite, place: Node, agents: list[Type]) -> bool:
    """Tells whether a scene or a prefab has, for each agent, several pairs of colliders that can lead to the place."""
    counts, own = rewrite.scene_counts, rewrite.uses.class_around(place)
    if own is None:
        return False
    receivers = [own, *rewrite.uses.subclasses(own)]
    tags = [tag.strip('"') for tag in tags_known_at(place).values()]
    for path in counts.files_with(agents) & counts.files_with(receivers):
        agent_count, receiver_count = counts.components(path, agents), counts.components(path, receivers)
        partners = [receiver_count, *(counts.tagged(path, tag) for tag in tags)]
        # Without a test of the tag, any collider beside the agent's own will do.
        if not tags and rewrite.uses.is_a(own, AGENT):
            partners.append(counts.colliders(path) - agent_count)
        if max(partners) >= 2 * agent_count:
            return True
    return any(map(rewrite.saved.has_several_colliders, agents))
