"""Marks the old members of ML-Agents on objects whose type only the compiler can tell.

No other step touches them. The check of scripts itself warns of the names that can hardly be anything else.
"""

from migrator.csharp.expressions import LAMBDAS, access_of, arguments_of, call_of, is_declared_here
from migrator.csharp.flow import function_around, statement_of
from migrator.csharp.syntax import Node
from migrator.mlagents.api import api_changes
from migrator.rules.csharp_api.rewrite import Rewrite

_WITHOUT_ARGUMENTS = ("Done", "IsDone", "GetStepCount", "GetReward", "GetAction", "GetMask", "CollectObservations")


def mark_unknown_objects(rewrite: Rewrite) -> None:
    changes = [change for change in api_changes() if change.since and rewrite.crosses(change.since)]
    # Agent and Academy share some names, and scripts use those of Agent far more often.
    changes.sort(key=lambda change: "Agent" not in change.of)
    for script in rewrite.scripts:
        marked = set[Node]()
        for change in changes:
            for name in rewrite.uses.possible_uses(change, script):
                is_likely = name.name == "Done" or not _is_declared_by_team(rewrite, name)
                if (
                    is_likely
                    and name not in marked
                    and name.name not in change.unmistakable_words
                    and _has_the_old_form(name)
                ):
                    marked.add(name)
                    owner = (*change.of, *change.inside)[0]
                    text = f"If this is the `{name.name}` of ML-Agents' {owner}, it no longer compiles."
                    timing = " It resets the agent at once, so call it last." if name.name == "Done" else ""
                    advice = change.advice(name.name, rewrite.release)
                    rewrite.mark_change(change.since, name, f"{text} {advice}{timing}")


def _has_the_old_form(name: Node) -> bool:
    call = call_of(name)
    if name.name not in _WITHOUT_ARGUMENTS:
        return True
    is_handler = name.name == "Done" and access_of(name).parent.kind in ("argument", "assignment_expression")
    if call is None:
        return is_handler
    may_give_nothing = statement_of(call) or call.parent.kind in ("arrow_expression_clause", *LAMBDAS)
    return not arguments_of(call) and (name.name != "Done" or bool(may_give_nothing))


def _is_declared_by_team(rewrite: Rewrite, name: Node) -> bool:
    declared = (other.parent for other in rewrite.calls.identifiers(name.name) if is_declared_here(other))
    return any("override" not in member.modifiers and not function_around(member) for member in declared)
