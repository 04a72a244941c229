"""Lets `OnActionReceived` take ActionBuffers. Its body keeps the name under which it read the array."""

from migrator.csharp.expressions import access_of, arguments_of, body_of, call_of, free_name, is_written, member_around
from migrator.csharp.flow import function_around, work_after
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import ActionArray, arrays_of, is_array, keep_float, wrap_in_buffers
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.saved_values import ActionKind

_CALLBACK = "OnActionReceived"
_EPISODE_ENDINGS = ("EndEpisode", "EpisodeInterrupted", "EndGroupEpisode", "GroupEpisodeInterrupted", "SetActive")
"""The methods that zero the action buffers. Switching an agent off ends its episode too."""


def take_buffers(rewrite: Rewrite) -> None:
    handled = set[Node]()
    for array in arrays_of(rewrite, _CALLBACK):
        if array.is_changed:
            array.uses, array.whole = array.uses + array.passed_to_base, array.whole + array.passed_to_base
            array.passed_to_base = []
        handled.update(array.passed_to_base)
        _rewrite_override(rewrite, array)
    for name, call in rewrite.calls_of(AGENT, _CALLBACK):
        for actions in arguments_of(call)[:1]:
            if actions not in handled and is_array(rewrite, actions):
                wrap_in_buffers(rewrite, actions, rewrite.saved.action_kind(rewrite.uses.owner_of(name)))
    for name, call in rewrite.calls_of(AGENT, "GetAction"):
        stored = f"{access_of(name).text.removesuffix(name.text)}GetStoredActionBuffers()"
        rewrite.replace(call, _as_array(rewrite, call, stored, rewrite.saved.action_kind(rewrite.uses.owner_of(name))))


def _rewrite_override(rewrite: Rewrite, array: ActionArray) -> None:
    method, body = array.method, body_of(array.method)
    buffers = free_name(method, "actions", "actionBuffers") if array.uses or array.name != "actions" else array.name
    edit = rewrite.edit(method, f"Let {_CALLBACK} take ActionBuffers")
    edit.replace(array.parameter, f"ActionBuffers {buffers}")
    for use in array.passed_to_base:
        edit.replace(use, buffers)
    if not body or not array.uses:
        return
    gets_fractions = array.kind == "Discrete" and any(map(is_written, array.items))
    if array.kind is None or array.whole or gets_fractions or _may_be_read_after_episode_ends(rewrite, array):
        edit.insert_first(body, [f"var {array.name} = {_as_array(rewrite, method, buffers, array.kind)};"])
        return
    edit.insert_first(body, [f"var {array.name} = {buffers}.{array.kind}Actions;"])
    if array.kind == "Discrete":
        for item in array.items:
            keep_float(rewrite, item)


def _may_be_read_after_episode_ends(rewrite: Rewrite, array: ActionArray) -> bool:
    if any(function_around(item) != array.method for item in array.items):
        return True
    for call in filter(None, map(call_of, array.method.descendants("identifier"))):
        if any(later.contains(item) for later in work_after(call) for item in array.items):
            code = (call, *rewrite.calls.reached_from(call))
            if any(name.name in _EPISODE_ENDINGS for node in code for name in node.descendants("identifier")):
                return True
    return False


def _as_array(rewrite: Rewrite, node: Node, buffers: str, kind: ActionKind | None) -> str:
    """Returns the code for a copy of the actions. Without a kind it joins both, of which one is empty."""
    rewrite.needs(node, "System.Linq")
    action = free_name(member_around(node), "action", "choice")
    continuous = f"{buffers}.ContinuousActions"
    discrete = f"{buffers}.DiscreteActions.Select({action} => (float){action})"
    if kind is None:
        return f"{continuous}.Concat({discrete}).ToArray()"
    return f"{continuous if kind == 'Continuous' else discrete}.ToArray()"
