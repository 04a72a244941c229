"""Updates the team's own sensors, actuators and side channels to the interfaces of the target release."""

from migrator.csharp.expressions import (
    access_of,
    body_of,
    indexing_of,
    is_assigned,
    items_of,
    receiver_of,
    value_of,
)
from migrator.csharp.flow import returned_by, statement_of
from migrator.csharp.outline import members_of
from migrator.csharp.syntax import Node
from migrator.mlagents.api import REQUIRED_METHODS
from migrator.rules.csharp_api.rewrite import Rewrite

_COMPONENTS = (
    *("SensorComponent", "CameraSensorComponent", "RenderTextureSensorComponent", "BufferSensorComponent"),
    *("RayPerceptionSensorComponentBase", "RayPerceptionSensorComponent2D", "RayPerceptionSensorComponent3D"),
    *("ActuatorComponent", "Match3ActuatorComponent"),
)
_CREATED_TYPES = {"CreateSensor": "ISensor", "CreateActuator": "IActuator"}
_EMPTY_METHODS = {
    "Reset": "public void Reset() { }",
    "Heuristic": "public void Heuristic(in ActionBuffers actionsOut) { }",
}
_SPECS = {
    1: "ObservationSpec.Vector({})",
    2: "ObservationSpec.VariableLength({}, {})",
    3: "ObservationSpec.Visual(height: {}, width: {}, channels: {})",
}
"""The spec for a shape, by its number of dimensions. The trainer took two only as a list of entities."""
_OLD_METHODS = {"GetObservationSpec": "GetObservationShape", "GetCompressionSpec": "GetCompressionType"}


def add_missing_methods(rewrite: Rewrite) -> None:
    """Adds the methods that later releases require of a class that implements one of their interfaces."""
    for interface, method, since in REQUIRED_METHODS:
        if not rewrite.release.since(since):
            continue
        for script in rewrite.scripts:
            for declared in rewrite.uses.classes_lacking(script, interface, method):
                methods = [member for member in members_of(declared) if member.kind == "method_declaration"]
                if method in _EMPTY_METHODS and methods:
                    rewrite.edit(declared, f"Added an empty {method}").add_member(methods[-1], [_EMPTY_METHODS[method]])
                for old in (old for old in methods if old.name == _OLD_METHODS.get(method)):
                    _add_spec(rewrite, old, method)


def _add_spec(rewrite: Rewrite, old: Node, name: str) -> None:
    """Gives a sensor the method `name`, which is GetObservationSpec or GetCompressionSpec.

    If the old method only returns a fixed value and nothing calls it, it is replaced. Otherwise it stays beside the new
    one.
    """
    returned, edit = returned_by(old), rewrite.edit(old, f"Added {name} for {old.name}")
    spec = _spec_for(returned[0]) if len(returned) == 1 and "virtual" not in old.modifiers else None
    if spec and not rewrite.calls.references(old):
        edit.replace(old.part("returns"), name.removeprefix("Get"))
        edit.replace(old.part("name"), name)
        edit.replace(returned[0], spec)
        return
    if name == "GetCompressionSpec":
        body = [f"return {spec or 'new CompressionSpec(GetCompressionType())'};"]
    else:
        *others, last = sorted(_ranks_of_shape(rewrite, old) or _SPECS)
        body = ["var shape = GetObservationShape();"]
        for rank in others:
            body += [f"if (shape.Length == {rank})", f"\treturn {_spec_of_shape(rank)};"]
        body.append(f"return {_spec_of_shape(last)};")
    edit.add_member(old, [f"public {name.removeprefix('Get')} {name}()", "{", *(f"\t{line}" for line in body), "}"])


def _spec_for(returned: Node) -> str | None:
    """Returns the C# spec that equals a literal shape or compression type, or None for any other expression."""
    sizes = [size.text for size in items_of(returned) or ()]
    if len(sizes) in _SPECS:
        return _SPECS[len(sizes)].format(*sizes)
    if returned.text.startswith("SensorCompressionType."):
        return "CompressionSpec.Default()" if returned.name == "None" else f"new CompressionSpec({returned.text})"
    return None


