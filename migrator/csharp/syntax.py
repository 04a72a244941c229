"""Parses a C# script into a syntax tree whose positions are offsets into the file's own bytes."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import tree_sitter
import tree_sitter_c_sharp

TYPE_DECLARATIONS = ("class_declaration", "struct_declaration", "interface_declaration", "enum_declaration")

_DIRECTIVE = re.compile(
    rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*#[ \t]*"
    rb"(?:if|elif|else|endif|region|endregion|define|undef|pragma|nullable|line|error|warning)\b[^\r\n]*"
)
_CONDITIONAL = re.compile(rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*#[ \t]*(if|elif|else|endif)\b")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
# In Shift JIS and GBK, the second byte of a character can look like a backslash.
_LEGACY_CHARACTER = re.compile(rb"[\x80-\xff]\\?")
_ONLY_WORDS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
"""A table for `bytes.translate` that turns each byte that cannot be part of a word into a space."""


@dataclass(frozen=True, eq=False)
class Script:
    """A script's path and source. It is parsed when its tree is first asked for."""

    path: str
    source: bytes

    @functools.cached_property
    def with_line_feeds(self) -> bytes:
        """The source with a line feed for each carriage return that ends a line alone. All offsets stay the same."""
        return _LONE_RETURN.sub(b"\n", self.source)

    @functools.cached_property
    def root(self) -> "Node":
        return Node(self, _parse(self.with_line_feeds).root_node)

    def identifiers(self, *names: str) -> "list[Node]":
        """Returns each place where the code has one of these names. A script that lacks them all is not parsed."""
        present = [name for name in map(as_bytes, names) if name in self.source]
        if not present:
            return []
        # A match may be only the end of a longer name, which its node then shows. Looking back would be slower.
        matches = re.finditer(rb"(?:%s)(?!\w)" % b"|".join(map(re.escape, present)), self.source)
        nodes = (self.node_at(*match.span()) for match in matches)
        # A word that is a keyword only in some places, such as `record`, is a token within its identifier.
        whole = (node.parent if node.kind in names else node for node in nodes)
        return [node for node in whole if node.kind == "identifier" and node.name in names]

    def indexings(self) -> "list[Node]":
        """Returns each expression such as `actions[0]`, the outermost first."""
        lists = (self.node_at(*bracket.span()).parent for bracket in re.finditer(rb"\[", self.source))
        found = {listed.parent for listed in lists if listed.kind == "bracketed_argument_list"}
        return in_order(node for node in found if node.kind == "element_access_expression")

    def broken_class(self) -> "Node | None":
        """Returns the keyword of the first class that a syntax error keeps from being parsed as one."""
        candidates = [self.root]
        if self.root.raw.has_error:
            candidates += self.root.descendants("ERROR")
        return next((keyword for node in candidates if (keyword := node.child("class"))), None)

    def is_conditional(self, offset: int) -> bool:
        """Tells whether the byte stands under an `#if`."""
        words = [directive[1] for directive in _CONDITIONAL.finditer(self.with_line_feeds, 0, offset)]
        return words.count(b"if") > words.count(b"endif")

    def has_directive(self, start: int, end: int) -> bool:
        """Tells whether an `#if`, `#else` or `#endif` stands between these bytes."""
        return _CONDITIONAL.search(self.with_line_feeds, start, end) is not None

    def node_at(self, start: int, end: int) -> "Node":
        """Returns the smallest node that covers these bytes."""
        around = self._path_around(start, end)[-1].raw
        return self.with_ancestors(around.descendant_for_byte_range(start, end) or around)

    def with_ancestors(self, raw: tree_sitter.Node) -> "Node":
        """Returns a node that knows its parent, which knows its own, and so on up to the root."""
        path = self._path_around(raw.start_byte, raw.end_byte)
        while path[-1].raw != raw:
            path.append(Node(self, path[-1].raw.child_with_descendant(raw) or raw, path[-1]))
        return path[-1]

    @functools.cached_property
    def _last_path(self) -> "list[Node]":
        """The nodes from the root down to the one that was last looked up.

        The next one is searched from there. tree-sitter would start at the root, which is far in a long `else if`.
        """
        return [self.root]

    def _path_around(self, start: int, end: int) -> "list[Node]":
        """Cuts the last path back to a node that starts before these bytes and holds them."""
        path = self._last_path
        while len(path) > 1 and not path[-1].start < start < end <= path[-1].end:
            path.pop()
        return path


