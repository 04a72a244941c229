"""Rewrites `Heuristic`, which first returned an array, then filled one, and now fills ActionBuffers."""

from migrator.csharp.expressions import (
    arguments_of,
    as_operand,
    body_of,
    free_name,
    indexing_of,
    is_base_call,
    is_primary,
    is_written,
    items_of,
    operator_of,
    parameters_of,
    value_of,
    without_brackets,
)
from migrator.csharp.flow import always_runs, returns_in
from migrator.csharp.numbers import is_integer, is_whole, whole_number
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import ActionArray, arrays_of, is_array, keep_float
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_CALLBACK = "Heuristic"


def mark_kept_values(rewrite: Rewrite) -> None:
    """In 1.x an action that a heuristic did not set kept its last value. From 2.0 on it is 0."""
    for method in rewrite.overrides(AGENT, _CALLBACK):
        parameters, body = parameters_of(method), body_of(method)
        if not body or not parameters or not (is_array(rewrite, parameters[0]) or rewrite.comes_from_before("2.0")):
            continue
        uses = rewrite.uses.of_local(parameters[0])
        segments = (declared for use in uses if (declared := use.parent.parent).kind == "variable_declarator")
        uses += [use for segment in segments for use in rewrite.uses.of_local(segment)]
        written = [item for item in map(indexing_of, uses) if item and is_written(item)]
        set_anew = [item for item in written if operator_of(item.parent) == "="]
        is_cleared = "Clear(" in body.text or any(
            whole_number(arguments_of(item)[0]) is None and item.enclosing("for_statement") for item in written
        )
        kept = [
            item
            for item in written
            if not always_runs(body, [same.parent for same in set_anew if same.text == item.text])
        ]
        if kept and not is_cleared:
            text = f"{kept[0].text} is not set in every call. It used to keep its last value, and is now 0 instead."
            rewrite.to_review(method, text)


def fill_the_parameter(rewrite: Rewrite) -> None:
    for method in rewrite.overrides(AGENT, _CALLBACK):
        body, brackets, returned = body_of(method), method.field("parameters"), method.field("returns")
        if not body or not brackets or not returned or parameters_of(method):
            continue
        sizes = [
            one.continuous + len(one.branches) for one in rewrite.saved.actions_of(rewrite.uses.class_around(method))
        ]
        local = _returned_local(rewrite, body, min(sizes, default=None))
        name = local.name if local else free_name(method, "actionsOut")
        edit = rewrite.edit(method, f"Let {_CALLBACK} fill its parameter")
        edit.replace(returned, "void")
        edit.replace(brackets, f"(float[] {name})")
        if local:
            clearing = [] if rewrite.release.since("2.0") else [f"System.Array.Clear({name}, 0, {name}.Length);"]
            edit.replace_statement(local.parent.parent, [*clearing, *_assignments(value_of(local) or local, name)])
        if body.kind != "block":
            edit.replace_body(body, _filling(body.children()[-1], method, name, sizes))
        for leaving in returns_in(body):
            lines = [] if local else _filling(leaving.children()[-1], method, name, sizes)
            edit.replace_statement(leaving, lines if leaving == body.children()[-1] else [*lines, "return;"])
    _mark_calls_for_an_array(rewrite)


def _mark_calls_for_an_array(rewrite: Rewrite) -> None:
    for name, call in rewrite.calls_of(AGENT, _CALLBACK):
        is_passed_on = call.parent.kind in ("return_statement", "arrow_expression_clause")
        if not arguments_of(call) and not (
            is_passed_on and is_base_call(name, call.enclosing("method_declaration") or call)
        ):
            rewrite.to_fix(call, "Heuristic no longer returns the actions. It fills the ones that it is given.")


def _returned_local(rewrite: Rewrite, body: Node, size: int | None) -> Node | None:
    """Returns the variable that the method creates as a new array of the right size, and that it always returns."""
    returned = {rewrite.uses.local(leaving.children()[-1]) for leaving in returns_in(body) if leaving.children()}
    local = returned.pop() if len(returned) == 1 else None
    value = value_of(local) if local and local.kind == "variable_declarator" else None
    if not local or not value or local.parent.parent.parent != body or len(local.parent.children()) > 2:
        return None
    items = items_of(value)
    if items is None and value.kind != "array_creation_expression":
        return None
    length = len(items) if items is not None else whole_number(next(value.descendants("integer_literal"), value))
    is_too_long = length is not None and size is not None and length > size
    return None if is_too_long or any(map(is_written, rewrite.uses.of_local(local))) else local


def _assignments(array: Node, name: str, most: int | None = None) -> list[str]:
    return [f"{name}[{index}] = {item.source};" for index, item in enumerate((items_of(array) or [])[:most])]


def _filling(returned: Node, method: Node, name: str, sizes: list[int]) -> list[str]:
    """An array that was too long did no harm, so only as many values are copied as the agent takes."""
    function = returned.field("function") or returned
    if is_base_call(function.field("name") or function, method):
        return [f"base.{_CALLBACK}({name});"]
    if returned.kind == "null_literal" or returned.kind.endswith("array_creation_expression"):
        return _assignments(returned, name, min(sizes, default=None))
    return [f"System.Array.Copy({returned.source}, {name}, {name}.Length);"]


