"""Keeps or marks the code of the team's sensors that writes observations, whose layout changed in 3.0."""

from migrator.csharp.expressions import access_of, arguments_of, call_of, indexing_of, member_access, receiver_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import methods_of
from migrator.rules.csharp_api.rewrite import Rewrite

_WRITER = ["ObservationWriter"]
_FLAT = (
    "From ML-Agents 3.0 on, one index fills only a vector. In a sensor with two or three dimensions, agents that "
    "share a model now overwrite each other's values. Write each value with one index for each dimension."
)
_RANKS = {"Vector": 1, "VariableLength": 2, "Visual": 3}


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


def mark_flat_writes(rewrite: Rewrite) -> None:
    """Marks `writer[i]`, `AddList` and `Add` in a sensor whose observation has more than one dimension."""
    if not rewrite.crosses("3.0"):
        return
    for sensor in rewrite.uses.heirs("ISensor"):
        if _may_have_several_dimensions(rewrite, sensor):
            names = rewrite.calls.names_run_by(*methods_of(rewrite, sensor, "Write"))
            flat = (
                name
                for name in names
                if _is_flat_write(name) and rewrite.uses.is_a(rewrite.uses.type_of(name), _WRITER)
            )
            if first := next(flat, None):
                rewrite.mark_change("3.0", first, _FLAT)


def _is_flat_write(writer: Node) -> bool:
    indexing, taken = indexing_of(writer), member_access(writer)
    return len(arguments_of(indexing)) == 1 if indexing else taken is not None and taken.name in ("AddList", "Add")


def _may_have_several_dimensions(rewrite: Rewrite, sensor: Type) -> bool:
    """Tells whether the code that makes the sensor's spec is not seen to make only vectors."""
    specs = methods_of(rewrite, sensor, "GetObservationSpec")
    fields = {use.field for use in rewrite.effects.of(*specs)}
    writes = (access_of(name).parent for field in fields for name in rewrite.effects.writes_of(field))
    names = list(rewrite.calls.names_run_by(*specs, *fields, *writes))
    ranks = {_RANKS[name.name] for name in names if name.name in _RANKS and call_of(name)}
    shapes = (name.parent.parent for name in names if name.name == "InplaceArray")
    ranks |= {len(arguments_of(shape)) for shape in shapes if shape.kind == "object_creation_expression"}
    return bool(specs) and ranks != {1}