class Node:
    """A piece of a script, such as a class, a call or a name. The kinds are tree-sitter-c-sharp's."""

    __slots__ = ("_enclosing", "_parent", "end", "kind", "raw", "script", "start")

    def __init__(self, script: Script, raw: tree_sitter.Node, parent: "Node | None" = None) -> None:
        self.script, self.raw = script, raw
        self.kind, self.start, self.end = raw.type, raw.start_byte, raw.end_byte
        self._parent = parent
        self._enclosing: dict[tuple[str, ...], Node | None] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.script is other.script and self.raw == other.raw

    def __hash__(self) -> int:
        return hash((self.script.path, self.start, self.end))

    @property
    def text(self) -> str:
        return as_text(self.script.source[self.start : self.end])

    @property
    def name(self) -> str:
        """An identifier's text, or the name of a declaration, member access or generic name, if any."""
        if self.kind in ("identifier", "implicit_parameter"):
            return self.text.removeprefix("@")
        named = self.child("identifier") if self.kind == "generic_name" else self.field("name")
        return named.name if named else ""

    @property
    def line(self) -> int:
        return self.raw.start_point[0] + 1

    @property
    def parent(self) -> "Node":
        """The node around this one; the root is its own parent."""
        if self._parent is None:
            self._parent = self.script.with_ancestors(self.raw)._parent or self
        return self._parent

    @property
    def modifiers(self) -> set[str]:
        return {modifier.text for modifier in self.children("modifier")}

    def field(self, name: str) -> "Node | None":
        """Returns the child that the grammar labels with this name, such as a method's `body`."""
        child = self.raw.child_by_field_name(name)
        return Node(self.script, child, self) if child else None

    def part(self, name: str) -> "Node":
        """Returns a child that the grammar requires. Where broken code lacks it, the node itself stands in."""
        return self.field(name) or self

    def children(self, *kinds: str) -> "list[Node]":
        """Returns the children of these kinds, or all of them, without punctuation and comments."""
        return [
            Node(self.script, child, self)
            for child in self.raw.children
            if (child.type in kinds if kinds else _is_code(child))
        ]

    def child(self, *kinds: str) -> "Node | None":
        return next(iter(self.children(*kinds)), None)

    def ancestors(self) -> "Iterator[Node]":
        node = self
        while (parent := node.parent) is not node:
            yield (node := parent)

    def enclosing(self, *kinds: str) -> "Node | None":
        """Returns the nearest ancestor of one of these kinds.

        Each `else if` lies within the one before it. So every `if` on the way keeps the answer for the arms after it.
        """
        found, passed = None, []
        for ancestor in self.ancestors():
            if ancestor.kind in kinds:
                found = ancestor
                break
            if ancestor.kind == "if_statement":
                known = ancestor._enclosing = ancestor._enclosing or {}
                if kinds in known:
                    found = known[kinds]
                    break
                passed.append(known)
        for known in passed:
            known[kinds] = found
        return found

    def child_around(self, descendant: "Node") -> "Node":
        """Returns the child that is or holds this descendant."""
        return Node(self.script, self.raw.child_with_descendant(descendant.raw) or descendant.raw, self)

    def descendants(self, *kinds: str, outside: Collection[str] = ()) -> "Iterator[Node]":
        """Yields the nodes of these kinds below this one, in order. It does not enter the kinds in `outside`."""
        pending = self.raw.named_children[::-1]
        while pending:
            raw = pending.pop()
            if (kind := raw.type) in kinds:
                yield Node(self.script, raw)
            if kind not in outside:
                pending += raw.named_children[::-1]

    def contains(self, other: "Node") -> bool:
        return self.script is other.script and self.start <= other.start and other.end <= self.end


def as_text(code: bytes) -> str:
    """Decodes code so that `as_bytes` restores bytes that are not UTF-8, such as a name in an older encoding."""
    return code.decode(errors="surrogateescape")


def as_bytes(code: str) -> bytes:
    return code.encode(errors="surrogateescape")


def in_order(nodes: Iterable[Node]) -> list[Node]:
    """Sorts nodes as they stand in the text, each before those within it."""
    return sorted(nodes, key=lambda node: (node.start, -node.end))


def words_in(source: bytes) -> set[str]:
    """Returns every word in the bytes, comments included. It serves to skip a script that lacks a word."""
    return set(as_text(b" ".join(set(source.translate(_ONLY_WORDS).split()))).split())


def _is_code(raw: tree_sitter.Node) -> bool:
    return (raw.is_named and raw.type != "comment") or raw.type in ("this", "base")


# Each step of a rewrite reads the scripts anew, and most of them have not changed.
@functools.lru_cache(maxsize=1024)
def _parse(source: bytes) -> tree_sitter.Tree:
    """Parses the source with its directives turned into spaces, which leaves every offset the same.

    The parser would otherwise drop each `#else` branch.
    """
    code = _DIRECTIVE.sub(lambda directive: b" " * len(directive[0]), source) if b"#" in source else source
    try:
        code.decode()
    except UnicodeDecodeError:
        code = _LEGACY_CHARACTER.sub(lambda character: b"_" * len(character[0]), code.replace(b"\xef\xbb\xbf", b"   "))
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_c_sharp.language()))
    return parser.parse(code)
