"""Counts the values that an agent's `CollectObservations` adds, from its source."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from migrator.agents.sensors import CALLBACK
from migrator.csharp.classes import ScriptClass, Scripts
from migrator.csharp.expressions import (
    FUNCTIONS,
    access_of,
    arguments_of,
    body_of,
    has_named_argument,
    is_base_call,
    is_written,
    parameters_of,
    receiver_of,
    value_of,
)
from migrator.csharp.flow import JUMPS
from migrator.csharp.numbers import whole_number
from migrator.csharp.syntax import Node
from migrator.csharp.unity_types import UNITY_MEMBER_TYPES, VALUE_COUNTS
from migrator.csharp.uses import Type, Uses
from migrator.findings import Location

MOST_CALLS_KEPT = 16
_COUNTING_LOOP = re.compile(r"for\((?:int|var)(\w+)=0;\1<([\w.]+);(?:\1\+\+|\+\+\1|\1\+=1)\)")
_SEQUENCES = ("block", "expression_statement", "arrow_expression_clause")


class Observed(NamedTuple):
    """One call that adds observations, with the number of values that it adds in all."""

    code: str
    values: int
    where: Location


class Count(NamedTuple):
    """How many values some code adds at least, whatever happens in the game."""

    values: int = 0
    is_exact: bool = True
    """Whether it never adds more."""
    calls: tuple[Observed, ...] = ()
    """The first of the calls that add them."""

    def then(self, later: "Count") -> "Count":
        calls = (*self.calls, *later.calls)[:MOST_CALLS_KEPT]
        return Count(self.values + later.values, self.is_exact and later.is_exact, calls)

    def repeated(self, times: int) -> "Count":
        calls = tuple(Observed(f"{times} x {call.code}", times * call.values, call.where) for call in self.calls)
        return Count(times * self.values, self.is_exact, calls)


_NOTHING, _UNKNOWN = Count(), Count(is_exact=False)


class _Ways(NamedTuple):
    """What a statement adds on each of the two ways out of it. A way that it never takes is None."""

    going_on: Count | None
    returning: Count | None = None


def count_observations(scripts: Scripts, agent: ScriptClass) -> Count:
    """Returns what the agent's `CollectObservations` adds. Whatever cannot be counted makes the count inexact."""
    methods = _Methods(Uses(scripts, UNITY_MEMBER_TYPES))
    callback = methods.callback_of(Type(agent.name, declared=agent))
    try:
        return methods.count(callback, 0) if callback else _UNKNOWN
    except RecursionError:
        return _UNKNOWN


def _one_of(counts: Iterable[Count | None]) -> Count | None:
    """Returns the count of code that takes one of several ways."""
    taken = [count for count in counts if count is not None]
    if not taken:
        return None
    least = min(taken, key=lambda count: count.values)
    return least._replace(is_exact=all(count.is_exact and count.values == least.values for count in taken))


class _Methods:
    """Counts each method once, however often it is called."""

    def __init__(self, uses: Uses) -> None:
        self.uses = uses
        self._counts: dict[tuple[Node, int], Count] = {}

    def callback_of(self, agent: Type | None) -> Node | None:
        methods = self.uses.members(agent, CALLBACK)
        return next(
            (found for found in methods if "override" in found.modifiers and len(parameters_of(found)) == 1), None
        )

    def count(self, method: Node, position: int) -> Count:
        """Returns what the method adds. `position` says which of its parameters is the sensor."""
        if (method, position) not in self._counts:
            self._counts[method, position] = _UNKNOWN  # A method that calls itself meets this.
            body, script = body_of(method), method.script
            is_conditional = script.is_conditional(method.start) or script.has_directive(method.start, method.end)
            if body and not is_conditional and not method.raw.has_error:
                self._counts[method, position] = _Body(self, body, parameters_of(method)[position].name).count()
        return self._counts[method, position]


