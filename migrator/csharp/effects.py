"""Works out which of the project's fields a piece of code reads and writes, with all that it calls."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from migrator.csharp.calls import CallGraph, names_within
from migrator.csharp.expressions import access_of, call_of, indexing_of, is_written, member_access, operator_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Uses

UseKind = Literal["read", "set", "change", "fill"]
"""How a field is used.

To "set" it is to replace its value. To "change" it is to build on that value, as `+=` and a list's `Add` do. To "fill"
it is to overwrite a part, such as an array's item.
"""

_CHANGING = ("Add", "AddRange", "Insert", "Remove", "RemoveAt", "RemoveAll", "Enqueue", "Dequeue", "Push", "Pop")
_STRUCT_PARTS = ("x", "y", "z", "w")


class FieldUse(NamedTuple):
    name: Node
    field: Node
    """The declaration of the field, or of a property without code of its own."""
    kind: UseKind


class Effects:
    def __init__(self, uses: Uses, calls: CallGraph) -> None:
        self._uses, self._calls = uses, calls
        self._directly_in = cache(self._find_uses)
        self.writes_of = cache(self._find_writes)
        """Returns each place in the project that writes a field."""
        self.written_by = cache(self._find_written)
        """Returns the fields that a function writes, itself or through what it runs."""

    def of(self, *code: Node) -> list[FieldUse]:
        """Returns the uses of fields in this code and in what it runs, about in the order in which they happen."""
        found, entered = list[FieldUse](), set[Node]()
        # Functions that no name leads to, such as the lambda of a `ForEach`, come last.
        for start in self._calls.run_by(*code):
            pending: list[FieldUse | Node] = [start]
            while pending:
                if isinstance(item := pending.pop(), FieldUse):
                    found.append(item)
                elif item not in entered:
                    entered.add(item)
                    pending += reversed(self._directly_in(item))
        return found

    def _find_uses(self, code: Node) -> list[FieldUse | Node]:
        """Returns the code's own uses of fields, with the functions that it calls in their places."""
        timed: list[tuple[int, FieldUse | Node]] = []
        for name in names_within(code):
            timed += (((call_of(name) or name).end, target) for target in self._calls.targets(name))
            for field in filter(_holds_a_value, self._uses.declarations(name)[:1]):
                kind = _kind_of_use(access_of(name))
                # In `sum = sum + 1`, the right side comes first.
                timed.append((access_of(name).parent.end if kind == "set" else name.end, FieldUse(name, field, kind)))
        return [item for _, item in sorted(timed, key=lambda pair: pair[0])]

    def _find_written(self, function: Node) -> set[Node]:
        return written(self.of(function))

    def _find_writes(self, field: Node) -> list[Node]:
        return [name for name in self._calls.references(field) if _kind_of_use(access_of(name)) != "read"]


def written(uses: Iterable[FieldUse]) -> set[Node]:
    return {use.field for use in uses if use.kind != "read"}


def needed(uses: Iterable[FieldUse]) -> Iterator[FieldUse]:
    """Yields the first use of each field whose earlier value matters, because that use does not replace it."""
    first = dict[Node, FieldUse]()
    for use in uses:
        first.setdefault(use.field, use)
    return (use for use in first.values() if use.kind != "set")


def _holds_a_value(declaration: Node) -> bool:
    if declaration.kind == "property_declaration":
        return not any(declaration.descendants("block", "arrow_expression_clause"))
    field = declaration.parent.parent
    return field.kind == "field_declaration" and "const" not in field.modifiers


def _kind_of_use(access: Node) -> UseKind:
    if is_written(access):
        return "set" if _is_replaced(access) else "change"
    part, taken = indexing_of(access), member_access(access)
    while part and (inner := indexing_of(part)):
        part = inner
    if taken and taken.name in _STRUCT_PARTS:
        part = taken
    if part and is_written(part):
        return "fill" if _is_replaced(part) else "change"
    if taken and call_of(taken.part("name")) and taken.name in (*_CHANGING, "Clear"):
        return "fill" if taken.name == "Clear" else "change"
    return "read"


def _is_replaced(target: Node) -> bool:
    return operator_of(target.parent) == "=" or target.parent.child("out") is not None
