"""Finds the uses of the inference engine that no longer compile because a type changed, although no name did."""

from collections.abc import Iterator

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    call_of,
    call_taking,
    called_name,
    indexing_of,
    member_access,
    operator_of,
    receiver_of,
)
from migrator.csharp.syntax import Node, Script
from migrator.csharp.uses import Type
from migrator.project.api_uses import ApiUses

_GIVE_OUTPUTS = ("First", "FirstOrDefault", "Last", "LastOrDefault", "Single", "ElementAt", "ToArray", "ToList")
_TAKE_AN_OUTPUT = ("Add", "Contains", "IndexOf", "Remove")
_TAKE_A_NAME = ("PeekOutput", "CopyOutput")


def outputs_used_as_names(uses: ApiUses, script: Script) -> Iterator[Node]:
    """Yields each place that takes `Model.outputs` for the list of strings that it was up to Sentis 1."""
    for name in script.identifiers("outputs"):
        if uses.is_member_of(name, ["Model"]):
            yield from _used_as_text(uses, access_of(name), set())


def indexed_tensors(uses: ApiUses, script: Script) -> Iterator[Node]:
    """Yields each `[]` on a plain Tensor. From Sentis on, only a tensor of a given element type has an indexer."""
    return (access for access in script.indexings() if uses.type_of(receiver_of(access)) == Type("Tensor"))


def _used_as_text(uses: ApiUses, value: Node, seen: set[Node]) -> Iterator[Node]:
    """Follows a value that holds one or more outputs, also through the `var` variables that it is put in."""
    taken = member_access(value)
    call = call_of(taken.part("name")) if taken else None
    if taken and call and taken.name in _TAKE_AN_OUTPUT:
        if any(_is_text(uses, argument) for argument in arguments_of(call)):
            yield value
    elif part := call if taken and taken.name in _GIVE_OUTPUTS else indexing_of(value):
        yield from _used_as_text(uses, part, seen)
    elif other := _counterpart(value):
        if _is_text(uses, other):
            yield value
        elif other.kind in ("variable_declarator", "foreach_statement") and other not in seen and _is_var(other):
            seen.add(other)
            for use in uses.of_local(other):
                yield from _used_as_text(uses, use, seen)
    elif (taker := call_taking(value)) and called_name(taker).name in _TAKE_A_NAME:
        yield value


def _counterpart(value: Node) -> Node | None:
    """Returns what has to have the value's type: its variable, the other side of a comparison, or its method."""
    around = value.parent
    if around.kind in ("variable_declarator", "foreach_statement"):
        return around
    if around.kind in ("assignment_expression", "binary_expression") and operator_of(around) in ("=", "==", "!="):
        return around.field("right" if around.field("left") == value else "left")
    if around.kind in ("return_statement", "arrow_expression_clause"):
        return around.enclosing(
            "method_declaration", "property_declaration", "local_function_statement", "lambda_expression"
        )
    return None


def _is_var(variable: Node) -> bool:
    typed = variable.parent if variable.kind == "variable_declarator" else variable
    return typed.part("type").kind == "implicit_type"


def _is_text(uses: ApiUses, node: Node) -> bool:
    """Tells whether it is a string or a collection of strings."""
    found = uses.type_of(node)
    is_string = found is not None and (found.element or found).name in ("string", "String")
    return is_string or "string" in node.kind
