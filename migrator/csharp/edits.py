"""Edits a script as a programmer would, in the file's own indentation and line ends, and changes no other byte."""

import bisect
import difflib
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from migrator.csharp.expressions import METHODS, is_primary
from migrator.csharp.syntax import Node, Script, as_bytes, as_text, in_order

TO_REVIEW, TO_FIX = "TODO(migrate):", "FIXME(migrate):"
"""The markers of comments on code that now acts differently, and on code that no longer compiles."""

Lines = Sequence[str]
"""Lines of new code. A leading tab stands for one level of indentation, and each brace has its own line."""

_TEXT_KINDS = ("string_literal", "interpolated_string_expression", "comment")
_BLOCKS = ("block", "switch_section")
_REST_OF_LINE = re.compile(rb"[ \t]*(//[^\r\n]*|/\*[^\r\n]*?\*/[ \t]*)?(?:\r?\n|\Z)")
_CLOSING_LINE = re.compile(rb"\n[^\S\n]*+\}")
_FILE_HEAD = re.compile(
    rb"(?s)(?:\s*(?:(?://[^\n]*\n)++|/\*.*?\*/\s*?\n)(?:\r?\n|(?=using|#))|\s*#(?:define|undef)[^\n]*\n)*"
)
_MOST_CANDIDATES = 40
"""How many lines of a rewritten stretch are compared with a line to find where it came from."""
_LINE_END = re.compile(rb"\r\n?|\n")
_EMPTY_REGION = re.compile(
    rb"(?m)^[ \t]*#[ \t]*region\b([^\r\n]*+)\s*+#[ \t]*endregion\b[^\r\n]*+\r?\n(?:[ \t]*\r?\n)?"
)
_COMMENT_WIDTH = 110


class UnsafeEditError(Exception):
    """Raised if the edits overlap, lose a comment, or give a script that no longer parses."""


