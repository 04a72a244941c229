"""Marks the code that is affected because an agent now begins an episode as soon as it is enabled.

That happens whenever the Academy has stepped before: in a scene that is loaded later, and for an agent that is.
"""

from collections import defaultdict
from collections.abc import Iterator

from migrator.csharp.expressions import access_of, arguments_of, call_of, is_assigned, receiver_of
from migrator.csharp.flow import function_around
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.academy_class import ACADEMY_RESET, INITIALIZE_ACADEMY
from migrator.rules.csharp_api.academy_settings import step_limits
from migrator.rules.csharp_api.agent_code import (
    INITIALIZE,
    RESET,
    agent_classes,
    callbacks_of,
    described,
    is_same_game,
    loads_scenes,
    methods_of,
)
from migrator.rules.csharp_api.own_methods import does_nothing
from migrator.rules.csharp_api.rewrite import ACADEMY, AGENT, Rewrite
from migrator.rules.csharp_api.start_order import set_up_by

_SETTING_UP = ("Awake", "OnEnable", "Start", INITIALIZE_ACADEMY, ACADEMY_RESET, *INITIALIZE)


def mark_early_resets(rewrite: Rewrite) -> None:
    if not rewrite.crosses("0.15"):
        return
    enabled_later = _enabled_later(rewrite)
    for agent in agent_classes(rewrite):
        resets = [method for method in callbacks_of(rewrite, agent, RESET) if not does_nothing(method)]
        if not resets:
            continue
        place = next((enabled_later[base] for base in rewrite.uses.ancestry(agent) if base in enabled_later), None)
        if place:
            text = (
                f"This now also runs for an agent that is enabled while the game runs, as in {place}. It runs right "
                "then, before Start and before the code that follows. To skip it, return if CompletedEpisodes is 0."
            )
            rewrite.mark_change("0.15", resets[0], text)
        if loads_scenes(rewrite, resets[0]):
            _mark_what_is_not_ready(rewrite, agent, resets)


def _mark_what_is_not_ready(rewrite: Rewrite, agent: Type, resets: list[Node]) -> None:
    """Marks the first field that the reset needs from each method which runs later on a second load."""
    waking = [*methods_of(rewrite, agent, "Awake", "OnEnable"), *callbacks_of(rewrite, agent, INITIALIZE)]
    is_ready = {use.field for use in rewrite.effects.of(*waking) if use.kind == "set"}
    late = set_up_by(rewrite, resets, ("Start", ACADEMY_RESET, "Awake", "OnEnable"))
    for provider, use in {method: use for use, method in reversed(list(late)) if use.field not in is_ready}.items():
        if provider not in waking:
            text = (
                "In a scene that is loaded while the game runs, OnEpisodeBegin now runs as soon as the agent is "
                f"enabled, so {described(rewrite, provider)} may not have set `{use.name.name}` yet. Set it earlier, "
                "such as in the agent's Initialize."
            )
            rewrite.mark_change("0.14", use.name, text)


def _enabled_later(rewrite: Rewrite) -> dict[Type, str]:
    """Returns the classes of the agents that a script creates or switches on, each with the method that does."""
    agents = agent_classes(rewrite)
    by_field = {name: agent for agent in agents for name in rewrite.saved.fields_with_prefab_of(agent)}
    names = rewrite.calls.identifiers("Instantiate", "AddComponent", "SetActive", "enabled")
    places = {name: types for name in names if (types := list(filter(None, _enabled_by(rewrite, name, by_field))))}
    found: dict[Type, str] = {}
    for name in _run_during_play(rewrite, places):
        method = name.enclosing("method_declaration")
        for own in places[name]:
            if method and rewrite.uses.is_a(own, AGENT):
                same_game = (agent for agent in agents if is_same_game(name, rewrite.uses.declaration_of(agent)))
                for agent in [own] if own.declared else same_game:
                    found.setdefault(agent, described(rewrite, method))
    return found


def _run_during_play(rewrite: Rewrite, places: dict[Node, list[Type]]) -> list[Node]:
    """Returns those of the places that can run after the first step. Each comes with the classes that it enables.

    A component that is itself enabled that late sets itself up that late. So does the Start of one that AcademyReset
    creates, because Unity calls it only after the step.
    """
    uses = rewrite.uses
    places = {name: own for name, own in places.items() if any(one.declared or uses.is_a(one, AGENT) for one in own)}
    by_entry, pending = defaultdict[Node, list[Node]](list), list[Node]()

    def setting_up(name: Node, *methods: str) -> list[Node]:
        return [method for own in places[name] for method in methods_of(rewrite, own, *methods)]

    for name in places:
        for entry in rewrite.calls.entries(name):
            by_entry[entry].append(name)
            if entry.name not in _SETTING_UP or loads_scenes(rewrite, name) or _is_repeated_reset(rewrite, entry):
                pending.append(entry)
            elif entry.name == ACADEMY_RESET:
                pending += setting_up(name, "Start")
    late = set[Node]()
    while pending:
        for name in by_entry.pop(pending.pop(), ()):
            late.add(name)
            pending += setting_up(name, *_SETTING_UP)
    return [name for name in places if name in late]


def _is_repeated_reset(rewrite: Rewrite, method: Node) -> bool:
    """Tells whether this is an AcademyReset that the Academy's step limit or its `Done` runs again."""
    if method.name != ACADEMY_RESET:
        return False
    return bool(step_limits(rewrite, rewrite.uses.class_around(method)) or rewrite.members(ACADEMY, "Done"))


def _enabled_by(rewrite: Rewrite, name: Node, by_field: dict[str, Type]) -> Iterator[Type | None]:
    """Yields the types of the components that this use of one of Unity's members may create or switch on."""
    uses, call, access = rewrite.uses, call_of(name), access_of(name)
    arguments = arguments_of(call) if call else []
    if name.name == "enabled":
        if is_assigned(name) and access.parent.part("right").text != "false":
            yield uses.owner_of(name)
    elif name.name == "AddComponent":
        yield uses.type_of(call)
    elif name.name == "SetActive" and arguments and arguments[0].text != "false":
        game_object = receiver_of(access)
        if game_object and game_object.name == "gameObject":
            yield uses.owner_of(game_object.part("name"))
    elif name.name == "Instantiate" and arguments:
        original = arguments[0].field("expression") if arguments[0].kind == "element_access_expression" else None
        yield uses.type_of(arguments[0])
        yield by_field.get((original or arguments[0]).name)
        yield from _components_taken_from(rewrite, name)


def _components_taken_from(rewrite: Rewrite, instantiate: Node) -> Iterator[Type | None]:
    """Yields the `Sheep` of `var made = Instantiate(prefab); made.GetComponent<Sheep>()`."""
    function = function_around(instantiate)
    if function is None:
        return
    holder = instantiate.enclosing("variable_declarator", "assignment_expression")
    variable = (holder.field("name") or holder.part("left")).text if holder else None
    for name in function.descendants("identifier"):
        receiver = receiver_of(access_of(name)) if name.name.startswith("GetComponent") else None
        if receiver and (receiver.contains(instantiate) or receiver.text == variable):
            found = rewrite.uses.type_of(call_of(name))
            yield found.element or found if found else None
