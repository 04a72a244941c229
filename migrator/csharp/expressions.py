"""Takes apart common C# expressions and declarations."""

import itertools
import json

from migrator.csharp.syntax import Node

METHODS = ("method_declaration", "local_function_statement")
LAMBDAS = ("lambda_expression", "anonymous_method_expression")
FUNCTIONS = (*METHODS, *LAMBDAS)

_PRECEDENCE = (("*", "/", "%"), ("+", "-"), ("<<", ">>"), ("<", ">", "<=", ">="), ("==", "!="), ())
"""The binary operators, from those that bind most tightly. The last level stands for all others."""
_PRIMARY = ("identifier", "this", "invocation_expression", "parenthesized_expression")


def access_of(identifier: Node) -> Node:
    """Returns the whole expression that ends in this name, such as `agent.Done` for `Done`."""
    name = identifier.parent if identifier.parent.kind == "generic_name" else identifier
    is_member = name.parent.kind in ("member_access_expression", "member_binding_expression", "qualified_name")
    return name.parent if is_member and name.parent.field("name") == name else name


def receiver_of(access: Node) -> Node | None:
    """Returns the `agent` of `agent.Done`, `agent?.Done` and `agent?[0]`. A bare name has none."""
    if access.kind in ("member_binding_expression", "element_binding_expression"):
        chains = (ancestor for ancestor in access.ancestors() if ancestor.kind == "conditional_access_expression")
        return next((start for chain in chains if (start := chain.child()) and not start.contains(access)), None)
    return access.field("qualifier" if access.kind == "qualified_name" else "expression")


def call_of(identifier: Node) -> Node | None:
    """Returns the call of the method that this identifier names, if it is called."""
    access = access_of(identifier)
    is_called = access.parent.kind == "invocation_expression" and access.parent.field("function") == access
    return access.parent if is_called else None


def arguments_of(call: Node) -> list[Node]:
    """Returns the expressions in the brackets of a call, a `new` or an indexer."""
    listed = call.field("arguments") or call.field("subscript") or call
    return [argument.children()[-1] for argument in listed.children("argument") if argument.children()]


def has_named_argument(call: Node) -> bool:
    return any(argument.parent.field("name") for argument in arguments_of(call))


def parameters_of(method: Node) -> list[Node]:
    listed = method.field("parameters")
    return listed.children("parameter") if listed else []


def value_of(declarator: Node) -> Node | None:
    """Returns what stands after the `=` of a variable or parameter."""
    return declarator.children()[-1] if declarator.child("=") else None


def is_declared_here(identifier: Node) -> bool:
    """Tells whether this is the name in a declaration, rather than a use."""
    parent = identifier.parent
    if parent.kind == "foreach_statement":
        return parent.field("left") == identifier
    declares = parent.kind.endswith(("_declaration", "_declarator", "parameter", "parameter_list"))
    declares = declares or parent.kind in ("local_function_statement", "declaration_expression", "declaration_pattern")
    return declares and parent.field("name") == identifier


def accepts(method: Node, count: int) -> bool:
    """Tells whether a method can be called with this many arguments."""
    listed, parameters = method.field("parameters"), parameters_of(method)
    required = sum(value_of(parameter) is None for parameter in parameters)
    return required <= count and (count <= len(parameters) or bool(listed and listed.child("params")))


def added_types(call: Node) -> list[Node]:
    """Returns the type in `AddComponent<Walker>()` or `AddComponent(typeof(Walker))`."""
    function = call.field("function") or call
    lists = (function.field("name") or function).children("type_argument_list")
    in_typeof = (argument.field("type") for argument in arguments_of(call) if argument.kind == "typeof_expression")
    return [*(written for listed in lists for written in listed.children()), *filter(None, in_typeof)]


def is_assigned(identifier: Node) -> bool:
    """Tells whether this name ends the left side of an assignment."""
    return is_written(access_of(identifier))


def operator_of(expression: Node) -> str:
    return operator.text if (operator := expression.field("operator")) else ""


def without_brackets(expression: Node) -> Node:
    while expression.kind == "parenthesized_expression":
        expression = expression.children()[-1]
    return expression


def with_brackets(expression: Node) -> Node:
    """Returns the outermost pair of round brackets that holds just this expression, or else the expression."""
    while expression.parent.kind == "parenthesized_expression":
        expression = expression.parent
    return expression


def items_of(expression: Node) -> list[Node] | None:
    """Returns the items of an array or a list that consists of nothing else, as `new[] { 1, 2 }` does."""
    is_creation = expression.kind.endswith("creation_expression")
    listed = expression.child("initializer_expression") if is_creation else expression
    if not listed or listed.kind != "initializer_expression" or any(expression.descendants("comment")):
        return None
    return None if is_creation and arguments_of(expression) else listed.children()


