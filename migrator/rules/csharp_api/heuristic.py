"""Lets a `Heuristic` that filled an array fill ActionBuffers, as it must from 2.0 on."""

from migrator.csharp.expressions import (
    arguments_of,
    as_operand,
    body_of,
    call_taking,
    called_name,
    free_name,
    indexing_of,
    is_written,
    names_in,
    operator_of,
    parameters_of,
    variable_given,
    without_brackets,
)
from migrator.csharp.flow import always_runs, returns_in
from migrator.csharp.numbers import is_integer, is_whole, whole_number
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import (
    HEURISTIC,
    ActionArray,
    arrays_of,
    is_array,
    keep_float,
    wrap_in_buffers,
)
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite


def mark_kept_values(rewrite: Rewrite) -> None:
    """Marks a heuristic that does not always set an action. That kept its last value in 1.x, and is 0 from 2.0 on."""
    for method in rewrite.overrides(AGENT, HEURISTIC):
        parameters, body = parameters_of(method), body_of(method)
        if (
            not body
            or not parameters
            or not (is_array(rewrite, parameters[0]) or rewrite.comes_from_before(method, "2.0"))
        ):
            continue
        written = _items_written(rewrite, parameters[0])
        assigned = [item for item in written if operator_of(item.parent) == "="]
        is_set_in_loop = any(
            whole_number(arguments_of(item)[0]) is None and item.enclosing("for_statement") for item in assigned
        )
        kept = [
            item for item in written if not always_runs(body, [same for same in assigned if same.text == item.text])
        ]
        if kept and not is_set_in_loop and "Clear" not in names_in(body):
            text = f"{kept[0].text} is not set in every call. It used to keep its last value, and is now 0 instead."
            rewrite.to_review(method, text)


def _items_written(rewrite: Rewrite, parameter: Node) -> list[Node]:
    """Returns the actions that are written, also through a variable such as `var keys = actionsOut.DiscreteActions`."""
    uses = rewrite.uses.of_local(parameter)
    segments = (name.parent for use in uses if (name := variable_given(use.parent)))
    through_segments = [use for segment in segments for use in rewrite.uses.of_local(segment)]
    return [item for item in map(indexing_of, uses + through_segments) if item and is_written(item)]


def fill_buffers(rewrite: Rewrite) -> None:
    passed_to_base = set[Node]()
    for array in arrays_of(rewrite, HEURISTIC):
        passed_to_base.update(array.passed_to_base)
        _rewrite_override(rewrite, array)
    for name, call in rewrite.calls_of(AGENT, HEURISTIC):
        for actions in arguments_of(call):
            if actions in passed_to_base or not is_array(rewrite, actions):
                continue
            if rewrite.saved.action_kind(rewrite.uses.owner_of(name)) == "Continuous":
                wrap_in_buffers(rewrite, actions, "Continuous")
            else:
                rewrite.to_fix(call, "Heuristic now fills ActionBuffers. Pass it some, and read the actions from them.")


def _rewrite_override(rewrite: Rewrite, array: ActionArray) -> None:
    method, body = array.method, body_of(array.method)
    buffers = free_name(method, "actionsOut", "actionBuffers") if array.uses else array.name
    edit = rewrite.edit(method, f"Let {HEURISTIC} fill ActionBuffers")
    clearings = [call for use in array.whole if (call := _clearing_of(use))]
    needs_array = bool(array.uses) and (array.kind is None or len(array.whole) > len(clearings))
    if needs_array:
        _mark_what_copying_loses(rewrite, array)
    if body and needs_array and (returns_in(body) or body.kind != "block"):
        _copy_from_helper(rewrite, array, buffers)
        return
    edit.replace(array.parameter, f"in ActionBuffers {buffers}")
    for use in array.passed_to_base:
        edit.replace(use, buffers)
    if body and needs_array:
        creating, copying = _real_array(array, buffers)
        edit.insert_first(body, creating)
        edit.insert_last(body, copying)
    elif body and array.uses:
        edit.insert_first(body, [f"var {array.name} = {buffers}.{array.kind}Actions;"])
        for call in clearings:
            edit.replace(call, f"{array.name}.Clear()")
        for value in _discrete_values(array):
            _make_integer(rewrite, value)
        for item in (item for item in array.items if array.kind == "Discrete" and not is_written(item)):
            keep_float(rewrite, item)


def _clearing_of(use: Node) -> Node | None:
    """Returns the `Array.Clear(actions, 0, actions.Length)` that starts with this use."""
    call = call_taking(use)
    if call and called_name(call).name == "Clear":
        return call if [found.text for found in arguments_of(call)] == [use.text, "0", f"{use.text}.Length"] else None
    return None


def _discrete_values(array: ActionArray) -> list[Node]:
    if array.kind != "Discrete":
        return []
    assignments = (item.parent for item in array.items if is_written(item) and operator_of(item.parent).endswith("="))
    return [assignment.children()[-1] for assignment in assignments]


def _mark_what_copying_loses(rewrite: Rewrite, array: ActionArray) -> None:
    for value in _discrete_values(array):
        _mark_fraction(rewrite, value)
    if len(rewrite.uses.members(array.agent, HEURISTIC)) > 1:
        for use in array.passed_to_base:
            rewrite.to_review(use, f"What the base class chooses is now overwritten by {array.name}. Copy it there.")


def _copy_from_helper(rewrite: Rewrite, array: ActionArray, buffers: str) -> None:
    """Renames the old method, and adds an override that calls it and copies its actions into the buffers."""
    method, edit = array.method, rewrite.edit(array.method)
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


def _make_integer(rewrite: Rewrite, value: Node) -> None:
    node, edit = without_brackets(value), rewrite.edit(value)
    if (number := whole_number(node)) is not None:
        edit.replace(node, str(number))
    elif node.kind == "conditional_expression":
        for arm in node.children()[1:]:
            _make_integer(rewrite, arm)
    elif node.kind == "cast_expression" and is_integer(node.children()[-1], rewrite.uses):
        edit.splice(node.start, node.children()[-1].start, "")
    elif node.kind != "assignment_expression" and not is_integer(node, rewrite.uses):
        edit.wrap_operand(value, "(int)")
        _mark_fraction(rewrite, node)


def _mark_fraction(rewrite: Rewrite, value: Node) -> None:
    if not is_whole(value, rewrite.uses):
        rewrite.to_review(value, f"A discrete action is now an int, so {as_operand(value)} loses any fraction here.")
