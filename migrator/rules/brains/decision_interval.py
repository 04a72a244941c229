"""The rule `decision-interval` adds the Decision Requester without which an agent never decides from 0.14 on."""

from migrator.mlagents.components import REQUESTER
from migrator.mlagents.layouts import defaults
from migrator.project.context import Context
from migrator.unity.text.values import Block, as_int

RULE = "decision-interval"
ON_DEMAND, INTERVAL, RESET = "onDemandDecision", "numberOfActionsBetweenDecisions", "resetOnDone"


def requester_fields(context: Context, parameters: Block) -> Block | None:
    """Returns a Decision Requester's fields, or None for an agent whose own code asks for decisions."""
    if as_int(parameters.get(ON_DEMAND, "0")):
        return None
    fields = defaults(REQUESTER, context.target.release)
    fields["DecisionPeriod"] = str(max(1, as_int(parameters.get(INTERVAL, "0"))))
    return fields
