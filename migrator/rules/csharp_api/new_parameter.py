"""Hands a callback's new parameter down to the helper methods that need it."""

from collections.abc import Iterable

from migrator.csharp.expressions import call_of, free_name, is_extension_method, member_around, parameters_of
from migrator.csharp.syntax import Node
from migrator.mlagents.api import MASK_TYPES
from migrator.rules.csharp_api.rewrite import Rewrite


class NewParameter:
    """A parameter that a callback gains, and that its helper methods may need too.

    `callbacks` are the methods to which ML-Agents passes it. `names` are the names to choose from.
    """

    def __init__(self, rewrite: Rewrite, type_name: str, callbacks: Iterable[Node], *names: str) -> None:
        self._rewrite, self._type, self._callbacks, self._choices = rewrite, type_name, set(callbacks), names
        self._names: dict[Node, str] = {}
        self._passed: set[Node] = set()
        self._late_overrides: set[Node] = set()
        self._types = MASK_TYPES if type_name in MASK_TYPES else (type_name,)

    def complete_late_code(self) -> None:
        """Gives the parameter to the calls and overrides of a helper that got it in an earlier run."""
        uses = self._rewrite.uses
        for path in uses.scripts.paths:
            for late in uses.lacking_new_parameter(uses.scripts.script(path), self._types):
                if late.kind == "method_declaration":
                    self._late_overrides.add(late)
                    self.name_at(late)
                elif self.can_reach(late):
                    self.pass_in(late)

    def can_reach(self, node: Node) -> bool:
        """Tells whether this code runs only within the callbacks, through calls that can all be changed."""
        methods = self._helpers(node)
        if methods is None:
            return False
        calls = self._rewrite.calls
        references = [name for method in methods for name in calls.references(method)]
        return (
            all(map(self._rewrite.may_write, (*methods, *references)))
            and all(call_of(name) for name in references)
            and not any(calls.is_callback(method) or calls.may_be_called_unseen(method) for method in methods)
            and not any(map(is_extension_method, methods))
        )

    def name_at(self, node: Node) -> str:
        """Returns the parameter's name in the method around the node, after adding it to each method on the way."""
        method = node if node.kind == "method_declaration" else member_around(node)
        if method not in self._names:
            self._add_to(method)
        return self._names[method]

    def pass_in(self, call: Node) -> None:
        if call not in self._passed:
            self._passed.add(call)
            self._prepend(call.part("arguments"), self.name_at(call))

    def _add_to(self, method: Node) -> None:
        existing = [parameter for parameter in parameters_of(method) if parameter.part("type").name in self._types]
        if existing:
            self._names[method] = existing[0].name
            return
        family = [method] if method in self._callbacks else self._relatives(method)
        for relative in (relative for relative in family if relative not in self._names):
            name = self._names[relative] = free_name(relative, *self._choices)
            self._rewrite.edit(relative, f"Gave {relative.name} the parameter {self._type} {name}")
            self._prepend(relative.part("parameters"), f"{self._type} {name}")
        if method in self._callbacks:
            return
        references = [name for relative in family for name in self._rewrite.calls.references(relative)]
        for call in filter(None, map(call_of, references)):
            self.pass_in(call)

    def _relatives(self, method: Node) -> list[Node]:
        """Returns the methods that must change together with this one: its overrides and some overloads.

        Only the compiler can choose among overloads with equally many parameters, so all of those change.
        """
        calls, uses = self._rewrite.calls, self._rewrite.uses
        overloads = [method, *(other for name in calls.references(method) for other in uses.declarations(name))]
        return list(dict.fromkeys(relative for overload in overloads for relative in calls.family(overload)))

    def _prepend(self, brackets: Node, text: str) -> None:
        text = f"{text}, " if brackets.children() else text
        self._rewrite.edit(brackets).splice(brackets.start + 1, brackets.start + 1, text)

    def _gets_it_anyway(self, method: Node) -> bool:
        is_given = method in self._callbacks or method in self._late_overrides
        return is_given or self._rewrite.uses.takes_new_parameter(method, self._types)

    def _helpers(self, node: Node) -> set[Node] | None:
        """Returns the methods between the callbacks and the node, or None if other code calls one of them."""
        found, pending = set[Node](), [node]
        while pending:
            method = pending.pop().enclosing("method_declaration")
            if method is None:
                return None
            if method not in found and not self._gets_it_anyway(method):
                found.update(relatives := self._relatives(method))
                pending += (name for relative in relatives for name in self._rewrite.calls.references(relative))
        return found
