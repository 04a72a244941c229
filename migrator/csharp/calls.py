"""Works out which code runs which: through calls, overrides, properties, and the handlers of events."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from migrator.csharp.classes import ScriptClass
from migrator.csharp.expressions import (
    FUNCTIONS,
    LAMBDAS,
    METHODS,
    access_of,
    arguments_of,
    call_of,
    call_taking,
    called_name,
    is_assigned,
    is_declared_here,
    member_access,
    operator_of,
    parameters_of,
    receiver_of,
    value_of,
    variable_given,
)
from migrator.csharp.flow import function_around, work_after
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Uses
from migrator.reach import reachable

_UNITY_MESSAGE = re.compile(r"Awake|Start|Reset|(?:Fixed|Late)?Update|On[A-Z]\w*")
_KEEPS_ITS_ARGUMENT = re.compile(r"Add\w*|Subscribe\w*|Register\w*|On[A-Z]\w*|\w*Callback|Delay\w*|Enqueue")
"""The methods from outside the project that are taken to call a function later. Any other calls it at once."""


class Handover(NamedTuple):
    """What becomes of a lambda or a method that is used as a value, such as the `Die` of `onHit += Die`."""

    starts: list[Node]
    """The places in the project that call it."""
    also_run: list[Node]
    """Other code that can run after it and before those places go on, such as the event's other handlers."""
    is_traced: bool
    """Whether `starts` are all the places that call it."""


