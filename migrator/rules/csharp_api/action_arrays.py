"""Tells how a callback uses its array of actions, and keeps the arithmetic on discrete actions in floats."""

from migrator.csharp.expressions import (
    arguments_of,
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

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class ActionArray:
    """This is the `float[]` parameter of OnActionReceived or Heuristic."""

    def __init__(self, rewrite: Rewrite, method: Node) -> None:
        self.method, self.parameter = method, parameters_of(method)[0]
        self.name = (self.parameter.field("name") or self.parameter).source
        self.agent = rewrite.uses.class_around(method)
        self.kind = rewrite.saved.action_kind(self.agent)
        uses = rewrite.uses.of_local(self.parameter)
        self.passed_to_base = [use for use in uses if _is_passed_to_base(use, method)]
        self.uses = [use for use in uses if use not in self.passed_to_base]
        self.items = list(filter(None, map(indexing_of, self.uses)))
        self.whole = [use for use in self.uses if not indexing_of(use) and member_taken(use) != "Length"]
        """These are the uses that need a real array."""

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
    function = use.parent.parent.parent.field("function") if use.parent.kind == "argument" else None
    return function is not None and is_base_call(function.field("name") or function, method)


def keep_float(rewrite: Rewrite, item: Node) -> None:
    """A discrete action is an int now. It is cast back wherever an int could divide or overload differently."""
    whole = with_brackets(item)
    around, edit = whole.parent, rewrite.edit(item)
    call = around.parent.parent if around.kind == "argument" else None
    function = call.field("function") if call else None
    if around.kind == "cast_expression":
        if (around.field("type") or around).text == "int":
            edit.splice(around.start, whole.start, "")
        elif (around.field("type") or around).text == "object":
            edit.wrap(item, "(float)")
    elif call and function and function.name in TO_INTEGER and arguments_of(call) == [whole]:
        edit.splice(call.start, whole.start, "")
        edit.splice(whole.end, call.end, "")
    elif member_taken(whole):
        edit.wrap(item, *(("((float)", ")") if whole == item else ("(float)", "")))
    elif not _is_the_same_as_int(around):
        edit.wrap(item, "(float)")


def _is_the_same_as_int(around: Node) -> bool:
    if around.kind == "variable_declarator":
        return (around.parent.field("type") or around).kind != "implicit_type"
    if around.kind == "binary_expression":
        is_text = operator_of(around) == "+" and any(side.kind == "string_literal" for side in around.children())
        return is_text or operator_of(around) in _COMPARISONS
    return around.kind in ("interpolation", "assignment_expression")