class _Body:
    """The code of one method. It is searched once, so that counting takes no longer than reading it."""

    def __init__(self, methods: _Methods, body: Node, sensor: str) -> None:
        self._methods, self._uses, self._body, self._sensor = methods, methods.uses, body, sensor
        accesses = list(body.descendants("member_access_expression"))
        members = {access.part("name").start for access in accesses}
        names = body.descendants("identifier")
        self._sensors = [name.start for name in names if name.name == sensor and name.start not in members]
        jumps = list(body.descendants(*JUMPS, outside=FUNCTIONS))
        self._jumps = [jump.start for jump in jumps]
        self._returns = [jump.start for jump in jumps if jump.kind == "return_statement"]
        self._can_be_followed = not (
            any(jump.kind in ("goto_statement", "yield_statement") for jump in jumps)
            or any(access.name == "Reset" and self._is_sensor(receiver_of(access)) for access in accesses)
            or any(self._is_sensor(assigned.field("left")) for assigned in body.descendants("assignment_expression"))
        )

    def count(self) -> Count:
        return (_one_of(self._ways(self._body)) if self._can_be_followed else None) or _UNKNOWN

    def _ways(self, code: Node) -> _Ways:
        if code.kind == "throw_statement":
            return _Ways(None)
        if code.kind in _SEQUENCES:
            return self._in_sequence(code.children())
        if code.kind == "if_statement":
            return self._in_branches(code)
        count = self._in_loop_or_call(code) if _within(self._sensors, code) else _NOTHING
        if code.kind == "return_statement":
            return _Ways(None, count)
        return _Ways(count, count if _within(self._returns, code) else None)

    def _in_sequence(self, parts: list[Node]) -> _Ways:
        so_far, returned = _NOTHING, []
        for part in parts:
            going_on, returning = self._ways(part)
            if returning is not None:
                returned.append(so_far.then(returning))
            if going_on is None:
                return _Ways(None, _one_of(returned))
            so_far = so_far.then(going_on)
        return _Ways(so_far, _one_of(returned))

    def _in_branches(self, statement: Node) -> _Ways:
        """Counts an `if` with all of its `else if` arms, in a loop, since a long chain nests very deeply."""
        arms, tested = [], _NOTHING
        rest: Node | None = statement
        while rest and rest.kind == "if_statement":
            if _within(self._sensors, rest.part("condition")):
                tested = _UNKNOWN
            arms.append(self._ways(rest.part("consequence")))
            rest = rest.field("alternative")
        arms.append(self._ways(rest) if rest else _Ways(_NOTHING))
        going_on, returning = (_one_of(counts) for counts in zip(*arms, strict=True))
        return _Ways(going_on and tested.then(going_on), returning and tested.then(returning))

    def _in_loop_or_call(self, code: Node) -> Count:
        if code.kind == "for_statement" and not _within(self._jumps, code):
            times = self._iteration_count(code)
            once = self._ways(code.part("body")).going_on if times is not None else None
            return once.repeated(times) if once and times is not None else _UNKNOWN
        if code.kind == "invocation_expression" and _within(self._sensors, code) == 1 and not has_named_argument(code):
            return self._in_call(code.part("function"), arguments_of(code))
        return _UNKNOWN

    def _iteration_count(self, loop: Node) -> int | None:
        body, condition = loop.part("body"), loop.field("condition")
        head = _COUNTING_LOOP.fullmatch("".join(loop.text[: len(loop.text) - len(body.text)].split()))
        if not head or not condition:
            return None
        if any(name.name == head[1] and is_written(name) for name in body.descendants("identifier")):
            return None
        return self._constant_value(condition.children()[-1])

    def _constant_value(self, expression: Node) -> int | None:
        """Returns the value of a literal or a `const`. Any other field may get another value in the Inspector."""
        for declared in self._uses.declarations(expression.part("name"))[:1]:
            value = value_of(declared) if "const" in declared.parent.parent.modifiers else None
            expression = value or expression
        number = whole_number(expression)
        return None if number is None or number < 0 else number

    def _in_call(self, function: Node, arguments: list[Node]) -> Count:
        for position, argument in enumerate(arguments):
            if self._is_sensor(argument):
                return self._in_helper(function.part("name"), position)
        if not arguments or not self._is_sensor(receiver_of(function)):
            return _UNKNOWN
        code, values = _on_one_line(arguments[0]), None
        if function.name == "AddOneHotObservation" and len(arguments) == 2:
            code, values = f"one-hot {code}", self._constant_value(arguments[1])
        elif function.name == "AddObservation" and len(arguments) == 1:
            found = self._uses.type_of(arguments[0])
            values = VALUE_COUNTS.get(found.name) if found and not found.declared else None
        if values is None:
            return _UNKNOWN
        return Count(values, calls=(Observed(code, values, Location(function.script.path, function.line)),))

    def _in_helper(self, name: Node, position: int) -> Count:
        """Returns what a method adds that is given the sensor."""
        if name.name == CALLBACK and is_base_call(name, self._body.parent):
            inherited = self._methods.callback_of(self._uses.type_of(receiver_of(access_of(name))))
            return self._methods.count(inherited, position) if inherited else _NOTHING  # Agent's own adds nothing.
        helpers = self._uses.overloads(name)
        if len(helpers) != 1 or not _is_plain_method(helpers[0]) or position >= len(parameters_of(helpers[0])):
            return _UNKNOWN
        return self._methods.count(helpers[0], position)

    def _is_sensor(self, expression: Node | None) -> bool:
        return expression is not None and expression.kind == "identifier" and expression.name == self._sensor


def _is_plain_method(member: Node) -> bool:
    """Tells whether a call of this member runs just its body, with the arguments as they are written."""
    is_extension = any("this" in parameter.modifiers for parameter in parameters_of(member))
    can_be_replaced = member.modifiers & {"virtual", "abstract", "override"}
    return member.kind == "method_declaration" and not can_be_replaced and not is_extension


def _within(offsets: list[int], code: Node) -> int:
    """Returns how many of these sorted offsets lie in the code."""
    return bisect_left(offsets, code.end) - bisect_left(offsets, code.start)


def _on_one_line(expression: Node) -> str:
    text = " ".join(expression.text.split())
    return text if len(text) <= 40 else f"{text[:37]}..."
