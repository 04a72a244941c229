"""Keeps the code that reads and writes discrete actions right, now that they are integers and no longer floats."""

from migrator.csharp.expressions import (
    arguments_of,
    as_operand,
    call_taking,
    called_name,
    member_taken,
    operator_of,
    with_brackets,
    without_brackets,
)
from migrator.csharp.numbers import TO_INTEGER, is_integer, is_whole, whole_number
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import Rewrite

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_WITH_ONE_TYPE = ("Mathf.Clamp", "Mathf.Min", "Mathf.Max")
"""The methods that work with floats as soon as one of their arguments is a float."""


def keep_float(rewrite: Rewrite, item: Node) -> None:
    """Casts an action that is read back to float, wherever an int could divide or overload differently."""
    whole = with_brackets(item)
    around, edit = whole.parent, rewrite.edit(item)
    call = call_taking(whole)
    if around.kind == "cast_expression" and around.part("type").text == "int":
        _reduce_to(rewrite, around, item)
    elif around.kind == "cast_expression":
        if around.part("type").text == "object":
            edit.wrap(item, "(float)")
    elif call and called_name(call).name in TO_INTEGER and arguments_of(call) == [whole]:
        _reduce_to(rewrite, call, item)
    elif member_taken(item):
        edit.wrap(item, "((float)", ")")
    elif not _works_with_int(rewrite, whole):
        edit.wrap(item, "(float)")


def _reduce_to(rewrite: Rewrite, conversion: Node, item: Node) -> None:
    """Removes a conversion to int from around an action, with the brackets that only it needed."""
    outer = with_brackets(conversion)
    if len(list(outer.descendants("comment"))) == len(list(item.descendants("comment"))):
        rewrite.edit(item).splice(outer.start, item.start, "")
        rewrite.edit(item).splice(item.end, outer.end, "")


def _works_with_int(rewrite: Rewrite, action: Node) -> bool:
    """Tells whether the code around an action does the same with an int as it did with a float."""
    around = action.parent
    if around.kind == "variable_declarator":
        return (around.parent.field("type") or around).kind != "implicit_type"
    if around.kind == "binary_expression":
        other = next(side for side in around.children() if side != action)
        is_text = operator_of(around) == "+" and other.kind == "string_literal"
        if operator_of(around) in ("+", "-", "*") and other.kind == "integer_literal":
            return around.parent.kind == "variable_declarator" and around.parent.parent.part("type").text == "float"
        return is_text or other.kind == "real_literal" or operator_of(around) in _COMPARISONS
    if around.kind == "switch_statement":
        labels = (label for section in around.part("body").children() for label in section.children())
        patterns = (label for label in labels if label.kind.endswith("_pattern"))
        return all(pattern.text.lstrip("-").isdigit() for pattern in patterns)
    if call := call_taking(action):
        if call.part("function").text in _WITH_ONE_TYPE and any(
            one.kind == "real_literal" for one in arguments_of(call)
        ):
            return True
        methods = rewrite.uses.declarations(called_name(call))
        return (
            len(methods) == 1
            and methods[0].kind == "method_declaration"
            and not methods[0].child("type_parameter_list")
        )
    return around.kind in ("interpolation", "assignment_expression")


def make_integer(rewrite: Rewrite, value: Node) -> None:
    """Makes an int of a value that is written into an action."""
    node, edit = without_brackets(value), rewrite.edit(value)
    if (number := whole_number(node)) is not None:
        edit.replace(node, str(number))
    elif node.kind == "conditional_expression":
        for arm in node.children()[1:]:
            make_integer(rewrite, arm)
    elif node.kind == "cast_expression" and is_integer(node.children()[-1], rewrite.uses):
        edit.splice(node.start, node.children()[-1].start, "")
    elif node.kind == "cast_expression" and node.part("type").text == "float":
        edit.replace(node.part("type"), "int")
        mark_fraction(rewrite, node.children()[-1])
    elif node.kind != "assignment_expression" and not is_integer(node, rewrite.uses):
        edit.wrap_operand(value, "(int)")
        mark_fraction(rewrite, node)


def mark_fraction(rewrite: Rewrite, value: Node) -> None:
    """Marks a value whose fraction is lost. From 1.4 on, ML-Agents cut it off itself."""
    if not is_whole(value, rewrite.uses):
        text = f"A discrete action is now an int, so {as_operand(value)} loses any fraction here."
        origin = rewrite.origin_of(value)
        if not (origin and origin.since("1.4")):
            rewrite.to_review(value, text)
