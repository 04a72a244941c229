"""Removes the `ContainsKey` tests for reset parameters that the Academy had saved, with the code that never ran."""

import re
from collections import defaultdict

from migrator.csharp.expressions import access_of, arguments_of, member_taken, operator_of
from migrator.csharp.flow import later_siblings
from migrator.csharp.syntax import Node, Script, as_text, in_order
from migrator.rules.csharp_api.rewrite import ACADEMY, Rewrite

_CHOICES = ("if_statement", "conditional_expression")
_LEAVING = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_DECLARING = ("variable_declarator", "declaration_expression", "declaration_pattern", "local_function_statement")


def drop_parameter_tests(rewrite: Rewrite) -> None:
    tests = defaultdict[Script, list[Node]](list)
    for name in rewrite.members(ACADEMY, "resetParameters"):
        if (test := saved_test(rewrite, name)) and rewrite.saved.is_always_saved(_key_of(test)):
            tests[test.script].append(test)
    for script_tests in tests.values():
        _Tests(rewrite, script_tests).drop()


def saved_test(rewrite: Rewrite, parameters: Node) -> Node | None:
    """Returns the `resetParameters.ContainsKey("wind")` that has this name, if any Academy had saved the parameter."""
    access = access_of(parameters)
    test = access.parent.parent
    is_test = member_taken(access) == "ContainsKey" and bool(arguments_of(test))
    return test if is_test and rewrite.saved.parameter(None, _key_of(test)) else None


def mark_remaining_test(rewrite: Rewrite, test: Node) -> None:
    """Puts its result in place of a test that could not be removed, as environment parameters have no ContainsKey."""
    is_negated = test.parent.kind == "prefix_unary_expression"
    rewrite.replace(test.parent if is_negated else test, _literal(not is_negated))
    if rewrite.saved.is_always_saved(key := _key_of(test)):
        rewrite.to_review(test, f'This tested for "{key}", which was always there. Remove the code that never ran.')
    else:
        rewrite.to_review(test, f'Only some scenes had saved "{key}", but the test for it is now true in all.')


def _key_of(test: Node) -> str:
    return arguments_of(test)[0].text.strip('"')


