"""Moves each of one asset's old agents to today's components, and reports what has no successor."""

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_adder import ComponentAdder
from migrator.project.context import Context
from migrator.rules.brains import no_successor, old_brain
from migrator.rules.brains.agent_move import AgentMove
from migrator.rules.brains.old_agent import OldAgent
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import bad_values_at
from migrator.unity.text.search import Search

_ACADEMY = Search(b"\n  broadcastHub:")


def move_agents(context: Context, edit: AssetEdit, agents: list[UnityObject]) -> None:
    controlled = _controlled_brains(context, edit) if agents else []
    adder = ComponentAdder(edit)
    has_moved = False
    for agent in agents:
        old = OldAgent(context, edit.rules, agent, agent.game_object or agent, controlled, adder.new_ids)
        with bad_values_at(agent.document.location, "this agent or its overrides"):
            has_moved |= AgentMove(old, edit, adder).plan()
    if edit.asset.path in context.rewritable and (has_moved or context.upgrades_past("0.14")):
        no_successor.report(context, edit)


def _controlled_brains(context: Context, edit: AssetEdit) -> list[Referent]:
    """Returns the brains that the Academies of a scene hand to the trainer."""
    if not AsSeenFrom(edit.prefab).is_scene:
        return []
    prefabs = [edit.prefab, *context.prefabs.prefabs_within(edit.prefab, context.prefabs.content_test(_has_academy))]
    academies = [prefab.object(document) for prefab in prefabs for document, _ in prefab.asset.matching(_ACADEMY)]
    return old_brain.controlled_brains([academy for academy in academies if not academy.is_removed])


def _has_academy(content: bytes) -> bool:
    return _ACADEMY.search(content) is not None