class CallGraph:
    """The calls between the project's functions, which are its methods, properties and lambdas."""

    def __init__(self, uses: Uses) -> None:
        self._uses = uses
        self.identifiers = cache(uses.scripts.identifiers)
        self._references = cache(self._find_references)
        self._families = cache(self._find_families)
        self._overrides = cache(self._find_overrides)
        self._starts = cache(self._find_starts)
        self._run_directly = cache(self._find_run_directly)
        self._ways_directly_to = cache(self._find_ways_directly_to)
        self._has_unknown_owner = cache(self._is_used_on_unknown_type)
        self._handlers = cache(self._find_handlers)
        self.handover = cache(self._trace)
        self.targets = cache(self._find_targets)
        """Returns the project's functions that a name runs: a method or an override, a property, or handlers."""

    def references(self, declaration: Node) -> list[Node]:
        """Returns each name in the project that can refer to a member or a variable, or to a method of its family."""
        if declaration.kind == "parameter" or function_around(declaration):
            return self._uses.of_local(declaration)
        by_declaration = self._references(declaration.name) if declaration.name else {}
        return list(dict.fromkeys(name for one in self.family(declaration) for name in by_declaration.get(one, ())))

    def family(self, method: Node) -> list[Node]:
        """Returns the method with the project's methods that it overrides, and all that override those."""
        return self._families(method.name).get(method, [method]) if _is_virtual(method) else [method]

    def is_declared(self, name: str) -> bool:
        """Tells whether any script declares something of this name."""
        return any(map(is_declared_here, self.identifiers(name)))

    def is_callback(self, method: Node) -> bool:
        """Tells whether Unity or a package calls the method, so that its parameters must stay as they are."""
        if "override" in method.modifiers:
            inherited = self._uses.members(self._uses.class_around(method), method.name)
            return not any(other.modifiers & {"virtual", "abstract"} for other in inherited)
        return method.kind == "method_declaration" and bool(_UNITY_MESSAGE.fullmatch(method.name))

    def may_be_called_unseen(self, method: Node) -> bool:
        """Tells whether some call may mean this method, on an object whose type only the compiler can tell."""
        return not method.modifiers.isdisjoint(("public", "internal")) and self._has_unknown_owner(method.name)

    def starts(self, function: Node) -> list[Node]:
        """Returns the names that call the function or hand it over. For a lambda, that is the lambda itself."""
        if function.kind in LAMBDAS:
            return [function]
        return self._starts(function.name).get(function, []) if function.name else []

    def is_handed_over(self, start: Node) -> bool:
        """Tells whether this lambda or name stands for a function as a value, and so does not run it."""
        if start.kind != "identifier":
            return start.kind in LAMBDAS
        if call_of(start) or is_assigned(start):
            return False
        return all(declaration.kind in METHODS for declaration in self._uses.declarations(start))

    def ways_to(self, *nodes: Node) -> list[Node]:
        """Returns the nodes, and each call, handover or raising of an event through which they come to run."""
        return reachable(nodes, self._ways_directly_to)

    def callers(self, *nodes: Node) -> list[Node]:
        """Returns the functions that are running while one of the nodes does, the innermost first."""
        places = (way for way in self.ways_to(*nodes) if not self.is_handed_over(way))
        return list(dict.fromkeys(filter(None, map(function_around, places))))

    def entries(self, node: Node) -> list[Node]:
        """Returns those of the node's callers that are callbacks, or that no code of the project is seen to call."""

        def is_called(function: Node) -> bool:
            ways = (way for way in self.starts(function) if operator_of(access_of(way).parent) != "-=")
            return any(not self.is_handed_over(way) or self.handover(way).is_traced for way in ways)

        return [caller for caller in self.callers(node) if self.is_callback(caller) or not is_called(caller)]

    def code_after(self, node: Node) -> list[Node]:
        """Returns the code that can run after the node, in its own function and in all that called it."""
        later: list[Node] = []
        for way in self.ways_to(node):
            later += self.handover(way).also_run if self.is_handed_over(way) else work_after(way)
        return list(dict.fromkeys(later))

    def run_by(self, *code: Node) -> list[Node]:
        """Returns this code, and the project's functions that it runs, directly or not."""
        return reachable(code, self._run_directly)

    def names_run_by(self, *code: Node) -> Iterator[Node]:
        """Yields each name in this code and in the functions that it runs."""
        return (name for part in self.run_by(*code) for name in names_within(part))

    def raisings(self, event: Node) -> list[Node]:
        """Returns the names that call a delegate, an event or a UnityEvent."""
        return list(filter(_is_raised, self.references(event)))

    def _find_targets(self, name: Node) -> list[Node]:
        targets: list[Node] = []
        for declaration in self._uses.declarations(name):
            if declaration.kind not in METHODS and _is_raised(name):
                targets += self._handlers(declaration)
            elif declaration.kind == "property_declaration" or (declaration.kind in METHODS and call_of(name)):
                return [part for found in self._implementations(name) for part in _parts_run(found, name)]
        return targets

    def _implementations(self, name: Node) -> list[Node]:
        """Returns the methods or properties that a name can stand for, given the type that it is taken from."""
        uses, receiver = self._uses, receiver_of(access_of(name))
        found = [one for one in uses.declarations(name) if one.kind in (*METHODS, "property_declaration")]
        found = [one for one in found if one.parent == found[0].parent or not _is_virtual(one)]
        owner = uses.owner_of(name)
        if owner and owner.declared and not (receiver and receiver.kind == "base"):
            found += self._overrides(name.name).get(owner.declared, ())
        return found

    def _find_ways_directly_to(self, node: Node) -> list[Node]:
        if self.is_handed_over(node):
            return self.handover(node).starts
        function = function_around(node)
        if function is None:
            return []
        starts = self.starts(function)
        if function.kind != "property_declaration":
            return starts
        return [start for start in starts if any(part.contains(node) for part in _parts_run(function, start))]

    def _find_run_directly(self, code: Node) -> list[Node]:
        run: list[Node] = []
        for node in code.descendants("identifier", *LAMBDAS, outside=FUNCTIONS):
            if node.kind == "identifier" and not is_declared_here(node):
                run += self.targets(node)
            value = access_of(node) if node.kind == "identifier" else node
            if (call := call_taking(value)) and (functions := self._functions_in(value)):
                run += functions if call in self.handover(node).starts else []
        return run

    def _functions_in(self, value: Node) -> list[Node]:
        """Returns the functions that a value stands for, if it is a lambda or the name of a method."""
        if value.kind == "object_creation_expression":
            return [function for argument in arguments_of(value) for function in self._functions_in(argument)]
        name = value.part("name")
        if name.kind == "identifier":
            return [found for found in self._implementations(name) if found.kind in METHODS]
        return [value] if value.kind in LAMBDAS else []

    def _find_handlers(self, event: Node) -> list[Node]:
        """Returns the functions that a delegate, an event or a UnityEvent is given anywhere in the project."""
        values = [value_of(event), *map(_value_added, self.references(event))]
        return [function for value in values if value for function in self._functions_in(value)]

    def _trace(self, start: Node) -> Handover:
        value = start if start.kind in LAMBDAS else access_of(start)
        if value.parent.kind == "argument" and value.parent.parent.parent.kind == "object_creation_expression":
            value = value.parent.parent.parent
        call = call_taking(value)
        if call and called_name(call).name != "AddListener":
            return self._trace_argument(value, call)
        if operator_of(value.parent) == "-=":
            return Handover([], [], is_traced=True)
        listened_to = receiver_of(call.part("function")) if call else None
        name = listened_to.part("name") if listened_to else variable_given(value)
        if name is None or name.kind != "identifier":
            return Handover([], [], is_traced=False)
        event = name.parent if is_declared_here(name) else next(iter(self._uses.declarations(name)), None)
        if event is None:
            return Handover([], [], is_traced=False)
        others = [other for other in self._handlers(event) if other not in self._functions_in(value)]
        return Handover(self.raisings(event), others, not any(map(_is_passed_on, self.references(event))))

    def _trace_argument(self, value: Node, call: Node) -> Handover:
        name = called_name(call)
        if name.name.startswith(("Remove", "Unsubscribe", "Unregister", "nameof")):
            return Handover([], [], is_traced=True)
        parameters = [found for method in self._uses.declarations(name) if (found := parameter_for(method, value))]
        uses = [use for parameter in parameters for use in self._uses.of_local(parameter)]
        if any(map(_is_passed_on, uses)) or (not parameters and _KEEPS_ITS_ARGUMENT.fullmatch(name.name)):
            return Handover([], [], is_traced=False)
        return Handover([call], [later for use in uses if _is_raised(use) for later in work_after(use)], is_traced=True)

    def _find_references(self, text: str) -> dict[Node, list[Node]]:
        return self._index(text, self._uses.declarations)

    def _find_starts(self, text: str) -> dict[Node, list[Node]]:
        return self._index(text, self._implementations)

    def _index(self, text: str, meanings: Callable[[Node], list[Node]]) -> dict[Node, list[Node]]:
        names = defaultdict[Node, list[Node]](list)
        for name in self.identifiers(text):
            if not is_declared_here(name):
                for declaration in meanings(name):
                    names[declaration].append(name)
        return names

    def _members_named(self, text: str) -> list[Node]:
        declared = (name.parent for name in self.identifiers(text) if is_declared_here(name))
        return [member for member in declared if member.kind in ("method_declaration", "property_declaration")]

    def _find_families(self, text: str) -> dict[Node, list[Node]]:
        uses, by_first, families = self._uses, defaultdict[Node, list[Node]](list), {}
        for method in filter(_is_virtual, self._members_named(text)):
            inherited = filter(_is_virtual, uses.members(uses.class_around(method), text))
            alike = [other for other in inherited if len(parameters_of(other)) == len(parameters_of(method))]
            families[method] = by_first[alike[-1] if alike else method]
            families[method].append(method)
        return families

    def _find_overrides(self, text: str) -> dict[ScriptClass, list[Node]]:
        """Returns, for each class and interface, the members of this name that override or implement its own."""
        uses, overrides = self._uses, defaultdict[ScriptClass, list[Node]](list)
        for member in self._members_named(text):
            for base in uses.ancestry(uses.class_around(member))[1:]:
                is_interface = (
                    base.declared and uses.scripts.declarations(base.declared)[0].kind == "interface_declaration"
                )
                if base.declared and (is_interface or "override" in member.modifiers):
                    overrides[base.declared].append(member)
        return overrides

    def _is_used_on_unknown_type(self, text: str) -> bool:
        names = (name for name in self.identifiers(text) if not is_declared_here(name))
        return any(not self._uses.owner_of(name) and not self._uses.local(name) for name in names)


