"""Rewrites `AddVectorObs` into calls on the VectorSensor that `CollectObservations` now gets."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    is_base_call,
    member_around,
    parameters_of,
    value_of,
)
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.new_parameter import NewParameter
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_NON_LIST_TYPES = ("IEnumerable", "Queue", "Stack", "HashSet", "LinkedList", "ICollection", "IReadOnlyList")
_LINQ_METHODS = (
    "Select",
    "SelectMany",
    "Where",
    "Concat",
    "Take",
    "Skip",
    "Cast",
    "Repeat",
    "OrderBy",
    "Reverse",
    "Distinct",
)


def pass_the_sensor(rewrite: Rewrite) -> None:
    callbacks = rewrite.overrides(AGENT, "CollectObservations")
    sensor = NewParameter(rewrite, "VectorSensor", callbacks, "sensor", "vectorSensor", "observations")
    for callback in callbacks:
        if not parameters_of(callback):
            sensor.name_at(callback)
    for name, call in rewrite.calls_of(AGENT, "CollectObservations"):
        if not arguments_of(call) and is_base_call(name, member_around(call)):
            sensor.pass_in(call)
    sensor.complete_late_code()
    for name, call in rewrite.calls_of(AGENT, "AddVectorObs"):
        if sensor.can_reach(call):
            method = "AddOneHotObservation" if len(arguments_of(call)) == 2 else "AddObservation"
            rewrite.replace(access_of(name), f"{sensor.name_at(call)}.{method}")


def pass_lists(rewrite: Rewrite) -> None:
    """Adds `.ToList()` to observations that are only enumerable, since a list is required from 2.0 on."""
    for _, call in rewrite.calls_of(("VectorSensor", "ObservationWriter"), "AddObservation", "AddList"):
        for values in arguments_of(call)[:1]:
            if _is_only_enumerable(rewrite, values):
                rewrite.edit(values, "Made a list of the observations").wrap_operand(values, after=".ToList()")
                rewrite.needs(values, "System.Linq")


def _is_only_enumerable(rewrite: Rewrite, values: Node) -> bool:
    found = rewrite.uses.type_of(values)
    if found and found.name in _NON_LIST_TYPES:
        return not found.declared
    local = rewrite.uses.local(values) if values.kind == "identifier" and not found else None
    if local and (value := value_of(local)):
        return value.kind != "identifier" and _is_only_enumerable(rewrite, value)
    if values.kind == "query_expression":
        return True
    function = values.field("function") if values.kind == "invocation_expression" else None
    if function is None or function.name not in _LINQ_METHODS or function.text.startswith("Mathf."):
        return False
    return not rewrite.uses.declarations(function.part("name"))
