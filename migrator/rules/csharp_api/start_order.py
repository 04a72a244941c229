"""Keeps or marks the code that depends on the order in which agents and other scripts start."""

import re
from collections.abc import Collection, Iterator

from migrator.csharp.effects import FieldUse, needed, written
from migrator.csharp.expressions import access_of, is_assigned, operator_of
from migrator.csharp.flow import function_around
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.mlagents.releases import AGENTS_ORDER
from migrator.rules.csharp_api.academy_class import INITIALIZE_ACADEMY
from migrator.rules.csharp_api.agent_code import INITIALIZE, agent_classes, callbacks_of, described, methods_of
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_AGENTS_FIRST = "2.3"
"""The release that gave Agent an execution order."""
_EARLIER = "[DefaultExecutionOrder(-100)]"
_WAKING = ("Awake", "OnEnable")
_CREATING = ("CreateSensor", "CreateSensors")
_ORDER_IN_CODE = re.compile(r"DefaultExecutionOrder\w*\s*\(\s*(-?\d+)?")
_ORDER_IN_META = re.compile(rb"\n +executionOrder: (-?[1-9]\d{0,8})")
_READ_AS_AGENTS_START = {
    "BrainParameters": "VectorObservationSize NumStackedVectorObservations ActionSpec VectorActionSize",
    "RayPerceptionSensorComponent2D": "RaysPerDirection DetectableTags ObservationStacks",
    "RayPerceptionSensorComponent3D": "RaysPerDirection DetectableTags ObservationStacks",
    "CameraSensorComponent": "Width Height Grayscale ObservationStacks",
    "RenderTextureSensorComponent": "RenderTexture Grayscale ObservationStacks",
    "BufferSensorComponent": "ObservableSize MaxNumObservables",
    "GridSensorComponent": "GridSize CellScale DetectableTags",
}


def set_up_by(rewrite: Rewrite, code: list[Node], methods: Collection[str]) -> Iterator[tuple[FieldUse, Node]]:
    """Yields each field that the code needs and does not set itself, with a method of these names that sets it."""
    uses = rewrite.effects.of(*code)
    set_here = {use.field for use in uses if use.kind == "set" or operator_of(access_of(use.name).parent) == "??="}
    wanted = [use for use in needed(uses) if use.field not in set_here]
    # One search for all fields, because through a library's interfaces each may reach most of the project.
    callers = rewrite.calls.callers(*(write for use in wanted for write in rewrite.effects.writes_of(use.field)))
    providers = [caller for caller in callers if caller.name in methods and caller not in code]
    for use in wanted:
        yield from ((use, provider) for provider in providers if use.field in rewrite.effects.written_by(provider))


def _waking_code(rewrite: Rewrite, agent: Type) -> list[Node]:
    return [*methods_of(rewrite, agent, *_WAKING), *callbacks_of(rewrite, agent, INITIALIZE)]


def start_academy_first(rewrite: Rewrite) -> None:
    """Has an Academy class wake before the agents, if they use what its InitializeAcademy sets up."""
    if not rewrite.named(INITIALIZE_ACADEMY):
        return
    academies = dict[Type | None, None]()
    for agent in agent_classes(rewrite):
        for _, method in set_up_by(rewrite, _waking_code(rewrite, agent), [INITIALIZE_ACADEMY]):
            academies[rewrite.uses.class_around(method)] = None
    for academy in filter(None, academies):
        if _execution_order(rewrite, academy) is None and rewrite.comes_from_before(
            declaration := rewrite.uses.declaration_of(academy), "0.14"
        ):
            edit = rewrite.edit(declaration, "Let the class start before the agents, which use what it sets up")
            edit.insert_before(declaration, [_EARLIER], is_below_comments=True)


def mark_agents_starting_first(rewrite: Rewrite) -> None:
    """Marks what an agent needs from another script's start, which now always comes after its own."""
    if not rewrite.crosses(_AGENTS_FIRST):
        return
    for agent in agent_classes(rewrite):
        if _execution_order(rewrite, agent) is not None:
            continue
        waking, starting = _waking_code(rewrite, agent), methods_of(rewrite, agent, "Start")
        has_already = written(rewrite.effects.of(*waking)) if starting else set()
        late = [*set_up_by(rewrite, waking, _WAKING), *set_up_by(rewrite, starting, ["Start"])]
        late = [
            (use, method) for use, method in late if use.field not in has_already and not _awaits_sensor(rewrite, use)
        ]
        for provider, use in {method: use for use, method in reversed(late)}.items():
            if (own := rewrite.uses.class_around(provider)) and _was_in_time(rewrite, own):
                text = (
                    f"Agents now start before other scripts, so {described(rewrite, provider)} has not yet set "
                    f"`{use.name.name}` here. Put {_EARLIER} on {own.name}."
                )
                rewrite.mark_change(_AGENTS_FIRST, use.name, text)
    _mark_late_sizes(rewrite)


def _awaits_sensor(rewrite: Rewrite, use: FieldUse) -> bool:
    """Tells whether this tests a field for null that is set anyway, when ML-Agents creates the agent's sensors."""
    test = access_of(use.name).parent
    if operator_of(test) not in ("==", "!=") or not test.child("null_literal"):
        return False
    setters = filter(None, map(function_around, rewrite.effects.writes_of(use.field)))
    return any(setter.name in _CREATING and rewrite.calls.is_callback(setter) for setter in setters)


def _mark_late_sizes(rewrite: Rewrite) -> None:
    for owner, names in _READ_AS_AGENTS_START.items():
        for name in filter(is_assigned, rewrite.members([owner], *names.split())):
            for entry in rewrite.calls.entries(name):
                if entry.name in _WAKING and (own := rewrite.uses.class_around(entry)) and _was_in_time(rewrite, own):
                    text = (
                        "Agents now start before other scripts, so their sensors and actions are created before "
                        f"{described(rewrite, entry)} sets this. Put {_EARLIER} on {own.name}."
                    )
                    rewrite.mark_change(_AGENTS_FIRST, name, text)


def _was_in_time(rewrite: Rewrite, own: Type) -> bool:
    """Tells whether a component could start before the agents, and no longer does."""
    uses = rewrite.uses
    is_component = not uses.is_a(own, (*AGENT, "ScriptableObject", "Editor", "EditorWindow"))
    return is_component and AGENTS_ORDER <= (_execution_order(rewrite, own) or 0) <= 0


def _execution_order(rewrite: Rewrite, own: Type) -> int | None:
    """Returns the order that the project's settings or an attribute give a class. An unreadable one counts as 0."""
    declarations = [rewrite.uses.declaration_of(base) for base in rewrite.uses.ancestry(own) if base.declared]
    if in_settings := _ORDER_IN_META.search(rewrite.meta_of(declarations[0])):
        return int(in_settings[1])
    attributes = (listed.text for declaration in declarations for listed in declaration.children("attribute_list"))
    return next((int(found[1] or 0) for text in attributes if (found := _ORDER_IN_CODE.search(text))), None)
