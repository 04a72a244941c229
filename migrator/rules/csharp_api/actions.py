"""Lets `OnActionReceived` take ActionBuffers. Its body keeps the name under which it read the array.

The actions are copied only if they outlive the step or the episode, or if code needs discrete ones as real floats.
"""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    body_of,
    call_of,
    free_name,
    indexing_of,
    member_around,
)
from migrator.csharp.flow import work_after
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import (
    SEGMENTS,
    UNKNOWN_KIND,
    ActionArray,
    Group,
    groups_of,
    is_array,
    is_kept_for_later,
    wrap_in_buffers,
)
from migrator.rules.csharp_api.discrete_actions import keep_float
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.saved_values import ActionKind

_CALLBACK = "OnActionReceived"
_EPISODE_ENDINGS = ("EndEpisode", "EpisodeInterrupted", "EndGroupEpisode", "GroupEpisodeInterrupted")
"""The methods that zero the action buffers."""
_ITEM_OF_EITHER = (
    UNKNOWN_KIND,
    "static float ActionAt(ActionBuffers actions, int index) =>",
    "\tactions.DiscreteActions.Length > 0 ? actions.DiscreteActions[index] : actions.ContinuousActions[index];",
)
_ARRAY_OF_EITHER = (
    UNKNOWN_KIND,
    "static float[] ActionsAsFloats(ActionBuffers actions) => actions.DiscreteActions.Length > 0",
    "\t? System.Array.ConvertAll(actions.DiscreteActions.Array, action => (float)action)",
    "\t: actions.ContinuousActions.Array;",
)
_COPY_OF_EITHER = (
    UNKNOWN_KIND,
    "static float[] CopyOfActions(ActionBuffers actions) => actions.DiscreteActions.Length > 0",
    "\t? actions.DiscreteActions.Select(action => (float)action).ToArray()",
    "\t: actions.ContinuousActions.ToArray();",
)


def take_buffers(rewrite: Rewrite) -> None:
    handled = set[Node]()
    for group in groups_of(rewrite, _CALLBACK):
        _rewrite_group(rewrite, group)
        handled.update(use for array in group.callbacks for use in array.passed_to_base)
    for name, call in rewrite.calls_of(AGENT, _CALLBACK):
        for actions in (argument for argument in arguments_of(call)[:1] if argument not in handled):
            if is_array(rewrite, actions):
                wrap_in_buffers(rewrite, actions, rewrite.saved.action_kind(rewrite.uses.owner_of(name)))
            elif rewrite.uses.type_of(actions) is None and rewrite.comes_from_before(call, "1.4"):
                rewrite.to_fix(call, f"{_CALLBACK} now takes ActionBuffers. Make some from this array.")
    for name, call in rewrite.calls_of(AGENT, "GetAction"):
        stored = f"{access_of(name).text.removesuffix(name.text)}GetStoredActionBuffers()"
        kind = rewrite.saved.action_kind(rewrite.uses.owner_of(name)) or rewrite.saved.common_action_kind(
            name.script.path
        )
        if kind and (item := indexing_of(call)):
            rewrite.replace(call, f"{stored}.{kind}Actions")
            if kind == "Discrete":
                keep_float(rewrite, item)
        else:
            rewrite.replace(call, _copy_of(rewrite, call, stored, kind))


def _rewrite_group(rewrite: Rewrite, group: Group) -> None:
    arrays, kind = group.arrays, group.kind
    is_short_lived = not any(_outlives_the_buffers(rewrite, array) for array in arrays)
    can_change_type = is_short_lived and group.can_change_type
    loops = [use for array in arrays for use in array.whole if use.parent.kind == "foreach_statement"]
    if kind == "Discrete" and all(_has_array_to_itself(rewrite, array) for array in group.callbacks):
        needs_array = any(use not in loops for array in arrays for use in array.whole)
    else:
        needs_array = any(array.whole for array in arrays)
    is_changed = any(array.is_changed for array in arrays)
    if kind and can_change_type and not needs_array and not (kind == "Discrete" and is_changed):
        _use_segments(rewrite, group, loops)
    elif kind is None and can_change_type and not is_changed and _can_share_accessor(group):
        _use_accessor(rewrite, group)
    else:
        for array in group.callbacks:
            if is_short_lived and array.kind == "Continuous" and _has_array_to_itself(rewrite, array):
                _take_as(rewrite, array, "{}.ContinuousActions.Array")
            elif is_short_lived and array.kind is None and array.uses and _has_array_to_itself(rewrite, array):
                _take_as(rewrite, array, f"{rewrite.helper(array.method, 'ActionsAsFloats', _ARRAY_OF_EITHER)}({{}})")
            else:
                _take_copy(rewrite, array, is_changed)