def names_within(code: Node) -> Iterator[Node]:
    """Yields the names in a function or a statement, without those in the lambdas that it declares."""
    return (name for name in code.descendants("identifier", outside=FUNCTIONS) if not is_declared_here(name))


def parameter_for(method: Node, argument: Node) -> Node | None:
    """Returns the method's parameter that gets this argument of a call."""
    parameters, label = parameters_of(method), argument.parent.field("name")
    if label:
        return next((parameter for parameter in parameters if parameter.name == label.name), None)
    position = argument.parent.parent.children("argument").index(argument.parent)
    return parameters[position] if position < len(parameters) else None


def _parts_run(function: Node, name: Node) -> list[Node]:
    """Returns the function that a name runs, or of a property the `get` and the `set` as far as this use needs them."""
    accessors = function.field("accessors") if function.kind == "property_declaration" else None
    if accessors is None:
        return [function]
    is_set = is_assigned(name)
    is_read = not is_set or operator_of(access_of(name).parent) != "="
    return [one for one in accessors.children("accessor_declaration") if (is_read if one.child("get") else is_set)]


def _is_virtual(member: Node) -> bool:
    return not member.modifiers.isdisjoint(("virtual", "abstract", "override"))


def _is_raised(name: Node) -> bool:
    """Tells whether this is the `onHit` of `onHit()`, `onHit.Invoke()` or `onHit?.Invoke()`."""
    taken = member_access(access_of(name))
    return call_of(name) is not None or (taken is not None and taken.name == "Invoke")


def _value_added(name: Node) -> Node | None:
    """Returns the `Die` of `onHit = Die`, `onHit += Die` or `onHit.AddListener(Die)`, for `onHit`."""
    access = access_of(name)
    if operator_of(access.parent) in ("=", "+=") and access.parent.field("left") == access:
        return access.parent.field("right")
    taken = member_access(access)
    call = call_of(taken.part("name")) if taken and taken.name == "AddListener" else None
    return next(iter(arguments_of(call)), None) if call else None


def _is_passed_on(name: Node) -> bool:
    """Tells whether a delegate goes to another variable or method here, where its calls cannot be followed."""
    access = access_of(name)
    is_stored = access.parent.kind in ("assignment_expression", "variable_declarator") and variable_given(access)
    return bool(is_stored) or access.parent.kind in ("argument", "return_statement", "arrow_expression_clause")