def _spec_of_shape(rank: int) -> str:
    return _SPECS[rank].format(*(f"shape[{axis}]" for axis in range(rank)))


def _ranks_of_shape(rewrite: Rewrite, method: Node) -> set[int]:
    """Returns the numbers of dimensions that GetObservationShape can give, or nothing if they cannot be told."""
    values = [value for returned in returned_by(method) for value in _values_of(rewrite, returned) or [returned]]
    ranks = {len(items_of(value) or ()) for value in values}
    return ranks if ranks <= _SPECS.keys() and not method.modifiers & {"virtual", "abstract"} else set()


def _values_of(rewrite: Rewrite, expression: Node) -> list[Node]:
    """Returns all that the field which this expression names is ever set to."""
    fields = rewrite.uses.declarations(expression.part("name")) if expression.name else []
    if len(fields) != 1 or fields[0].kind != "variable_declarator":
        return []
    assigned = (
        access_of(name).parent.part("right") for name in rewrite.effects.writes_of(fields[0]) if is_assigned(name)
    )
    return [*filter(None, [value_of(fields[0])]), *assigned]


def create_sensor_arrays(rewrite: Rewrite) -> None:
    """Changes CreateSensor and CreateActuator to the forms that return arrays.

    It also updates the overrides of GetObservationShape, IsVisual and IsVector, and the calls of GetObservationShape.
    """
    for method in rewrite.overrides(_COMPONENTS, *_CREATED_TYPES):
        created, edit = _CREATED_TYPES[method.name], rewrite.edit(method)
        rewrite.replace(method.part("name"), f"{method.name}s")
        edit.replace(method.part("returns"), f"{created}[]")
        for returned in returned_by(method):
            edit.wrap(returned, f"new {created}[] {{ ", " }")
    for name, call in rewrite.calls_of(_COMPONENTS, *_CREATED_TYPES):
        ending = "s()" if statement_of(call) else "s()[0]"
        rewrite.edit(name, f"Replaced {name.name}() with {name.name}{ending}").splice(name.end, call.end, ending)
    for method in rewrite.overrides(_COMPONENTS, "GetObservationShape", "IsVisual", "IsVector"):
        _stop_overriding(rewrite, method)
    for name, call in rewrite.calls_of(
        ("ISensor", "VectorSensor", "CameraSensor", "RayPerceptionSensor"), "GetObservationShape"
    ):
        is_vector = receiver_of(access_of(name)) and rewrite.uses.is_a(
            rewrite.uses.owner_of(name), ("VectorSensor", "RayPerceptionSensor")
        )
        if indexing_of(call) and (is_vector or not rewrite.release.since("3.0")):
            edit = rewrite.edit(name, "Replaced GetObservationShape() with GetObservationSpec().Shape")
            edit.splice(name.start, call.end, "GetObservationSpec().Shape")


def _stop_overriding(rewrite: Rewrite, method: Node) -> None:
    """Removes an override that ML-Agents no longer calls, or makes it virtual if it is used or has comments."""
    is_used = len(rewrite.calls.family(method)) > 1 or rewrite.calls.references(method)
    if not is_used and not any(method.descendants("comment")):
        rewrite.edit(method, f"Removed {method.name}, which ML-Agents no longer calls").remove(method)
    elif len(rewrite.uses.members(rewrite.uses.class_around(method), method.name)) == 1 and body_of(method):
        edit = rewrite.edit(method, f"Stopped overriding {method.name}, which ML-Agents no longer calls")
        for modifier in (modifier for modifier in method.children("modifier") if modifier.text == "override"):
            edit.replace(modifier, "virtual")


def protect_side_channels(rewrite: Rewrite) -> None:
    """Changes a side channel's OnMessageReceived from public to protected."""
    for method in rewrite.overrides(["SideChannel"], "OnMessageReceived"):
        for modifier in (modifier for modifier in method.children("modifier") if modifier.text == "public"):
            rewrite.replace(modifier, "protected")
