"""Turns a class that derives from Academy into a MonoBehaviour, which keeps its file, its GUID and its fields."""

from collections import defaultdict

from migrator.csharp.expressions import access_of, free_name
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import loads_scenes, methods_of
from migrator.rules.csharp_api.own_methods import (
    INSTANCE,
    add_to_messages,
    does_nothing,
    first_overrides,
    is_alone,
    joined,
    remove_if_empty,
    stop_overriding,
    subscriptions,
)
from migrator.rules.csharp_api.rewrite import ACADEMY, Rewrite

INITIALIZE_ACADEMY, ACADEMY_STEP, ACADEMY_RESET = "InitializeAcademy", "AcademyStep", "AcademyReset"

_RESET_ON_LOAD = [
    "// OnEnvironmentReset is not raised for a scene that is loaded after the first step.",
    f"if ({INSTANCE}.TotalStepCount > 0)",
    f"\t{ACADEMY_RESET}();",
]


def replace_callbacks(rewrite: Rewrite) -> None:
    for method in first_overrides(rewrite, ACADEMY, "OnDestroy"):
        stop_overriding(rewrite, method)
    callbacks = defaultdict[Type, list[Node]](list)
    for method in first_overrides(rewrite, ACADEMY, INITIALIZE_ACADEMY, ACADEMY_STEP, ACADEMY_RESET):
        if remove_if_empty(rewrite, method):
            continue
        if all(map(does_nothing, rewrite.calls.family(method))):
            stop_overriding(rewrite, method)
        elif academy := rewrite.uses.class_around(method):
            callbacks[academy].append(method)
    for academy, methods in callbacks.items():
        _connect(rewrite, academy, methods)


def _connect(rewrite: Rewrite, academy: Type, callbacks: list[Node]) -> None:
    """Has Unity or the Academy's events call the callbacks.

    AcademyStep goes on AgentPreStep. FixedUpdate could run before the first reset, and before or after any step.
    """
    messages, handlers, adapter = dict[str, list[str]](), dict[str, str](), list[str]()
    for method in callbacks:
        is_free = is_alone(rewrite, method)
        becomes_awake = method.name == INITIALIZE_ACADEMY and is_free and not methods_of(rewrite, academy, "Awake")
        stop_overriding(rewrite, method, is_private=becomes_awake)
        if becomes_awake:
            rewrite.replace(method.part("name"), "Awake")
        elif method.name == INITIALIZE_ACADEMY:
            messages["Awake"] = [f"{method.name}();"]
        elif method.name == ACADEMY_RESET:
            handlers["OnEnvironmentReset"] = ACADEMY_RESET
            if loads_scenes(rewrite, method):
                messages["Start"] = _RESET_ON_LOAD
        elif is_free:
            handlers["AgentPreStep"] = ACADEMY_STEP
            rewrite.edit(method).replace(method.part("parameters"), f"(int {free_name(method, 'academyStep')})")
        else:
            handlers["AgentPreStep"] = name = free_name(method.parent, "BeforeAgentsStep")
            adapter = [f"void {name}(int academyStep) => {ACADEMY_STEP}();"]
    if handlers:
        messages |= subscriptions(handlers)
    edit = rewrite.edit(callbacks[0], "Connected the Academy's callbacks" if messages else "")
    if members := joined(add_to_messages(rewrite, academy, messages, at_end=True), adapter):
        edit.append_members(callbacks[0].parent.parent, members)


def derive_from_mono_behaviour(rewrite: Rewrite) -> None:
    for name in rewrite.named(*ACADEMY):
        if access_of(name).parent.kind == "base_list" and rewrite.uses.is_sdk_type(name):
            rewrite.replace(access_of(name), "MonoBehaviour")
            rewrite.needs(name, "UnityEngine")
            if (academy := rewrite.uses.class_around(name)) and academy.declared:
                rewrite.record_entry.academies.append(academy.declared.full_name)
