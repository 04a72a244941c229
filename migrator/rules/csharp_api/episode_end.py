"""Marks the code that is affected by what ML-Agents now does as an episode ends: observe, and then zero the reward."""

from migrator.csharp.effects import FieldUse, needed, written
from migrator.csharp.expressions import access_of, arguments_of, call_of, is_own_member, names_in
from migrator.csharp.numbers import whole_number
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.agent_code import (
    OBSERVE,
    RESET,
    REWARDS,
    agent_calls_in,
    agent_classes,
    callbacks_of,
)
from migrator.rules.csharp_api.rewrite import Rewrite

_ONCE_MORE = "CollectObservations now also runs at the end of each episode"


def mark_effects_of_observing(rewrite: Rewrite) -> None:
    """Marks the rewards, and the fields that build on their last value, in the code that observes."""
    if not rewrite.crosses("1.0"):
        return
    for agent in agent_classes(rewrite):
        observing = callbacks_of(rewrite, agent, OBSERVE)
        for reward in agent_calls_in(rewrite, REWARDS, *observing)[:1]:
            text = f"{_ONCE_MORE}, so the rewards in it are given once more. Move them to OnActionReceived."
            rewrite.mark_change("1.0", reward, text)
        uses = rewrite.effects.of(*observing)
        carried = {use.field for use in needed(uses) if use.kind != "fill"}
        changes = [use for use in uses if use.field in carried and _builds_on_last_value(use, uses)]
        if changes:
            reset = written(rewrite.effects.of(*callbacks_of(rewrite, agent, RESET)))
            for use in [use for use in changes if use.field not in reset][:1]:
                text = f"{_ONCE_MORE}, so `{use.name.name}` changes once more. Change it in OnActionReceived."
                rewrite.mark_change("1.0", use.name, text)


def _builds_on_last_value(use: FieldUse, uses: list[FieldUse]) -> bool:
    """Tells whether this write matters to the next observation. One that only fills in a missing value does not."""
    if use.kind == "change":
        return not any(other.field == use.field and other.kind == "fill" for other in uses[: uses.index(use)])
    return use.kind == "set" and not _is_guarded_by_itself(access_of(use.name))


def _is_guarded_by_itself(target: Node) -> bool:
    guard = target.enclosing("if_statement")
    return guard is not None and target.name in names_in(guard.part("condition"))


def mark_rewards_in_reset(rewrite: Rewrite) -> None:
    """Marks the rewards in AgentReset, which still belonged to the episode that had ended."""
    if not rewrite.crosses("0.14"):
        return
    for agent in agent_classes(rewrite):
        resets = callbacks_of(rewrite, agent, RESET)
        for name in agent_calls_in(rewrite, ["GetCumulativeReward", "GetReward"], *resets):
            text = (
                "While an episode begins, this gave the reward of the one that had ended. Now it gives 0. Keep that "
                "reward in a field before the episode ends."
            )
            rewrite.mark_change("0.14", name, text)
        for name in filter(is_own_member, agent_calls_in(rewrite, REWARDS, *resets)):
            if (call := call_of(name)) and list(map(whole_number, arguments_of(call))) == [0]:
                continue
            text = (
                "While an episode begins, this reward went to the one that had ended. Now it goes to the new one. "
                "Give it before the episode ends."
            )
            rewrite.mark_change("0.14", name, text)
