"""Marks a heuristic that relies on its last actions. Up to 1.9 they were kept, and from 2.0 on they are zeroed."""

from collections.abc import Iterator
from typing import NamedTuple

from migrator.csharp.calls import parameter_for
from migrator.csharp.expressions import (
    METHODS,
    access_of,
    arguments_of,
    body_of,
    call_taking,
    called_name,
    indexing_of,
    is_written,
    member_taken,
    operator_of,
    parameters_of,
    variable_given,
)
from migrator.csharp.flow import always_runs
from migrator.csharp.numbers import whole_number
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.action_arrays import HEURISTIC, is_array
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_OWNERS = (*AGENT, "IActuator", "IHeuristicProvider")
_PARTS = ("ContinuousActions", "DiscreteActions")
_ALL = "all"


class _Use(NamedTuple):
    """One thing that a method does with the actions."""

    node: Node
    action: str
    """The buffer and the index as written, or `_ALL`."""
    kind: str
    """"set", "read", "store", or "may set" for a helper that does not always."""
    shown: str = ""


def mark_kept_values(rewrite: Rewrite) -> None:
    for name in rewrite.named(HEURISTIC):
        method, uses = name.parent, rewrite.uses
        parameters, body = parameters_of(method), body_of(method)
        if method.kind != "method_declaration" or not body or not parameters:
            continue
        is_callback = uses.is_member_of(name, AGENT) or uses.is_a(uses.class_around(name), _OWNERS[1:])
        if is_callback and (is_array(rewrite, parameters[0]) or rewrite.comes_from_before(method, "2.0")):
            _mark(rewrite, method, body, list(_uses_of(rewrite, parameters[0], "", {method})))


def _mark(rewrite: Rewrite, method: Node, body: Node, uses: list[_Use]) -> None:
    for use in (use for use in uses if use.kind == "store"):
        text = (
            "These actions are now zeroed before each call of Heuristic, so what other code writes into them in "
            "between is lost. Keep those values in a field of your own, and copy them here."
        )
        rewrite.to_review(use.node, text)
    for use in (use for use in uses if use.kind == "read"):
        if not any(other.node.parent.end <= use.node.start for other in _settings_of(use, uses)):
            text = f"{use.shown} used to hold its value from the last call, and is now 0. Keep that value in a field."
            rewrite.to_review(use.node, text)
            return
    for use in (use for use in uses if use.kind in ("set", "may set") and use.action != _ALL):
        if not _is_always_set(body, use, uses):
            text = f"{use.shown} is not set in every call. It used to keep its last value, and is now 0 instead."
            rewrite.to_review(method, f"{text} If you relied on that, keep the value in a field.")
            return


def _settings_of(use: _Use, uses: list[_Use]) -> list[_Use]:
    return [other for other in uses if other.kind == "set" and other.action in (use.action, _ALL)]


def _is_always_set(body: Node, use: _Use, uses: list[_Use]) -> bool:
    settings = _settings_of(use, uses)
    return any(other.action == _ALL for other in settings) or always_runs(body, [other.node for other in settings])


def _uses_of(rewrite: Rewrite, variable: Node, buffer: str, entered: set[Node]) -> Iterator[_Use]:
    """Yields the uses of the actions in a variable, and in others that get them from it."""
    for value in rewrite.uses.of_local(variable):
        part = buffer
        while (member := member_taken(value)) in (*_PARTS, "Array"):
            value, part = value.parent, member if member in _PARTS else part
        if item := indexing_of(value):
            yield from _uses_of_item(item, part)
        elif call := call_taking(value):
            yield from _uses_in_call(rewrite, call, value, part, entered)
        elif member_taken(value) == "Clear":
            yield _Use(value, _ALL, "set")
        elif name := variable_given(value):
            local = name.parent if name.parent.kind == "variable_declarator" else rewrite.uses.local(name)
            if local is None:
                yield _Use(value, _ALL, "store")
            elif local not in entered:
                yield from _uses_of(rewrite, local, part, entered | {local})


def _uses_of_item(item: Node, buffer: str) -> Iterator[_Use]:
    index = arguments_of(item)[0]
    action = f"{buffer} {index.text}"
    if operator_of(item.parent) != "=" or not is_written(item):
        yield _Use(item, action, "read", item.text)
    elif whole_number(index) is None and item.enclosing("for_statement"):
        yield _Use(item, _ALL, "set")
    else:
        yield _Use(item, action, "set", item.text)


def _uses_in_call(rewrite: Rewrite, call: Node, value: Node, buffer: str, entered: set[Node]) -> Iterator[_Use]:
    """Yields what a helper does with the actions. A method from outside, such as `Array.Copy`, sets them all."""
    name = called_name(call)
    helpers = [method for method in rewrite.calls.targets(name) if method.kind in METHODS]
    if not helpers and name.name in ("Clear", "Copy", "CopyTo", "Fill") and access_of(name) != name:
        yield _Use(value, _ALL, "set")
    for helper in (helper for helper in helpers if helper not in entered):
        parameter, body = parameter_for(helper, value), body_of(helper)
        inner = list(_uses_of(rewrite, parameter, buffer, entered | {helper})) if parameter else []
        for use in inner:
            if use.kind == "store":
                yield use
            elif use.kind != "read" and body:
                yield use._replace(node=value, kind="set" if _is_always_set(body, use, inner) else "may set")
