"""Moves each of one asset's old agents to today's components, and reports what has no successor."""

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_adder import ComponentAdder
from migrator.project.context import Context
from migrator.rules.brains import no_successor
from migrator.rules.brains.agent_move import AgentMove
from migrator.rules.brains.old_agent import OldAgent
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import bad_values_at


def move_agents(context: Context, edit: AssetEdit, agents: list[UnityObject]) -> None:
    adder = ComponentAdder(edit)
    has_moved = False
    for agent in agents:
        old = OldAgent(context, edit.rules, agent, agent.game_object or agent, adder.new_ids)
        with bad_values_at(agent.document.location, "this agent or its overrides"):
            has_moved |= AgentMove(old, edit, adder).plan()
    if edit.asset.path in context.rewritable and (has_moved or context.upgrades_past("0.14")):
        no_successor.report(context, edit)
