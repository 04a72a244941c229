"""0.14 moved the decision interval to a DecisionRequester. An agent that is opened there without one never decides."""

from migrator.mlagents.components import REQUESTER
from migrator.mlagents.layouts import defaults
from migrator.project.context import Context
from migrator.unity.values import Block, as_int

RULE = "decision-interval"
ON_DEMAND, INTERVAL, RESET = "onDemandDecision", "numberOfActionsBetweenDecisions", "resetOnDone"


def requester_fields(context: Context, parameters: Block) -> Block | None:
    """None for an agent whose own code asks for decisions."""
    if as_int(parameters.get(ON_DEMAND, "0")):
        return None
    fields = defaults(REQUESTER, context.target.release)
    fields["DecisionPeriod"] = str(max(1, as_int(parameters.get(INTERVAL, "0"))))
    return fields
