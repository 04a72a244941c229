"""Lets a `Heuristic` that filled an array fill ActionBuffers, as it must from 2.0 on."""

from migrator.csharp.expressions import (
    arguments_of,
    body_of,
    call_taking,
    called_name,
    free_name,
    is_written,
    operator_of,
)
from migrator.csharp.flow import returns_in
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import (
    HEURISTIC,
    SEGMENTS,
    ActionArray,
    Group,
    groups_of,
    is_array,
    wrap_in_buffers,
)
from migrator.rules.csharp_api.discrete_actions import keep_float, make_integer, mark_fraction
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite


def fill_buffers(rewrite: Rewrite) -> None:
    passed_to_base = set[Node]()
    for group in groups_of(rewrite, HEURISTIC):
        passed_to_base.update(use for array in group.callbacks for use in array.passed_to_base)
        is_only_cleared = all(_clearing_of(use) for array in group.arrays for use in array.whole)
        if group.kind and group.can_change_type and is_only_cleared:
            _use_segments(rewrite, group)
        else:
            for array in group.callbacks:
                _use_real_array(rewrite, array)
    for name, call in rewrite.calls_of(AGENT, HEURISTIC):
        for actions in arguments_of(call):
            if actions in passed_to_base or not is_array(rewrite, actions):
                continue
            if rewrite.saved.action_kind(rewrite.uses.owner_of(name)) == "Continuous":
                wrap_in_buffers(rewrite, actions, "Continuous")
            else:
                rewrite.to_fix(call, "Heuristic now fills ActionBuffers. Pass it some, and read the actions from them.")


def _take_buffers(rewrite: Rewrite, array: ActionArray) -> str:
    """Gives the callback its new parameter, and returns that one's name."""
    buffers = _name_of_buffers(array)
    edit = rewrite.edit(array.method, f"Let {HEURISTIC} fill ActionBuffers")
    edit.replace(array.parameter, f"in ActionBuffers {buffers}")
    for use in array.passed_to_base:
        edit.replace(use, buffers)
    return buffers


def _name_of_buffers(array: ActionArray) -> str:
    return free_name(array.method, "actionsOut", "actionBuffers") if array.uses else array.name


def _use_segments(rewrite: Rewrite, group: Group) -> None:
    for array in group.callbacks:
        buffers = _take_buffers(rewrite, array)
        if array.uses and (body := body_of(array.method)):
            rewrite.edit(body).insert_first(body, [f"var {array.name} = {buffers}.{group.kind}Actions;"])
    group.retype_helpers(SEGMENTS[group.kind])
    for array in group.arrays:
        for call in filter(None, map(_clearing_of, array.whole)):
            rewrite.edit(call).replace(call, f"{array.name}.Clear()")
        if group.kind == "Discrete":
            for value in _values_written(array):
                make_integer(rewrite, value)
            for item in (item for item in array.items if not is_written(item)):
                keep_float(rewrite, item)


def _use_real_array(rewrite: Rewrite, array: ActionArray) -> None:
    body = body_of(array.method)
    if not body or not array.uses:
        _take_buffers(rewrite, array)
        return
    _mark_what_copying_loses(rewrite, array)
    if returns_in(body) or body.kind != "block":
        _copy_from_helper(rewrite, array, _name_of_buffers(array))
        return
    creating, copying = _real_array(array, _take_buffers(rewrite, array))
    rewrite.edit(body).insert_first(body, creating)
    rewrite.edit(body).insert_last(body, copying)


def _clearing_of(use: Node) -> Node | None:
    """Returns the `Array.Clear(actions, 0, actions.Length)` that starts with this use."""
    call = call_taking(use)
    if call and called_name(call).name == "Clear":
        return call if [found.text for found in arguments_of(call)] == [use.text, "0", f"{use.text}.Length"] else None
    return None


def _values_written(array: ActionArray) -> list[Node]:
    assignments = (item.parent for item in array.items if is_written(item) and operator_of(item.parent).endswith("="))
    return [assignment.children()[-1] for assignment in assignments]


def _mark_what_copying_loses(rewrite: Rewrite, array: ActionArray) -> None:
    if array.kind == "Discrete":
        for value in _values_written(array):
            mark_fraction(rewrite, value)
    if len(rewrite.uses.members(array.agent, HEURISTIC)) > 1:
        for use in array.passed_to_base:
            rewrite.to_review(use, f"What the base class chooses is now overwritten by {array.name}. Copy it there.")


def _copy_from_helper(rewrite: Rewrite, array: ActionArray, buffers: str) -> None:
    """Renames the old method, and adds an override that calls it and copies its actions into the buffers."""
    method, edit = array.method, rewrite.edit(array.method, f"Let {HEURISTIC} fill ActionBuffers")
    helper = free_name(method.parent, "ChooseActions")
    for modifier in method.children("modifier"):
        edit.remove(modifier)
    edit.replace(method.part("name"), helper)
    for use in array.passed_to_base:
        wrap_in_buffers(rewrite, use, array.kind)
    creating, copying = _real_array(array, buffers)
    body = (f"\t{line}" for line in (*creating, f"{helper}({array.name});", *copying))
    edit.insert_before(method, [f"public override void {HEURISTIC}(in ActionBuffers {buffers})", "{", *body, "}", ""])


def _real_array(array: ActionArray, buffers: str) -> tuple[list[str], list[str]]:
    """Returns the lines that create a real array, and those that copy it into the buffers."""
    kinds = [array.kind] if array.kind else ["Continuous", "Discrete"]
    segments = {kind: free_name(array.method, f"{kind.lower()}Actions") for kind in kinds}
    length = " + ".join(f"{segment}.Length" for segment in segments.values())
    index = free_name(array.method, "i", "index")
    creating = [f"var {segment} = {buffers}.{kind}Actions;" for kind, segment in segments.items()]
    copying = []
    for kind, segment in segments.items():
        cast = "(int)" if kind == "Discrete" else ""
        copying.append(f"for (var {index} = 0; {index} < {segment}.Length; {index}++)")
        copying.append(f"\t{segment}[{index}] = {cast}{array.name}[{index}];")
    return [*creating, f"var {array.name} = new float[{length}];"], copying