class _Tests:
    """The tests of one script. Each is true."""

    def __init__(self, rewrite: Rewrite, tests: list[Node]) -> None:
        self._tests, self._script = set(tests), tests[0].script
        self._edit = rewrite.edit(tests[0])
        self._conditions = in_order(set(map(_whole_condition, tests)))

    def drop(self) -> None:
        position = 0
        for condition in self._conditions:
            if condition.start >= position:
                start, position, text = self._replacement(condition)
                self._edit.describe(condition, "Removed the test for a reset parameter that was always there")
                if text:
                    self._edit.splice(start, position, text)
                else:
                    self._edit.remove(condition.parent)

    def _replacement(self, condition: Node) -> tuple[int, int, str]:
        """Returns the bytes to replace for a condition, and their new text. It is empty if an `if` goes as a whole."""
        value, choice = self._value(condition), condition.parent
        if isinstance(value, str):
            return condition.start, condition.end, value
        if choice.kind in _CHOICES and choice.field("condition") == condition:
            arm = choice.field("consequence" if value else "alternative")
            last = (choice, *_unreachable_after(choice, arm))[-1]
            if not self._can_drop_around(arm, choice, last):
                return condition.start, condition.end, condition.text
            if arm and arm.kind != "if_statement" and choice.parent.kind == "if_statement":
                # After an `else`, the arm stays where it is, with the white space before it.
                start, kept = (len(self._script.source[: node.start].rstrip()) for node in (choice, arm))
                return start, last.end, self._with_inner_tests_dropped(kept, arm.end)
            return choice.start, last.end, self._code_of(arm, choice) if arm else ""
        return condition.start, condition.end, _literal(value)

    def _value(self, part: Node) -> bool | str:
        """Returns the value of a part of a condition, or else the code that is left of it."""
        if part in self._tests:
            return True
        if not _is_logic(part) or not any(map(part.contains, self._tests)) or any(part.descendants("comment")):
            return self._text(part.start, part.end, tests=[test for test in self._tests if part.contains(test)])
        values = list(map(self._value, part.children()))
        if part.kind == "parenthesized_expression":
            return f"({values[0]})" if isinstance(values[0], str) else values[0]
        if part.kind == "prefix_unary_expression":
            return f"!{values[0]}" if isinstance(values[0], str) else not values[0]
        (left, right), without_effect = values, operator_of(part) == "&&"
        if isinstance(left, bool):
            return right if left == without_effect else left
        return left if right == without_effect else f"{left} {operator_of(part)} {_literal(right)}"

    def _can_drop_around(self, arm: Node | None, choice: Node, last: Node) -> bool:
        """Tells whether no comment and no `#if` would be lost with the code around the arm that stays."""
        dropped = [(choice.start, arm.start), (arm.end, last.end)] if arm else [(choice.start, last.end)]
        comments = list((choice.enclosing("block", "declaration_list") or choice).descendants("comment"))
        has_comment = any(start <= comment.start < end for start, end in dropped for comment in comments)
        if not arm or arm.end < last.end:  # A comment behind the last line is about code that goes.
            last_line = last.line + last.text.count("\n")
            has_comment |= any(comment.start >= last.end and comment.line == last_line for comment in comments)
        return not has_comment and not self._script.has_directive(choice.start, last.end)

    def _code_of(self, arm: Node, choice: Node) -> str:
        """Returns the arm as it reads in the place of its `if`. A block keeps its braces if they matter."""
        has_own_scope = choice.parent.kind not in ("block", "switch_section") or _may_clash(arm)
        is_unwrapped = arm.kind == "block" and not has_own_scope
        start, end = (arm.start + 1, arm.end - 1) if is_unwrapped else (arm.start, arm.end)
        code = self._with_inner_tests_dropped(start, end).strip()
        if any("\n" in literal.text for literal in arm.descendants("verbatim_string_literal")):
            return code
        first = (arm.child() if is_unwrapped else None) or arm
        return re.sub(rf"(?<=[\r\n]){self._edit.indent_of(first)}", self._edit.indent_of(choice), code)

    def _with_inner_tests_dropped(self, start: int, end: int) -> str:
        pieces = []
        for condition in self._conditions:
            if start <= condition.start < end:
                first, last, text = self._replacement(condition)
                before = self._text(start, first)
                if not text and condition.parent.parent.kind != "block":
                    text = "{ }"
                pieces += [before, text] if text else [before.rstrip()]
                start = last
        return "".join([*pieces, self._text(start, end)])

    def _text(self, start: int, end: int, tests: list[Node] | None = None) -> str:
        """Returns the code between these bytes, with `true` for each of these tests."""
        pieces = []
        for test in in_order(tests or ()):
            pieces += [self._script.source[start : test.start], b"true"]
            start = test.end
        return as_text(b"".join([*pieces, self._script.source[start:end]]))


def _is_logic(node: Node) -> bool:
    is_negation = node.kind == "prefix_unary_expression" and node.text.startswith("!")
    return is_negation or node.kind == "parenthesized_expression" or operator_of(node) in ("&&", "||")


def _whole_condition(part: Node) -> Node:
    while _is_logic(part.parent):
        part = part.parent
    return part


def _unreachable_after(choice: Node, arm: Node | None) -> list[Node]:
    """Returns the statements after an `if` whose remaining arm always leaves, unless other code may need them."""
    statements = arm.children() if arm and arm.kind == "block" else [arm] if arm else []
    later = later_siblings(choice) if statements and statements[-1].kind in _LEAVING else []
    return [] if any(one.kind in ("local_function_statement", "labeled_statement") for one in later) else later


def _may_clash(block: Node) -> bool:
    """Tells whether the code around a block has a name that the block declares."""
    declared = {one.name for one in block.descendants(*_DECLARING)}
    around = block.parent.parent.descendants("identifier", "implicit_parameter")
    return any(name.name in declared and not block.contains(name) for name in around)


def _literal(value: bool | str) -> str:
    return value if isinstance(value, str) else str(value).lower()
