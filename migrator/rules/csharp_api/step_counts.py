"""Keeps the step counts that scripts read. Before 0.14 they rose after the action, and now before the observations."""

from migrator.csharp.expressions import needs_brackets
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.agent_code import ACT, OBSERVE
from migrator.rules.csharp_api.rewrite import Rewrite

_WITHIN_A_STEP = (*ACT, *OBSERVE, "Heuristic")


def keep_step_count(rewrite: Rewrite, call: Node, name: str) -> None:
    """Subtracts one from the property `name`, which takes this call's place, if it is read only within a step."""
    entries = rewrite.calls.entries(call) if rewrite.comes_from_before(call, "0.14") else []
    is_within_step = {entry.name in _WITHIN_A_STEP for entry in entries}
    if is_within_step == {True}:
        rewrite.edit(call).wrap(call, *(("(", " - 1)") if needs_brackets(call, "-") else ("", " - 1")))
    elif True in is_within_step:
        rewrite.to_review(
            call, f"While the agent observes or acts, {name} is one more than Get{name} was. Subtract 1 there."
        )
