"""Rewrites the ray casts that scripts make through RayPerceptionSensor, as the examples' RayPerception3D does."""

from collections import Counter

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    free_name,
    has_named_argument,
    member_around,
    receiver_of,
)
from migrator.csharp.flow import statement_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import Rewrite

_SENSOR = ("RayPerceptionSensor",)
_INPUT_FIELDS = ("RayLength", "Angles", "DetectableTags", "StartOffset", "EndOffset", "CastRadius", "Transform")
_SCALED_WARNING = (
    "The rays' length and radius now grow with the Transform's scale, and their length with a vertical offset."
)


def replace_perceive_static(rewrite: Rewrite) -> None:
    """Replaces `PerceiveStatic` of 0.12 to 0.14, which filled an array, with `Perceive` and a loop.

    Calls with named or further arguments are left to a person.
    """
    calls = list(rewrite.calls_of(_SENSOR, "PerceiveStatic"))
    per_method = Counter(member_around(call) for _, call in calls)
    for name, call in calls:
        is_unscaled = rewrite.comes_from_before(call, "0.14")
        statement, arguments = statement_of(call), arguments_of(call)
        inputs, others = arguments[: len(_INPUT_FIELDS)], arguments[len(_INPUT_FIELDS) :]
        # The tenth argument was legacyHitFractionBehavior, and became the layer mask in 0.14.
        is_known_form = len(others) == 2 or (len(others) == 3 and is_unscaled)
        if not (statement and is_known_form and _can_be_rearranged(statement, call, others)):
            continue
        sensor = receiver_of(access_of(name))
        if sensor and sensor.kind == "identifier":
            edit = rewrite.edit(call, "Replaced PerceiveStatic with Perceive")
            lines = _perceive(member_around(call), inputs, *others)
            if per_method[member_around(call)] > 1 and statement.parent.kind in ("block", "switch_section"):
                lines = ["{", *(f"\t{line}" for line in lines), "}"]
            edit.replace_statement(statement, lines)
            rewrite.needs(call, "UnityEngine")
            if is_unscaled:
                rewrite.to_review(statement, _SCALED_WARNING)


def _can_be_rearranged(statement: Node, call: Node, others: list[Node]) -> bool:
    """Tells whether the call is plain enough to rewrite.

    The new code reads the array and the flag once for each ray, so they must be names or literals.
    """
    cast_type, *repeated = others
    return (
        cast_type.name in ("Cast2D", "Cast3D")
        and all(argument.kind in ("identifier", "boolean_literal") for argument in repeated)
        and not has_named_argument(call)
        and not any(statement.descendants("comment"))
        and not statement.script.has_directive(statement.start, statement.end)
    )


def _perceive(
    scope: Node, inputs: list[Node], cast_type: Node, buffer: Node, is_legacy: Node | None = None
) -> list[str]:
    rays, outputs, ray = (free_name(scope, wish) for wish in ("rayInput", "rayOutputs", "ray"))
    zeroing = []
    if is_legacy and is_legacy.text != "false":
        condition = f"!{outputs}[{ray}].HitTaggedObject"
        if is_legacy.text != "true":
            condition = f"{as_operand(is_legacy)} && {condition}"
        zeroing = [f"\tif ({condition})", f"\t\t{outputs}[{ray}].HitFraction = 0f;"]
    return [
        f"var {rays} = new RayPerceptionInput",
        "{",
        *(f"\t{field} = {value.text}," for field, value in zip(_INPUT_FIELDS, inputs, strict=True)),
        f"\tCastType = RayPerceptionCastType.{cast_type.name},",
        "\tLayerMask = Physics.DefaultRaycastLayers,",
        "};",
        f"var {outputs} = RayPerceptionSensor.Perceive({rays}).RayOutputs;",
        f"System.Array.Clear({buffer.text}, 0, {buffer.text}.Length);",
        f"for (var {ray} = 0; {ray} < {outputs}.Length; {ray}++)",
        "{",
        *zeroing,
        f"\t{outputs}[{ray}].ToFloatArray({rays}.DetectableTags.Count, {ray}, {buffer.text});",
        "}",
    ]


def cast_rays_singly(rewrite: Rewrite) -> None:
    for name, call in rewrite.calls_of(_SENSOR, "Perceive"):
        if len(arguments := arguments_of(call)) == 1:
            rewrite.edit(name, "Told Perceive not to batch its rays").wrap(arguments[0], "", ", batched: false")
