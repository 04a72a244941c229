"""Moves action masks from `CollectObservations` into their own callback, and gives them the form of the target."""

from collections import defaultdict
from collections.abc import Sequence

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    body_of,
    call_of,
    free_name,
    has_named_argument,
    indexing_of,
    is_declared_here,
    is_own_member,
    is_written,
    items_of,
    member_around,
    receiver_of,
)
from migrator.csharp.flow import later_siblings, returns_in, statement_of
from migrator.csharp.numbers import is_integer
from migrator.csharp.syntax import Node
from migrator.mlagents.api import MASK_TYPES
from migrator.rules.csharp_api.new_parameter import NewParameter
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_CALLBACK, _MASKER = "CollectDiscreteActionMasks", "DiscreteActionMasker"
_MASKER_NAMES = ("actionMask", "discreteActionMask")


def move_to_own_callback(rewrite: Rewrite) -> None:
    """Moves the statements that only mask, if none of them needs what the others compute."""
    masking = {call for _, call in rewrite.calls_of(AGENT, "SetActionMask")}
    observing = {call for _, call in rewrite.calls_of(AGENT, "AddVectorObs")}

    def makes_any_call(statement: Node, calls: set[Node]) -> bool:
        code = (statement, *rewrite.calls.reached_from(statement))
        return any(node.contains(call) for node in code for call in calls)

    if not masking:
        return
    for method in rewrite.overrides(AGENT, "CollectObservations"):
        body = body_of(method)
        moved = [statement for statement in body.children() if makes_any_call(statement, masking)] if body else []
        if not body or body.kind != "block" or not moved or len(rewrite.calls.family(method)) > 1:
            continue
        is_mixed = any(makes_any_call(statement, observing) for statement in moved) or _share_locals(
            rewrite, body, moved
        )
        is_mixed = is_mixed or _order_matters(rewrite, moved)
        if not is_mixed and not returns_in(body) and not body.script.has_directive(body.start, body.end):
            edit = rewrite.edit(moved[0], f"Moved the action masks into {_CALLBACK}")
            lines = [line for statement in moved for line in edit.take(statement)]
            edit.add_member(method, _callback_lines(free_name(method, *_MASKER_NAMES), lines))


def _callback_lines(masker: str, lines: Sequence[str]) -> list[str]:
    body = (line and f"\t{line}" for line in lines)
    return [f"public override void {_CALLBACK}({_MASKER} {masker})", "{", *body, "}"]


def _share_locals(rewrite: Rewrite, body: Node, moved: list[Node]) -> bool:
    def is_moved(node: Node) -> bool:
        return any(statement.contains(node) for statement in moved)

    names = (name for name in body.descendants("identifier") if not is_declared_here(name))
    return any(is_moved(name) != is_moved(local) for name in names if (local := rewrite.uses.local(name)))


def _order_matters(rewrite: Rewrite, moved: list[Node]) -> bool:
    """Tells whether the masks would move past other statements, while either side may change a field."""
    passed = [statement for statement in later_siblings(moved[0]) if statement not in moved]
    if not passed:
        return False
    statements = [*moved, *passed]
    code = [node for statement in statements for node in (statement, *rewrite.calls.reached_from(statement))]
    for name in (name for node in code for name in node.descendants("identifier") if not rewrite.uses.local(name)):
        access, call = access_of(name), call_of(name)
        is_foreign = name.name not in ("AddVectorObs", "SetActionMask") and not rewrite.uses.declarations(name)
        if is_written(indexing_of(access) or access) or (call and statement_of(call) and is_foreign):
            return True
    return False


def pass_the_masker(rewrite: Rewrite) -> None:
    masker = NewParameter(rewrite, _MASKER, rewrite.overrides(AGENT, _CALLBACK), *_MASKER_NAMES)
    masker.complete_late_code()
    elsewhere = defaultdict[Node, list[Node]](list)
    for name, call in rewrite.calls_of(AGENT, "SetActionMask"):
        if masker.can_reach(call):
            _call_with_branch_and_list(rewrite, call, f"{masker.name_at(call)}.SetMask")
        elif is_own_member(name) and (method := call.enclosing("method_declaration")):
            elsewhere[method.parent].append(call)
    for members, calls in elsewhere.items():
        _collect_until_asked(rewrite, members, calls)


def _call_with_branch_and_list(rewrite: Rewrite, call: Node, function: str) -> None:
    """Rewrites a `SetActionMask` call to pass a branch and a list. It could omit the one, or give a single action."""
    *branch, actions = arguments_of(call) or [call]
    is_single = is_integer(actions, rewrite.uses)
    if is_single or items_of(actions) is not None or rewrite.uses.type_of(actions) or branch:
        rewrite.replace(call.part("function"), function)
        before, after = ("new[] { ", " }") if is_single else ("", "")
        rewrite.edit(call).wrap(actions, before if branch else f"0, {before}", after)


def _collect_until_asked(rewrite: Rewrite, members: Node, calls: list[Node]) -> None:
    """Collects the masks that cannot be moved in a list, which a new callback hands to ML-Agents."""
    uses, methods = rewrite.uses, [member_around(call) for call in calls]
    relatives = (uses.class_around(other) for other in rewrite.overrides(AGENT, _CALLBACK))
    own = uses.class_around(calls[0])
    if any(other in uses.ancestry(own) or own in uses.ancestry(other) for other in relatives):
        return
    masks, helper = free_name(members, "maskedActions"), free_name(members, "MaskActions")
    for call in calls:
        _call_with_branch_and_list(rewrite, call, helper)
    edit = rewrite.edit(calls[0], f"Kept the action masks in {masks} until {_CALLBACK} runs")
    entries = {entry for method in methods for entry in rewrite.calls.entries(method)}
    if [entry.name for entry in entries] == ["CollectObservations"] and (body := body_of(next(iter(entries)))):
        # The last observation of an episode is not followed by a call for masks.
        rewrite.edit(body).insert_first(body, [f"{masks}.Clear();"])
    entry_type = "(int branch, int action)"
    lines = [f"readonly List<{entry_type}> {masks} = new List<{entry_type}>();", ""]
    lines += [f"void {helper}(int branch, IEnumerable<int> actions)", "{", "\tforeach (var action in actions)"]
    lines += [f"\t\t{masks}.Add((branch, action));", "}", ""]
    asked = [f"foreach (var (branch, action) in {masks})", "\tactionMask.SetMask(branch, new[] { action });"]
    edit.add_member(methods[-1], [*lines, *_callback_lines("actionMask", [*asked, f"{masks}.Clear();"])])
    rewrite.needs(members, "System.Collections.Generic")


def disable_each_action(rewrite: Rewrite) -> None:
    for name, call in rewrite.calls_of(MASK_TYPES, "SetMask", "WriteMask"):
        mask, arguments, statement = receiver_of(access_of(name)), arguments_of(call), statement_of(call)
        if mask is None or len(arguments) != 2 or has_named_argument(call):
            continue
        (branch, actions), items = arguments, items_of(arguments[1])
        start = f"{mask.text}.SetActionEnabled({branch.text}, "
        if items and len(items) == 1:
            rewrite.replace(call, f"{start}{items[0].text}, false)")
        elif statement and not any(branch.descendants("invocation_expression", "postfix_unary_expression")):
            index = free_name(member_around(call), "action", "maskedAction")
            loop = [f"foreach (var {index} in {actions.text})", f"\t{start}{index}, false);"]
            lines = [f"{start}{item.text}, false);" for item in items] if items else loop
            rewrite.edit(call, f"Replaced {name.name} with SetActionEnabled").replace_statement(statement, lines)