def indexing_of(expression: Node) -> Node | None:
    """Returns the `actions[0]` in which this expression is the array."""
    parent = expression.parent
    return parent if parent.kind == "element_access_expression" and parent.field("expression") == expression else None


def member_taken(expression: Node) -> str:
    """Returns the `Length` of `actions.Length`, for `actions`."""
    parent = expression.parent
    return parent.name if parent.kind == "member_access_expression" and parent.field("expression") == expression else ""


def member_access(expression: Node) -> Node | None:
    """Returns the access to a member of this expression, as in `body.mass` or the `.mass` of `body?.mass`."""
    parent = expression.parent
    if parent.kind == "conditional_access_expression" and parent.child() == expression:
        return next(parent.children()[-1].descendants("member_binding_expression"), parent.children()[-1])
    return parent if member_taken(expression) else None


def is_written(expression: Node) -> bool:
    """Tells whether the expression is assigned to, counted up or down, or passed by reference."""
    parent = expression.parent
    if parent.kind == "assignment_expression":
        return parent.field("left") == expression
    if parent.kind == "argument" and parent.parent.kind == "tuple_expression":
        return is_written(parent.parent)
    return bool(parent.children("++", "--") or (parent.kind == "argument" and parent.children("ref", "out")))


def as_operand(expression: Node) -> str:
    """Returns the expression's source, in brackets if it needs them after a cast or before a dot."""
    return expression.text if is_primary(expression) else f"({expression.text})"


def is_primary(expression: Node) -> bool:
    """Tells whether the expression can follow a cast or precede a dot without brackets."""
    return expression.kind in _PRIMARY or expression.kind.endswith(("_literal", "_access_expression"))


def free_name(scope: Node, *wishes: str) -> str:
    """Returns the first of these names that the code does not use, or the last with a number."""
    taken = {name.name for name in scope.descendants("identifier", "implicit_parameter") if access_of(name) == name}
    numbered = (f"{wishes[-1]}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain(wishes, numbered) if name not in taken)


def body_of(method: Node) -> Node | None:
    """Returns a method's block, or its expression with the arrow."""
    return method.child("block", "arrow_expression_clause")


def is_own_member(identifier: Node) -> bool:
    """Tells whether the name stands alone, or after `this` or `base`."""
    receiver = receiver_of(access_of(identifier))
    return receiver is None or receiver.kind in ("this", "base")


def is_base_call(identifier: Node, method: Node) -> bool:
    """Tells whether this is the name in the method's call of the one that it overrides."""
    receiver = receiver_of(access_of(identifier))
    return identifier.name == method.name and receiver is not None and receiver.kind == "base"


def variable_given(value: Node) -> Node | None:
    """Returns the name of the variable or field that this expression is assigned to."""
    around = value.parent
    if around.kind == "variable_declarator":
        return around.field("name")
    left = around.field("left") if around.kind == "assignment_expression" else None
    if left is None or left == value:
        return None
    return left.field("name") or left


def called_name(call: Node) -> Node:
    """Returns the `Done` of `agent.Done()`."""
    return call.part("function").part("name")


def call_taking(argument: Node) -> Node | None:
    """Returns the call of which this expression is an argument."""
    brackets = argument.parent.parent
    is_argument = argument.parent.kind == "argument" and brackets.parent.kind == "invocation_expression"
    return brackets.parent if is_argument else None


def member_around(node: Node) -> Node:
    """Returns the method, property or field of a class that holds the node."""
    return next((ancestor for ancestor in node.ancestors() if ancestor.parent.kind == "declaration_list"), node)


def names_in(code: Node) -> set[str]:
    return {name.name for name in code.descendants("identifier")}


def string_literal(text: str) -> str:
    """Returns the C# literal for a text. JSON's escapes are all valid in C#."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def needs_brackets(expression: Node, operator: str) -> bool:
    """Tells whether an operation with this binary operator would need brackets in the expression's place."""
    around = expression.parent
    if around.kind != "binary_expression":
        is_first = around.start == expression.start and around.kind.endswith("access_expression")
        return is_first or around.kind in ("cast_expression", "prefix_unary_expression", "is_pattern_expression")
    inner, outer = (
        next(n for n, level in enumerate(_PRECEDENCE) if one in level or not level)
        for one in (operator, operator_of(around))
    )
    return outer < inner or (outer == inner and around.field("right") == expression)


def is_extension_method(method: Node) -> bool:
    return any(first.text.startswith("this ") for first in parameters_of(method)[:1])