class ScriptEdit:
    """The planned edits to one script. Each refers to the original text, and `result` applies them all."""

    def __init__(self, script: Script) -> None:
        self.script, self._source = script, script.with_line_feeds
        self._newline = next((end for end in ("\r\n", "\n", "\r") if end.encode() in script.source), "\n")
        self._splices: list[tuple[int, int, str]] = []
        self._marks: dict[tuple[int, int, str], None] = {}
        self.changes: list[tuple[int, str]] = []
        """The line and the message of each edit, for the report."""

    def describe(self, node: Node, message: str) -> None:
        self.changes.append((node.line, message))

    def splice(self, start: int, end: int, text: str) -> None:
        self._splices.append((start, end, text))

    def replace(self, node: Node, text: str) -> None:
        self.splice(node.start, node.end, text)

    def wrap(self, node: Node, before: str, after: str = "") -> None:
        """Puts text around a node, which leaves the node itself free for other edits."""
        self.splice(node.start, node.start, before)
        self.splice(node.end, node.end, after)

    def wrap_operand(self, node: Node, before: str = "", after: str = "") -> None:
        """Works like `wrap`, for a cast or a call, and adds brackets where the expression needs them."""
        if is_primary(node):
            self.wrap(node, before, after)
        else:
            self.wrap(node, f"{before}(", f"){after}")

    def remove(self, node: Node) -> None:
        """Removes a node, with its lines if it has them to itself."""
        rest = _REST_OF_LINE.match(self._source, node.end)
        if node.kind.endswith("_statement") and node.parent.kind not in _BLOCKS:
            self.replace(node, "{ }")
        elif self._starts_line(node.start) and rest and not rest[1]:
            start = self._line_start(node.start)
            line_before = self._line_start(max(start - 1, 0))
            is_set_apart = node.kind in METHODS and not self._source[line_before:start].strip()
            self.splice(line_before if is_set_apart else start, rest.end(), "")
        else:
            after = self._source[node.end :]
            self.splice(node.start, node.end + len(after) - len(after.lstrip(b" \t")), "")

    def touches(self, node: Node) -> bool:
        """Tells whether any edit so far overlaps the node."""
        return any(start < node.end and node.start < end for start, end, _ in self._splices)

    def take(self, statement: Node) -> list[str]:
        """Removes a statement with the comments above and behind it, and returns their lines for use elsewhere."""
        rest = _REST_OF_LINE.match(self._source, statement.end)
        if not rest or not self._starts_line(statement.start):
            self.remove(statement)
            return [statement.text]
        start, indent = self._start_with_comments(statement.start), self.indent_of(statement)
        self.splice(start, rest.end(), "")
        text = as_text(self._source[start : rest.end()])
        return [line.removeprefix(indent).rstrip() for line in text.rstrip().split("\n")]

    def replace_body(self, arrow: Node, lines: Lines) -> None:
        """Gives a method with an expression body these statements instead."""
        if len(lines) == 1:
            self.replace(arrow.children()[-1], lines[0].removesuffix(";"))
        else:
            self.splice(arrow.start, arrow.parent.end, _on_one_line(["{", *lines, "}"]))

    def replace_statement(self, statement: Node, lines: Lines) -> None:
        """Replaces a statement with these lines. They get braces if an `if` or a loop without any needs them."""
        needs_braces = statement.parent.kind not in _BLOCKS and (len(lines) != 1 or lines[0].startswith("if "))
        if not lines:
            self.remove(statement)
        elif not self._starts_line(statement.start):
            self.replace(statement, _on_one_line(["{", *lines, "}"] if needs_braces else lines))
        elif needs_braces:
            indent = self.indent_of(statement.parent)
            braced = "\n".join([f"{indent}{{", self._indented(lines, indent + self._indent_step), f"{indent}}}"])
            self.splice(self._line_start(statement.start), statement.end, braced)
        else:
            self.replace(statement, self._indented(lines, self.indent_of(statement)).lstrip())

    def insert_first(self, body: Node, lines: Lines) -> None:
        """Puts statements at the start of a block, or of an expression body, which then becomes a block."""
        if body.kind == "arrow_expression_clause":
            self._turn_into_block(body, lines, ())
        elif rest := _REST_OF_LINE.match(self._source, body.start + 1):
            self.splice(rest.end(), rest.end(), self._indented(lines, self._inner_indent(body)) + "\n")
        else:
            self.splice(body.start + 1, body.start + 1, f" {_on_one_line(lines)}")

    def insert_last(self, body: Node, lines: Lines) -> None:
        if body.kind == "arrow_expression_clause":
            self._turn_into_block(body, (), lines)
        elif self._starts_line(body.end - 1):
            start = self._line_start(body.end - 1)
            self.splice(start, start, self._indented(lines, self._inner_indent(body)) + "\n")
        else:
            space = "" if self._source[body.end - 2 : body.end - 1].isspace() else " "
            self.splice(body.end - 1, body.end - 1, f"{space}{_on_one_line(lines)} ")

    def insert_before(self, node: Node, lines: Lines, is_below_comments: bool = False) -> None:
        """Puts statements or members before another one. Comments above that one normally stay with it."""
        if not self._starts_line(node.start):
            self.splice(node.start, node.start, f"{_on_one_line(lines)} ")
            return
        start = self._line_start(node.start) if is_below_comments else self._start_with_comments(node.start)
        self.splice(start, start, self._indented(lines, self.indent_of(node)) + "\n")

    def insert_after(self, node: Node, lines: Lines) -> None:
        if rest := _REST_OF_LINE.match(self._source, node.end):
            self.splice(rest.end(), rest.end(), self._indented(lines, self.indent_of(node)) + "\n")
        else:
            self.splice(node.end, node.end, f" {_on_one_line(lines)}")

    def insert_at_top(self, lines: Lines) -> None:
        """Puts `using` lines below the file's opening comments and `#define` lines, and above any `#if`."""
        start = _FILE_HEAD.match(self._source, self._line_start(0))
        position = start.end() if start else 0
        text = "".join(f"{line}\n" for line in lines)
        if not self._source.startswith((b"using", b"\n", b"\r"), position):
            text += "\n"
        self.splice(position, position, text)

    def add_member(self, after: Node, lines: Lines) -> None:
        """Adds a method below another member, with an empty line between them."""
        self.insert_after(after, ["", *lines])

    def append_members(self, declaration: Node, lines: Lines) -> None:
        """Adds members at the end of a class. They get lines of their own, even if the class stood on one."""
        body, indent = declaration.part("body"), self.indent_of(declaration)
        is_empty = not self._source[body.start + 1 : body.end - 1].strip()
        if self._starts_line(body.end - 1):
            is_set_apart = is_empty or not self._token_above(body.end - 1)
            self.insert_last(body, lines if is_set_apart else ["", *lines])
            return
        members = self._indented(lines, indent + self._indent_step)
        if is_empty:
            opening = self._indented(["", "{"], indent)
            self.splice(len(self._source[: body.start].rstrip()), body.end, f"{opening}\n{members}\n{indent}}}")
        else:
            self.splice(len(self._source[: body.end - 1].rstrip()), body.end - 1, f"\n\n{members}\n{indent}")

    def mark(self, node: Node, text: str, marker: str = TO_REVIEW) -> None:
        """Leaves a comment above the node's line, which every check reports until a person removes it."""
        while (begun_above := self._string_or_comment_across(self._line_start(node.start))) is not None:
            node = begun_above
        start, indent = self._line_start(node.start), self.indent_of(node)
        if "".join(text.split()) in "".join(self.comments_above(node).replace("//", "").split()):
            return
        lines = textwrap.wrap(f"{marker} {text}", _COMMENT_WIDTH - len(indent.expandtabs(4)), break_long_words=False)
        self._marks[start, start, "".join(f"{indent}// {line}\n" for line in lines)] = None
        self.describe(node, "Left a comment on code that needs a person")

    def comments_above(self, node: Node) -> str:
        """Returns the comments that stand directly above the node's line."""
        line = self._line_start(node.start)
        return as_text(self._source[self._start_with_comments(line + len(self.indent_of(node))) : line])

    def indent_of(self, node: Node) -> str:
        line = self._source[self._line_start(node.start) : node.start]
        return line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def result(self) -> bytes:
        """Returns the new source after parsing it again. Raises `UnsafeEditError` if it is not safe to write."""
        splices = [
            (start, end, as_bytes(re.sub(r"\r?\n", self._newline, text)))
            for start, end, text in sorted([*self._splices, *self._marks], key=lambda splice: splice[:2])
        ]
        if any(start < end for (_, end, _), (start, _, _) in pairwise(splices)):
            raise UnsafeEditError
        pieces, position = [], 0
        for start, end, text in splices:
            pieces += [self.script.source[position:start], text]
            position = end
        edited = Script(self.script.path, b"".join([*pieces, self.script.source[position:]]))
        if _syntax_error_count(edited) > _syntax_error_count(self.script) or _comments(self.script) - _comments(edited):
            raise UnsafeEditError
        return _without_emptied_regions(edited, self.script)

    def _string_or_comment_across(self, line_start: int) -> Node | None:
        """Returns the string or the block comment that goes on from the line above."""
        inner = self.script.node_at(line_start, line_start + 1)
        texts = (node for node in (inner, *inner.ancestors()) if node.kind.endswith(_TEXT_KINDS))
        return next((node for node in texts if node.start < line_start), None)

    def _turn_into_block(self, arrow: Node, before: Lines, after: Lines) -> None:
        """Turns an expression body into a block, with these statements before and after the expression."""
        method, expression = arrow.parent, arrow.children()[-1]
        head = self._source[method.start : arrow.start].rstrip()
        indent, inner = self.indent_of(method), self.indent_of(method) + self._indent_step
        opening = self._indented(["", "{", *(f"\t{line}" for line in before)], indent).removeprefix(indent)
        self.splice(method.start + len(head), expression.start, f"{opening}\n{inner}")
        closing = [f"{inner}{line}" for line in after]
        self.splice(method.end, method.end, "\n".join(["", *closing, f"{indent}}}"]))

    def _indented(self, lines: Lines, indent: str) -> str:
        """Joins the lines in the file's own style of indentation and braces."""
        text = "\n".join(line and indent + line.replace("\t", self._indent_step) for line in lines)
        return re.sub(r"\n[ \t]*\{$", " {", text, flags=re.MULTILINE) if self._opens_braces_on_same_line else text

    def _inner_indent(self, block: Node) -> str:
        first = next((child for child in block.children() if self._starts_line(child.start)), None)
        return self.indent_of(first) if first else self.indent_of(block) + self._indent_step

    @cached_property
    def _blocks(self) -> list[Node]:
        """The file's bodies of more than one line, which show its style."""
        braces = (self.script.node_at(found.end() - 1, found.end()) for found in _CLOSING_LINE.finditer(self._source))
        closed = (brace.parent for brace in braces if brace.kind == "}")
        return in_order(block for block in closed if block.kind in ("block", "declaration_list"))

    @cached_property
    def _indent_step(self) -> str:
        """The white space that the file uses for one level of indentation."""
        steps = Counter(
            self.indent_of(first).removeprefix(self.indent_of(block))
            for block in self._blocks
            if (first := block.child()) and self._starts_line(first.start)
        )
        return next((step for step, _ in steps.most_common() if step), "    ")

    @cached_property
    def _opens_braces_on_same_line(self) -> bool:
        return 2 * sum(not self._starts_line(block.start) for block in self._blocks) > len(self._blocks)

    def _start_with_comments(self, start: int) -> int:
        while (before := self._token_above(start)) and before.kind == "comment" and self._starts_line(before.start):
            start = before.start
        return self._line_start(start)

    def _token_above(self, offset: int) -> Node | None:
        """Returns the token or comment that ends on the line above."""
        end = len(self._source[:offset].rstrip())
        return self.script.node_at(end - 1, end) if end and self._source.count(b"\n", end, offset) == 1 else None

    def _line_start(self, offset: int) -> int:
        start = self._source.rfind(b"\n", 0, offset) + 1
        return start or (3 if self._source.startswith(b"\xef\xbb\xbf") else 0)

    def _starts_line(self, offset: int) -> bool:
        return not self._source[self._line_start(offset) : offset].strip()