def take_buffers(rewrite: Rewrite) -> None:
    handled = set[Node]()
    for array in arrays_of(rewrite, _CALLBACK):
        handled.update(array.passed_to_base)
        _take_buffers(rewrite, array)
    for name, call in rewrite.calls_of(AGENT, _CALLBACK):
        for actions in (found for found in arguments_of(call) if found not in handled and is_array(rewrite, found)):
            if rewrite.saved.action_kind(rewrite.uses.owner_of(name)) == "Continuous":
                rewrite.edit(actions, "Passed the actions as ActionBuffers").wrap(
                    actions, "new ActionBuffers(", ", new int[0])"
                )
            else:
                rewrite.to_fix(call, "Heuristic now fills ActionBuffers. Pass it some, and read the actions from them.")


def _take_buffers(rewrite: Rewrite, array: ActionArray) -> None:
    method, body, name = array.method, body_of(array.method), array.name
    buffers = free_name(method, "actionsOut", "actionBuffers") if array.uses else name
    edit = rewrite.edit(method, f"Let {_CALLBACK} fill ActionBuffers")
    clearings = [
        call
        for use in array.whole
        if (call := use.parent.parent.parent).text.replace(" ", "").endswith(f"Array.Clear({name},0,{name}.Length)")
    ]
    needs_array = array.kind is None or len(array.whole) > len(clearings)
    if body and array.uses and needs_array and (returns_in(body) or body.kind != "block"):
        _fill_from_helper(rewrite, array, buffers)
        return
    edit.replace(array.parameter, f"in ActionBuffers {buffers}")
    for use in array.passed_to_base:
        edit.replace(use, buffers)
    if body and array.uses and needs_array:
        before, after = _copying(array, buffers)
        edit.insert_first(body, before)
        edit.insert_last(body, after)
        for item in array.items if array.kind == "Discrete" else ():
            if item.parent.kind == "assignment_expression" and is_written(item):
                _mark_fraction(rewrite, item.parent.children()[-1])
        _mark_base_calls(rewrite, array)
    elif body and array.uses:
        edit.insert_first(body, [f"var {name} = {buffers}.{array.kind}Actions;"])
        for call in clearings:
            edit.replace(call, f"{name}.Clear()")
        for item in array.items if array.kind == "Discrete" else ():
            if item.parent.kind == "assignment_expression" and is_written(item):
                _make_integer(rewrite, item.parent.children()[-1])
            elif not is_written(item):
                keep_float(rewrite, item)


def _mark_base_calls(rewrite: Rewrite, array: ActionArray) -> None:
    if len(rewrite.uses.members(array.agent, _CALLBACK)) > 1:
        for use in array.passed_to_base:
            rewrite.to_review(use, f"What the base class chooses is now overwritten by {array.name}. Copy it there.")


def _fill_from_helper(rewrite: Rewrite, array: ActionArray, buffers: str) -> None:
    """The old method stays whole under another name, and the override copies what it chose."""
    method, edit = array.method, rewrite.edit(array.method)
    helper = free_name(method.parent, "ChooseActions")
    for modifier in method.children("modifier"):
        edit.remove(modifier)
    edit.replace(method.field("name") or method, helper)
    for use in array.passed_to_base:
        edit.wrap(use, "new ActionBuffers(", ", new int[0])")
    _mark_base_calls(rewrite, array)
    before, after = _copying(array, buffers)
    body = (f"\t{line}" for line in (*before, f"{helper}({array.name});", *after))
    edit.insert_before(method, [f"public override void {_CALLBACK}(in ActionBuffers {buffers})", "{", *body, "}", ""])


def _copying(array: ActionArray, buffers: str) -> tuple[list[str], list[str]]:
    """Returns the lines that create a real array, and those that copy it into the buffers."""
    kinds = [array.kind] if array.kind else ["Continuous", "Discrete"]
    segments = {kind: free_name(array.method, f"{kind.lower()}Actions") for kind in kinds}
    index = free_name(array.method, "i", "index")
    before = [f"var {segment} = {buffers}.{kind}Actions;" for kind, segment in segments.items()]
    before.append(f"var {array.name} = new float[{' + '.join(f'{segment}.Length' for segment in segments.values())}];")
    after = []
    for kind, segment in segments.items():
        after.append(f"for (var {index} = 0; {index} < {segment}.Length; {index}++)")
        after.append(f"\t{segment}[{index}] = {'(int)' * (kind == 'Discrete')}{array.name}[{index}];")
    return before, after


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
        edit.wrap(value, *(("(int)", "") if is_primary(value) else ("(int)(", ")")))
        _mark_fraction(rewrite, node)


def _mark_fraction(rewrite: Rewrite, value: Node) -> None:
    if not is_whole(value, rewrite.uses):
        rewrite.to_review(value, f"A discrete action is now an int, so {as_operand(value)} loses any fraction here.")
