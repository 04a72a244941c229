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
from migrator.rules.csharp_api.agent_code import OBSERVE, callbacks_of
from migrator.rules.csharp_api.new_parameter import NewParameter
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_CALLBACK, _MASKER = "CollectDiscreteActionMasks", "DiscreteActionMasker"
_CALLBACKS = (_CALLBACK, "WriteDiscreteActionMask")
_MASKER_NAMES = ("actionMask", "discreteActionMask")


def drop_wiped_masks(rewrite: Rewrite) -> None:
    """Removes the masks that were set outside CollectObservations. They were wiped before it, so they never counted."""
    calls = rewrite.calls
    for name, call in rewrite.calls_of(AGENT, "SetActionMask"):
        statement, entries = statement_of(call), calls.entries(name)
        is_certain = all(calls.is_callback(entry) and entry.name not in (*OBSERVE, *_CALLBACKS) for entry in entries)
        if not statement or not is_certain or any(map(calls.may_be_called_unseen, calls.callers(name))):
            continue
        if not any(statement.descendants("comment")) and not any(map(is_written, call.descendants("identifier"))):
            callback = _CALLBACKS[-1] if rewrite.release.since("2.0") else _CALLBACK
            text = (
                f"`{' '.join(statement.text.split())}` stood here, and never had an effect: a mask counted only if it "
                f"was set while the agent observed. To use it, put it into {callback} and train again."
            )
            rewrite.to_review(statement, text)
            rewrite.edit(call, "Removed an action mask that never counted").remove(statement)


def move_to_own_callback(rewrite: Rewrite) -> None:
    """Moves the statements that only mask, if none of them needs what the others compute."""
    masking = {name for name, _ in rewrite.calls_of(AGENT, "SetActionMask")}
    observing = {name for name, _ in rewrite.calls_of(AGENT, "AddVectorObs")}

    def makes_any_call(statement: Node, names: set[Node]) -> bool:
        return not names.isdisjoint(rewrite.calls.names_run_by(statement))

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
        is_mixed = is_mixed or _order_matters(rewrite, moved) or _masks_elsewhere(rewrite, method, masking)
        if not is_mixed and not returns_in(body) and not body.script.has_directive(body.start, body.end):
            edit = rewrite.edit(moved[0], f"Moved the action masks into {_CALLBACK}")
            lines = [line for statement in moved for line in edit.take(statement)]
            edit.add_member(method, _callback_lines(free_name(method, *_MASKER_NAMES), lines))


def _callback_lines(masker: str, lines: Sequence[str]) -> list[str]:
    body = (line and f"\t{line}" for line in lines)
    return [f"public override void {_CALLBACK}({_MASKER} {masker})", "{", *body, "}"]


def _masks_elsewhere(rewrite: Rewrite, observing: Node, masking: set[Node]) -> bool:
    """Tells whether the class also sets a mask that the new callback could not reach. Then all wait in one list."""
    masker = NewParameter(rewrite, _MASKER, [observing])
    return any(observing.parent.contains(name) and not masker.can_reach(name) for name in masking)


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
    for name in (name for name in rewrite.calls.names_run_by(*moved, *passed) if not rewrite.uses.local(name)):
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
    own = uses.class_around(calls[0])
    family = [own, *uses.subclasses(own)] if own else []
    if any(callbacks_of(rewrite, relative, _CALLBACKS) for relative in family):
        return
    masks, helper = free_name(members, "maskedActions"), free_name(members, "MaskActions")
    for call in calls:
        _call_with_branch_and_list(rewrite, call, helper)
    edit = rewrite.edit(calls[0], f"Kept the action masks in {masks} until {_CALLBACK} runs")
    # Masks were wiped just before the agent observed, and its last observation is not followed by a call for masks.
    observing = (caller for call in calls for caller in rewrite.calls.callers(call) if caller.name in OBSERVE)
    bodies = list(filter(None, map(body_of, dict.fromkeys(one for one in observing if one.parent == members))))
    for body in bodies:
        rewrite.edit(body).insert_first(body, [f"{masks}.Clear();"])
    if not bodies:
        text = f"A mask counted only if it was set while the agent observed. To keep that, clear {masks} at the start"
        rewrite.to_review(calls[0], f"{text} of CollectObservations.")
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
        elif statement and _can_be_repeated(call.part("function")) and _can_be_repeated(branch.parent):
            index = free_name(member_around(call), "action", "maskedAction")
            loop = [f"foreach (var {index} in {actions.text})", f"\t{start}{index}, false);"]
            lines = [f"{start}{item.text}, false);" for item in items] if items else loop
            rewrite.edit(call, f"Replaced {name.name} with SetActionEnabled").replace_statement(statement, lines)


def _can_be_repeated(code: Node) -> bool:
    """Tells whether the code within this node calls nothing and changes nothing."""
    return not any(code.descendants("invocation_expression")) and not any(
        map(is_written, code.descendants("identifier"))
    )
