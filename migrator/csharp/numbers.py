"""Tells whole numbers from fractions in C# expressions."""

from collections.abc import Iterable

from migrator.csharp.expressions import (
    arguments_of,
    indexing_of,
    is_written,
    member_taken,
    operator_of,
    value_of,
    without_brackets,
)
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Uses

TO_INTEGER = ("FloorToInt", "RoundToInt", "CeilToInt", "ToInt32")

_GIVE_WHOLE_FLOATS = ("GetAxisRaw", "Round", "Floor", "Ceil", "Sign", "ToSingle")
_GIVE_ARGUMENT_TYPE = ("Range", "Min", "Max", "Abs", "Clamp")


def is_integer(expression: Node, uses: Uses) -> bool:
    """Tells whether the expression is certainly an `int`."""
    node = without_brackets(expression)
    if node.kind == "conditional_expression":
        return all(is_integer(arm, uses) for arm in node.children()[1:])
    if node.kind == "binary_expression":
        return operator_of(node) in ("+", "-", "*", "/", "%") and all(
            is_integer(side, uses) for side in node.children()
        )
    if found := uses.type_of(node):
        return found.name in ("int", "Int32")
    called = node.field("function") if node.kind == "invocation_expression" else None
    name = called.name if called else ""
    if name in _GIVE_ARGUMENT_TYPE:
        return all(is_integer(argument, uses) for argument in arguments_of(node))
    return name in TO_INTEGER


def whole_number(expression: Node) -> int | None:
    """Returns the value of a literal such as `2`, `2f` or `-1.0f`, if it is a whole number."""
    if expression.kind not in ("integer_literal", "real_literal", "prefix_unary_expression"):
        return None
    try:
        value = float(expression.text.rstrip("fFdD"))
    except ValueError:
        return None
    return int(value) if value.is_integer() else None


def is_whole(expression: Node, uses: Uses, _entered: tuple[Node, ...] = ()) -> bool:
    """Tells whether the expression certainly has no fraction, even if it is a float."""
    node = without_brackets(expression)
    if node.kind == "conditional_expression":
        return all(is_whole(arm, uses, _entered) for arm in node.children()[1:])
    if node.kind == "binary_expression":
        keeps_whole = operator_of(node) in ("+", "-", "*", "%")
        return keeps_whole and all(is_whole(side, uses, _entered) for side in node.children())
    if node.kind == "prefix_unary_expression" and node.text.startswith("-"):
        return is_whole(node.children()[-1], uses, _entered)
    if node.kind == "identifier" and (local := uses.local(node)) and local.kind == "variable_declarator":
        return local in _entered or is_integer(node, uses) or _gets_only_whole_numbers(local, uses, _entered)
    if node.kind == "element_access_expression" and (array := uses.local(node.part("expression"))):
        return array in _entered or is_integer(node, uses) or _holds_only_whole_numbers(array, uses, _entered)
    function = node.field("function") if node.kind == "invocation_expression" else None
    is_rounded = function is not None and function.name in _GIVE_WHOLE_FLOATS
    return is_rounded or whole_number(node) is not None or is_integer(node, uses)


def _gets_only_whole_numbers(local: Node, uses: Uses, entered: tuple[Node, ...]) -> bool:
    return _stays_whole([*filter(None, [value_of(local)])], uses.of_local(local), uses, (*entered, local))


def _holds_only_whole_numbers(array: Node, uses: Uses, entered: tuple[Node, ...]) -> bool:
    """Tells whether a local variable is a new array or list that no other code gets, and whose items are all whole."""
    first = _first_items(array, uses, entered)
    if first is None:
        return False
    others = [use for use in uses.of_local(array) if member_taken(use) not in ("Length", "Count", "ToArray")]
    added = [value for use in others if member_taken(use) == "Add" for value in arguments_of(use.parent.parent)]
    items = [indexing_of(use) for use in others if member_taken(use) != "Add"]
    return all(items) and _stays_whole([*first, *added], filter(None, items), uses, (*entered, array))


def _first_items(array: Node, uses: Uses, entered: tuple[Node, ...]) -> list[Node] | None:
    """Returns the items that a new array or list starts with, or None if they cannot be told.

    A copy of whole numbers has none that matter.
    """
    created = value_of(array) if array.kind == "variable_declarator" else None
    if created is None:
        return None
    if (function := created.field("function")) and function.name == "ToArray":
        source = uses.local(function.part("expression"))
        is_whole_copy = source and source not in entered and _holds_only_whole_numbers(source, uses, (*entered, array))
        return [] if is_whole_copy else None
    is_list = created.kind == "object_creation_expression" and created.part("type").name == "List"
    is_array = created.kind.endswith(("array_creation_expression", "initializer_expression"))
    if not is_array and not (is_list and not arguments_of(created)):
        return None
    listed = created.child("initializer_expression") or created
    return listed.children() if listed.kind == "initializer_expression" else []


def _stays_whole(first: list[Node], places: Iterable[Node], uses: Uses, entered: tuple[Node, ...]) -> bool:
    """Tells whether these first values are whole, and all that is written at these places."""
    writes = [place.parent for place in places if is_written(place) and not place.parent.children("++", "--")]
    is_plain = all(operator_of(write) in ("=", "+=", "-=", "*=") for write in writes)
    values = (*first, *(write.part("right") for write in writes))
    return is_plain and all(is_whole(value, uses, entered) for value in values)
