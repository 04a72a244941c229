"""Counts the values that `CollectObservations` adds, and warns if that is not the agent's Space Size."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrator.agents.assembly import AgentConfig
from migrator.agents.sensors import CALLBACK, SPACE_SIZE
from migrator.agents.surroundings import is_set_by_instances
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
from migrator.findings import Finding, Location, warning
from migrator.project.context import Context
from migrator.wording import counted, listed

_MOST_CALLS = 5000
_MOST_CALLS_SHOWN = 16
_COUNTING_LOOP = re.compile(r"for\((?:int|var)(\w+)=0;\1<([\w.]+);(?:\1\+\+|\+\+\1|\1\+=1)\)")


class Observed(NamedTuple):
    """One call that adds observations, with the number of values that it adds in all."""

    code: str
    values: int
    where: Location


class _UncertainError(Exception):
    """Raised if the number depends on something that only the running game knows."""


class ObservationCounter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._counts: dict[str, list[Observed] | None] = {}

    def findings(self, config: AgentConfig, where: Location) -> Iterator[Finding]:
        sensors = config.shape.sensors if config.shape else ()
        vectors = [sensor for sensor in sensors if sensor.is_vector_observation]
        is_known = config.shape and all(sensor.shape for sensor in vectors) and (vectors or not config.unknowns)
        calls = self._count(config.agent_script) if config.agent_script and is_known else None
        size = next((dial.value for sensor in vectors for dial in sensor.dials if dial.label == SPACE_SIZE), 0)
        if not calls or (total := sum(call.values for call in calls)) == size:
            return
        if is_set_by_instances(self._context, where.path, "m_BrainParameters.VectorObservationSize"):
            return
        parts = listed((f"{call.code} ({call.values})" for call in calls), _MOST_CALLS_SHOWN)
        message = f"{CALLBACK} adds {counted(total, 'value')}, but Space Size is {size}."
        message += f" From {calls[0].where} on, it adds {parts}."
        if not size:
            effect = "throws at each decision"
        else:
            effect = "cuts off the rest" if total > size else "fills up with zeros"
        help = f"ML-Agents {effect}. Set Space Size to {total} and train again, or change the script."
        own = (place for sensor in vectors for place in sensor.set_at if place.path == where.path)
        yield warning("observation-count", next(own, where), message, help)

    def _count(self, script: str) -> list[Observed] | None:
        if script not in self._counts:
            script_types = self._context.script_types
            classes = script_types.own_classes(script)
            self._counts[script] = None
            if any(CALLBACK in own.methods for own in classes) and not script_types.is_missing_script(script):
                self._counts[script] = _count_observations(script_types.scripts, classes[0])
        return self._counts[script]


def _count_observations(scripts: Scripts, agent: ScriptClass) -> list[Observed] | None:
    """Returns the calls that add observations, or None if there is no `CollectObservations` or it cannot be counted."""
    counter = _Counter(Uses(scripts, UNITY_MEMBER_TYPES), Type(agent.name, declared=agent))
    methods = counter.callbacks()
    try:
        return counter.in_method(methods[0], 0) if methods else None
    except (_UncertainError, RecursionError):
        return None


class _Counter:
    def __init__(self, uses: Uses, agent: Type) -> None:
        self._uses, self._agent, self._calls = uses, agent, 0

    def callbacks(self, owner: Type | None = None) -> list[Node]:
        methods = self._uses.members(owner or self._agent, CALLBACK)
        return [method for method in methods if "override" in method.modifiers and len(parameters_of(method)) == 1]

    def in_method(self, method: Node, position: int) -> list[Observed]:
        """Returns what the method observes. `position` says which of its parameters is the sensor."""
        body, script = body_of(method), method.script
        is_conditional = script.is_conditional(method.start) or script.has_directive(method.start, method.end)
        if body is None or is_conditional or method.raw.has_error:
            raise _UncertainError
        return self._in_code(body, self._uses.of_local(parameters_of(method)[position]))

    def _in_code(self, code: Node, sensors: list[Node]) -> list[Observed]:
        """Returns what the code observes. `sensors` are all the places in the method that name the sensor."""
        if not any(map(code.contains, sensors)):
            leaves = code.kind in JUMPS or any(
                code.descendants("return_statement", "goto_statement", outside=FUNCTIONS)
            )
            if leaves and any(sensor.start > code.start for sensor in sensors):
                raise _UncertainError
            return []
        if code.kind in ("block", "expression_statement", "arrow_expression_clause"):
            return [observed for part in code.children() for observed in self._in_code(part, sensors)]
        if any(code.descendants(*JUMPS)):
            raise _UncertainError
        if code.kind == "if_statement" and not self._in_code(code.children()[0], sensors):
            first, second = (
                self._in_code(arm, sensors) if arm else [] for arm in map(code.field, ("consequence", "alternative"))
            )
            if sum(observed.values for observed in first) == sum(observed.values for observed in second):
                return first
        elif code.kind == "for_statement" and (body := code.field("body")):
            times = self._iteration_count(code, body)
            return [
                Observed(f"{times} x {one.code}", times * one.values, one.where) for one in self._in_code(body, sensors)
            ]
        elif code.kind == "invocation_expression" and len(named := list(filter(code.contains, sensors))) == 1:
            return self._in_call(code, named[0])
        raise _UncertainError

    def _iteration_count(self, loop: Node, body: Node) -> int:
        head = _COUNTING_LOOP.fullmatch("".join(loop.text[: len(loop.text) - len(body.text)].split()))
        condition = loop.field("condition")
        if (
            not head
            or not condition
            or any(name.name == head[1] and is_written(name) for name in body.descendants("identifier"))
        ):
            raise _UncertainError
        return self._constant_value(condition.children()[-1])

    def _constant_value(self, expression: Node) -> int:
        """Returns the value of a literal or a `const`. Any other field may get another value in the Inspector."""
        for declared in self._uses.declarations(expression.field("name") or expression)[:1]:
            value = value_of(declared) if "const" in declared.parent.parent.modifiers else None
            expression = value or expression
        number = whole_number(expression)
        if number is None or number < 0:
            raise _UncertainError
        return number

    def _in_call(self, call: Node, sensor: Node) -> list[Observed]:
        function, arguments = call.field("function") or call, arguments_of(call)
        self._calls += 1
        if self._calls > _MOST_CALLS or has_named_argument(call):
            raise _UncertainError
        if sensor in arguments:
            callee = self._callee(function.field("name") or function, call)
            return self.in_method(callee, arguments.index(sensor)) if callee else []
        found = self._uses.type_of(arguments[0]) if arguments and receiver_of(function) == sensor else None
        where = Location(call.script.path, call.line)
        if function.name == "AddOneHotObservation" and len(arguments) == 2 and receiver_of(function) == sensor:
            return [Observed(f"one-hot {_on_one_line(arguments[0])}", self._constant_value(arguments[1]), where)]
        if function.name == "AddObservation" and found and not found.declared and found.name in VALUE_COUNTS:
            return [Observed(_on_one_line(arguments[0]), VALUE_COUNTS[found.name], where)]
        raise _UncertainError

    def _callee(self, name: Node, call: Node) -> Node | None:
        """Returns the method that is called, or None for `Agent.CollectObservations` itself, which adds nothing."""
        if name.name == CALLBACK and is_base_call(name, call.enclosing("method_declaration") or call):
            return next(iter(self.callbacks(self._uses.type_of(receiver_of(access_of(name))))), None)
        methods = self._uses.declarations(name)
        if (
            len(methods) != 1
            or methods[0].kind != "method_declaration"
            or methods[0].modifiers & {"virtual", "abstract", "override"}
        ):
            raise _UncertainError
        if len(parameters_of(methods[0])) < len(arguments_of(call)) or "(this " in methods[0].text:
            raise _UncertainError
        return methods[0]


def _on_one_line(expression: Node) -> str:
    text = " ".join(expression.text.split())
    return text if len(text) <= 40 else f"{text[:37]}..."