def _take_as(rewrite: Rewrite, array: ActionArray, value: str, is_passed_on: bool = True) -> None:
    """Gives the callback its new parameter, and declares the old one from it. `value` has `{}` for the new name."""
    method, body = array.method, body_of(array.method)
    is_used = bool(array.uses) or not is_passed_on
    buffers = free_name(method, "actions", "actionBuffers") if is_used or array.name != "actions" else array.name
    edit = rewrite.edit(method, f"Let {_CALLBACK} take ActionBuffers")
    edit.replace(array.parameter, f"ActionBuffers {buffers}")
    for use in array.passed_to_base:
        if is_passed_on:
            edit.replace(use, buffers)
        else:
            wrap_in_buffers(rewrite, use, array.kind)
    if body and is_used:
        edit.insert_first(body, [f"var {array.name} = {value.replace('{}', buffers)};"])


def _take_copy(rewrite: Rewrite, array: ActionArray, is_changed: bool) -> None:
    """The base class gets the copy too, if that may differ from the buffers by then."""
    gives_copy = bool(array.passed_to_base) and (is_changed or _is_read_after_an_end(rewrite, array))
    only_reads_items = bool(array.items) and not (array.whole or array.passed or is_changed or gives_copy)
    if array.kind == "Discrete" and only_reads_items:
        rewrite.needs(array.method, "System.Linq")
        _take_as(rewrite, array, "{}.DiscreteActions.ToArray()")
        for item in array.items:
            keep_float(rewrite, item)
        return
    value = _copy_of(rewrite, array.method, "{}", array.kind) if array.uses or gives_copy else ""
    _take_as(rewrite, array, value, is_passed_on=not gives_copy)


def _use_segments(rewrite: Rewrite, group: Group, loops: list[Node]) -> None:
    for array in group.callbacks:
        _take_as(rewrite, array, f"{{}}.{group.kind}Actions")
    group.retype_helpers(SEGMENTS[group.kind])
    if group.kind == "Discrete":
        for item in (item for array in group.arrays for item in array.items):
            keep_float(rewrite, item)
    # A loop over the segment itself gives objects, which cannot be cast to float.
    for use in loops:
        rewrite.edit(use).wrap(use, "", ".Array")
        if (written := use.parent.part("type")).kind == "implicit_type":
            rewrite.edit(use).replace(written, "float")


def _can_share_accessor(group: Group) -> bool:
    """Tells whether all uses are in one class, and only read single actions or pass them on."""
    is_plain = all(len(array.uses) == len(array.items) + len(array.passed) for array in group.arrays)
    return is_plain and len({array.method.parent for array in group.arrays}) == 1 and bool(group.callbacks)


def _use_accessor(rewrite: Rewrite, group: Group) -> None:
    """Reads each action through a new method that takes it from whichever buffer the agent has."""
    first = group.callbacks[0].method
    if not any(array.uses for array in group.arrays):
        for array in group.callbacks:
            _take_as(rewrite, array, "")
        return
    accessor = rewrite.helper(first, "ActionAt", _ITEM_OF_EITHER)
    for array in group.arrays:
        edit = rewrite.edit(array.method, f"Let {array.method.name} take ActionBuffers")
        edit.replace(array.parameter.part("type"), "ActionBuffers")
        for item in array.items:
            index = arguments_of(item)[0]
            edit.splice(item.start, index.start, f"{accessor}({array.name}, ")
            edit.splice(index.end, item.end, ")")


def _has_array_to_itself(rewrite: Rewrite, array: ActionArray) -> bool:
    """Tells whether a segment's `Array` holds just this callback's actions, because there is no other actuator."""
    shapes = [saved.config.presumed_shape for saved in rewrite.saved.agents_of(array.agent)]
    is_only_actuator = bool(shapes) and all(shape and len(shape.actuators) == 1 for shape in shapes)
    return is_only_actuator or rewrite.comes_from_before(array.method, "1.4")


def _outlives_the_buffers(rewrite: Rewrite, array: ActionArray) -> bool:
    return any(is_kept_for_later(rewrite, array, use) for use in array.uses) or _is_read_after_an_end(rewrite, array)


def _is_read_after_an_end(rewrite: Rewrite, array: ActionArray) -> bool:
    reads = [*array.uses, *array.passed_to_base]
    for call in filter(None, map(call_of, array.method.descendants("identifier"))):
        if any(later.contains(use) for later in work_after(call) for use in reads) and any(
            name.name in _EPISODE_ENDINGS for name in rewrite.calls.names_run_by(call)
        ):
            return True
    return False


def _copy_of(rewrite: Rewrite, node: Node, buffers: str, kind: ActionKind | None) -> str:
    """Returns the code for a copy of the actions."""
    rewrite.needs(node, "System.Linq")
    if kind is None:
        return f"{rewrite.helper(node, 'CopyOfActions', _COPY_OF_EITHER)}({buffers})"
    action = free_name(member_around(node), "action", "choice")
    discrete = f"{buffers}.DiscreteActions.Select({action} => (float){action}).ToArray()"
    return f"{buffers}.ContinuousActions.ToArray()" if kind == "Continuous" else discrete
