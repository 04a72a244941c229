"""Tells how a callback uses its array of actions, and keeps the arithmetic on discrete actions in floats."""

from migrator.csharp.expressions import (
    arguments_of,
    call_taking,
    called_name,
    indexing_of,
    is_base_call,
    is_written,
    member_taken,
    operator_of,
    parameters_of,
    with_brackets,
)
from migrator.csharp.numbers import TO_INTEGER
from migrator.csharp.syntax import Node
from migrator.csharp.uses import ARRAY
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.saved_values import ActionKind

HEURISTIC = "Heuristic"

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class ActionArray:
    """The `float[]` parameter of OnActionReceived or Heuristic."""

    def __init__(self, rewrite: Rewrite, method: Node) -> None:
        self.method, self.parameter = method, parameters_of(method)[0]
        self.name = self.parameter.part("name").text
        self.agent = rewrite.uses.class_around(method)
        self.kind = rewrite.saved.action_kind(self.agent)
        uses = rewrite.uses.of_local(self.parameter)
        self.passed_to_base = [use for use in uses if _is_passed_to_base(use, method)]
        self.uses = [use for use in uses if use not in self.passed_to_base]
        self.items = list(filter(None, map(indexing_of, self.uses)))
        self.whole = [use for use in self.uses if self._needs_real_array(use)]
        """The uses that need a real array."""

    def _needs_real_array(self, use: Node) -> bool:
        """Tells whether an ActionSegment would not do for this use.

        A segment's item cannot be passed by reference, and an int cannot be scaled in place as a float was.
        """
        item = indexing_of(use)
        if item is None:
            return member_taken(use) != "Length"
        is_scaled = self.kind == "Discrete" and operator_of(item.parent) in ("*=", "/=")
        return is_written(item) and (item.parent.kind == "argument" or is_scaled)

    @property
    def is_changed(self) -> bool:
        return any(map(is_written, (*self.items, *self.whole)))


def arrays_of(rewrite: Rewrite, callback: str) -> list[ActionArray]:
    methods = (method for method in rewrite.overrides(AGENT, callback) if len(parameters_of(method)) == 1)
    return [ActionArray(rewrite, method) for method in methods if is_array(rewrite, parameters_of(method)[0])]


def is_array(rewrite: Rewrite, node: Node) -> bool:
    found = rewrite.uses.type_of(node)
    return found is not None and found.name == ARRAY


def _is_passed_to_base(use: Node, method: Node) -> bool:
    call = call_taking(use)
    return call is not None and is_base_call(called_name(call), method)


def wrap_in_buffers(rewrite: Rewrite, actions: Node, kind: ActionKind | None) -> None:
    edit = rewrite.edit(actions, "Passed the actions as ActionBuffers")
    if kind == "Discrete":
        edit.wrap(actions, "ActionBuffers.FromDiscreteActions(", ")")
    else:
        edit.wrap(actions, "new ActionBuffers(", ", new int[0])")


def keep_float(rewrite: Rewrite, item: Node) -> None:
    """Casts a discrete action, which is an int now, back to float wherever it could divide or overload differently."""
    whole = with_brackets(item)
    around, edit = whole.parent, rewrite.edit(item)
    call = call_taking(whole)
    if around.kind == "cast_expression":
        if around.part("type").text == "int":
            edit.splice(around.start, whole.start, "")
        elif around.part("type").text == "object":
            edit.wrap(item, "(float)")
    elif call and called_name(call).name in TO_INTEGER and arguments_of(call) == [whole]:
        edit.splice(call.start, whole.start, "")
        edit.splice(whole.end, call.end, "")
    elif member_taken(item):
        edit.wrap(item, "((float)", ")")
    elif not _works_with_int(around):
        edit.wrap(item, "(float)")


def _works_with_int(around: Node) -> bool:
    """Tells whether the code around an action does the same with an int as it did with a float."""
    if around.kind == "variable_declarator":
        return (around.parent.field("type") or around).kind != "implicit_type"
    if around.kind == "binary_expression":
        is_text = operator_of(around) == "+" and any(side.kind == "string_literal" for side in around.children())
        return is_text or operator_of(around) in _COMPARISONS
    return around.kind in ("interpolation", "assignment_expression")
