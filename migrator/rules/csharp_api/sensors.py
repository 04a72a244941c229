"""Updates the team's own sensors, actuators and side channels to the interfaces of the target release."""

from migrator.csharp.expressions import access_of, arguments_of, body_of, indexing_of, items_of, receiver_of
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
        body = ["var shape = GetObservationShape();", "return shape.Length == 3"]
        body += [f"\t? {_visual('shape[0]', 'shape[1]', 'shape[2]')}", "\t: ObservationSpec.Vector(shape[0]);"]
    edit.add_member(old, [f"public {name.removeprefix('Get')} {name}()", "{", *(f"\t{line}" for line in body), "}"])


def _spec_for(returned: Node) -> str | None:
    """Returns the C# spec that equals a literal shape or compression type, or None for any other expression."""
    sizes = [size.text for size in items_of(returned) or ()]
    if len(sizes) in (1, 3):
        return _visual(*sizes) if len(sizes) == 3 else f"ObservationSpec.Vector({sizes[0]})"
    if returned.text.startswith("SensorCompressionType."):
        return "CompressionSpec.Default()" if returned.name == "None" else f"new CompressionSpec({returned.text})"
    return None


def _visual(height: str, width: str, channels: str) -> str:
    return f"ObservationSpec.Visual(height: {height}, width: {width}, channels: {channels})"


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
    uses, edit = (
        rewrite.uses,
        rewrite.edit(method, f"Stopped overriding {method.name}, which ML-Agents no longer calls"),
    )
    is_overridden = len(rewrite.calls.family(method)) > 1
    if not is_overridden and not rewrite.calls.references(method) and not any(method.descendants("comment")):
        edit.remove(method)
    elif len(uses.members(uses.class_around(method), method.name)) == 1 and body_of(method):
        for modifier in (modifier for modifier in method.children("modifier") if modifier.text == "override"):
            edit.replace(modifier, "virtual")


def put_channel_first(rewrite: Rewrite) -> None:
    """Names the arguments of `ObservationSpec.Visual` and of the `ObservationWriter` indexer.

    From 3.0 on the channel comes first. Named arguments are right in every release, and a later run leaves them alone.
    """
    for _, call in rewrite.calls_of(["ObservationSpec"], "Visual"):
        _name_arguments(rewrite, call, "height", "width", "channels", "obsType")
    for script in rewrite.scripts:
        if b"ObservationWriter" not in script.source:
            continue
        for indexing in script.indexings():
            if len(arguments_of(indexing)) != 3:
                continue
            if rewrite.uses.is_a(rewrite.uses.type_of(receiver_of(indexing)), ["ObservationWriter"]):
                _name_arguments(rewrite, indexing, "h", "w", "ch")


def _name_arguments(rewrite: Rewrite, call: Node, *names: str) -> None:
    arguments = (argument.parent for argument in arguments_of(call))
    unnamed = [(argument, name) for argument, name in zip(arguments, names, strict=False) if not argument.field("name")]
    if not unnamed or unnamed[0][1] != names[0]:
        return
    origin = rewrite.origin_of(call)
    if origin and origin.since("3.0"):
        return
    if origin is None or rewrite.may_mix_releases(call):
        rewrite.to_review(call, "From ML-Agents 3.0 on the channel comes first. If this was written earlier, turn it.")
        return
    for argument, name in unnamed:
        rewrite.edit(call, "Named the arguments, as the channel now comes first").wrap(argument, f"{name}: ")


def protect_side_channels(rewrite: Rewrite) -> None:
    """Changes a side channel's OnMessageReceived from public to protected."""
    for method in rewrite.overrides(["SideChannel"], "OnMessageReceived"):
        for modifier in (modifier for modifier in method.children("modifier") if modifier.text == "public"):
            rewrite.replace(modifier, "protected")
