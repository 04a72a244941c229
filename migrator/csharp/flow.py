"""Works out what can run after a statement within its function."""

from collections.abc import Collection, Iterator

from migrator.csharp.expressions import FUNCTIONS, called_name
from migrator.csharp.syntax import Node
from migrator.csharp.tags import is_for_another_tag, tags_known_at

LOOPS = ("for_statement", "foreach_statement", "while_statement", "do_statement")
JUMPS = (
    *("return_statement", "throw_statement", "break_statement", "continue_statement"),
    *("goto_statement", "yield_statement"),
)

_KINDS_WITH_BODY = (*FUNCTIONS, "constructor_declaration", "property_declaration", "indexer_declaration")


def function_around(node: Node) -> Node | None:
    """Returns the innermost method, lambda or property."""
    return node.enclosing(*_KINDS_WITH_BODY)


def statement_of(expression: Node) -> Node | None:
    """Returns the statement that consists of just this expression, as in `Done();` or `agent?.Done();`."""
    whole = expression.parent if expression.parent.kind == "conditional_access_expression" else expression
    return whole.parent if whole.parent.kind == "expression_statement" else None


def only_calls(statement: Node, method: str) -> bool:
    """Tells whether the statement is nothing but a call of a method with this name."""
    call = statement.child("invocation_expression") if statement.kind == "expression_statement" else None
    return call is not None and called_name(call).name == method


def later_siblings(statement: Node) -> list[Node]:
    if statement.parent.kind not in ("block", "switch_section"):
        return []
    return [other for other in statement.parent.children() if other.start >= statement.end]


def work_after(node: Node) -> Iterator[Node]:
    """Yields the statements of the same function that can run after this node. A loop around it is one of them."""
    break_targets: tuple[str, ...] = ()
    tags = tags_known_at(node)
    for current in (node, *node.ancestors()):
        if current.kind in _KINDS_WITH_BODY:
            return
        if break_targets:
            if current.kind not in break_targets:
                continue
            break_targets = ()
        elif current != node:
            yield from _still_to_run_in(current, node)
        for later in later_siblings(current):
            if later.kind == "break_statement":
                break_targets = (*LOOPS, "switch_statement")
                break
            if later.kind in ("return_statement", "throw_statement") or later.text.startswith("yield break"):
                if any(later.descendants("invocation_expression")):
                    yield later
                return
            if not (tags and is_for_another_tag(later, tags)):
                yield later


def follows_a_wait(node: Node) -> bool:
    """Tells whether a coroutine always passes a `yield return` before it gets to this node."""
    for current in (node, *node.ancestors()):
        if current.kind in _KINDS_WITH_BODY:
            break
        waits = current.parent.children("yield_statement") if current.parent.kind == "block" else []
        if any(wait.end <= current.start for wait in waits):
            return True
    return False


def _still_to_run_in(around: Node, node: Node) -> list[Node]:
    """Returns the parts of a statement or an expression that run after this node within it."""
    if around.kind in LOOPS:
        return [around]
    if around.kind in ("if_statement", "switch_statement", "conditional_expression", "binary_expression"):
        first, *others = around.children()
        return others if first.contains(node) else []
    is_argument = around.kind == "invocation_expression" and around.part("arguments").contains(node)
    return [around] if is_argument else []


def returns_in(function: Node) -> list[Node]:
    return list(function.descendants("return_statement", outside=FUNCTIONS))


def returned_by(method: Node) -> list[Node]:
    """Returns each expression whose value the method can return."""
    return [
        holder.children()[-1]
        for holder in (*method.children("arrow_expression_clause"), *returns_in(method))
        if holder.children()
    ]


def always_runs(code: Node, expressions: Collection[Node]) -> bool:
    """Tells whether each way through the code evaluates at least one of these expressions."""
    if code.kind in ("block", "switch_section"):
        for statement in code.children():
            if always_runs(statement, expressions):
                return True
            if any(not _follows_one_of(leaving, expressions) for leaving in returns_in(statement)):
                return False
        return False
    if code.kind == "if_statement":
        return all(arm and always_runs(arm, expressions) for arm in map(code.field, ("consequence", "alternative")))
    if code.kind == "switch_statement":
        sections = [
            section
            for section in code.part("body").children()
            if section.children()[-1:] and section.children()[-1].kind.endswith(("statement", "block"))
        ]
        return any(section.child("default") for section in sections) and all(
            always_runs(section, expressions) for section in sections
        )
    return code.kind in ("expression_statement", "arrow_expression_clause") and any(map(code.contains, expressions))


def _follows_one_of(statement: Node, expressions: Collection[Node]) -> bool:
    """Tells whether one of these expressions always runs before the statement, in the same block."""
    earlier = (other for other in statement.parent.children() if other.end <= statement.start)
    return statement.parent.kind == "block" and any(always_runs(other, expressions) for other in earlier)


def is_void(method: Node) -> bool:
    returned = method.field("returns")
    return method.kind == "method_declaration" and returned is not None and returned.text == "void"
