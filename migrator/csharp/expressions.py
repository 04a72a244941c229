"""These functions take apart the C# expressions and declarations that come up again and again."""

from migrator.csharp.syntax import Node

METHODS = ("method_declaration", "local_function_statement")
FUNCTIONS = (*METHODS, "lambda_expression", "anonymous_method_expression")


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
    access = access_of(identifier)
    return access.parent.kind == "assignment_expression" and access.parent.field("left") == access