class LineMap:
    """Tells on which line of an earlier text each line of a later one stood."""

    def __init__(self, earlier: bytes, later: bytes) -> None:
        self._earlier, self._later = earlier, later

    def earlier_line(self, line: int) -> int:
        if self._earlier == self._later:
            return line
        place = bisect.bisect_left(self._blocks, line, hi=len(self._blocks) - 1, key=lambda block: block[4])
        kind, start, end, new_start, new_end = self._blocks[place]
        earlier = max(1, min(start + line - new_start, end))
        if kind == "replace" and line <= new_end:
            return self._most_similar(line, range(start + 1, end + 1), earlier)
        return earlier

    def _most_similar(self, line: int, candidates: range, expected: int) -> int:
        """Returns the line that a rewritten one came from. A tie goes to the one nearest to `expected`."""
        earlier, later = self._lines
        matcher = difflib.SequenceMatcher(None, b"", later[line - 1], autojunk=False)

        def similarity(candidate: int) -> float:
            matcher.set_seq1(earlier[candidate - 1])
            return matcher.ratio()

        return max(sorted(candidates, key=lambda other: abs(other - expected))[:_MOST_CANDIDATES], key=similarity)

    @cached_property
    def _lines(self) -> tuple[list[bytes], list[bytes]]:
        """Both texts' lines without their indentation, which changes when a rewrite puts a block around them."""
        earlier, later = ([line.strip() for line in _LINE_END.split(text)] for text in (self._earlier, self._later))
        return earlier, later

    @cached_property
    def _blocks(self) -> Sequence[tuple[str, int, int, int, int]]:
        return difflib.SequenceMatcher(None, *self._lines).get_opcodes()


def _without_emptied_regions(edited: Script, original: Script) -> bytes:
    """Returns the edited source without each `#region` that has lost all its content."""
    were_empty = {found[1] for found in _EMPTY_REGION.finditer(original.with_line_feeds)}
    source = edited.source
    for found in reversed(list(_EMPTY_REGION.finditer(edited.with_line_feeds))):
        if found[1] not in were_empty:
            source = source[: found.start()] + source[found.end() :]
    return source


def _on_one_line(lines: Lines) -> str:
    return " ".join(filter(None, map(str.strip, lines)))


def _syntax_error_count(script: Script) -> int:
    count, pending = 0, [script.root.raw]
    while pending:
        node = pending.pop()
        count += node.is_error or node.is_missing
        pending += (child for child in node.children if child.has_error)
    return count


def _comments(script: Script) -> Counter[str]:
    starts = (script.node_at(found.start(), found.end()) for found in re.finditer(rb"/[/*]", script.source))
    return Counter(node.text.strip() for node in set(starts) if node.kind == "comment")
