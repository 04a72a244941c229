"""Carries what the Academy itself did into the team's class: its step limit, its `Done`, and its time scale in play."""

from migrator.csharp.edits import Lines
from migrator.csharp.expressions import access_of, free_name, is_assigned, is_declared_here, receiver_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.academy_class import ACADEMY_RESET
from migrator.rules.csharp_api.agent_code import (
    ENDINGS,
    agent_classes,
    first_own_class,
    is_same_game,
    loads_scenes,
    methods_of,
)
from migrator.rules.csharp_api.old_settings import CONFIGURATIONS, FRAME_RATE, RESET_ON_DONE, STEP_LIMIT
from migrator.rules.csharp_api.own_methods import INSTANCE, add_to_messages, does_nothing, joined, method_lines
from migrator.rules.csharp_api.rewrite import ACADEMY, AGENT, Rewrite
from migrator.wording import listed

_CAPTURE_RATE = 60
_COUNTER = "stepsSinceReset"


def keep_resets(rewrite: Rewrite) -> None:
    """Lets the class reset the scene and all agents, as the Academy did at its step limit and after `Done`."""
    academies = _academies(rewrite)
    used = dict[Type, set[str]]()
    for name in rewrite.members(ACADEMY, "Done", "IsDone"):
        academy = first_own_class(rewrite, rewrite.uses.owner_of(name), ACADEMY) or _find(rewrite, name, academies)
        if academy in academies:
            used.setdefault(academy, set()).add(name.name)
    for academy in academies:
        declaration = rewrite.uses.declaration_of(academy)
        limits = step_limits(rewrite, academy)
        if limits or academy in used:
            _add_reset(rewrite, academy, bool(limits), used.get(academy, set()))
        if limits and not _has_other_endings(rewrite, declaration):
            text = (
                f"Only this class ends the agents' episodes, after the {listed(limits)} steps of the Academy's Max "
                "Steps. A scene now also runs without it, so keep it in each scene, or give the agents a Max Step."
            )
            rewrite.to_review(declaration, text)


def _has_other_endings(rewrite: Rewrite, academy: Node) -> bool:
    """Tells whether the game's agents have a step limit of their own, or a script ends their episodes."""
    saved = (one for agent in agent_classes(rewrite, academy) for one in rewrite.saved.agents_of(agent))
    endings = rewrite.members(AGENT, *ENDINGS)
    return any(one.max_step for one in saved) or any(is_same_game(name, academy) for name in endings)


def resets_itself(rewrite: Rewrite, near: Node) -> bool:
    """Tells whether `keep_resets` has given an Academy class of this game its step limit or its `Done`."""
    declared = filter(is_declared_here, rewrite.calls.identifiers(_COUNTER, "Done"))
    classes = (rewrite.uses.class_around(name) for name in declared if is_same_game(name, near))
    return any(rewrite.uses.is_a(own, ACADEMY) for own in classes)


def step_limits(rewrite: Rewrite, academy: Type | None) -> list[str]:
    """Returns the values of Max Steps that scenes gave this Academy class. From 0.10 on, it had no effect."""
    if academy is None or not rewrite.comes_from_before(rewrite.uses.declaration_of(academy), "0.10"):
        return []
    return [limit for limit in rewrite.settings(academy, STEP_LIMIT) if float(limit) > 0]


def _academies(rewrite: Rewrite) -> list[Type]:
    """Returns the classes that still derive directly from Academy."""
    bases = (name for name in rewrite.named(*ACADEMY) if access_of(name).parent.kind == "base_list")
    return [own for name in bases if rewrite.uses.is_sdk_type(name) and (own := rewrite.uses.class_around(name))]


def _find(rewrite: Rewrite, name: Node, academies: list[Type]) -> Type | None:
    """Lets a call on a plain Academy search for the team's class, if the game has only one."""
    own = [academy for academy in academies if is_same_game(name, rewrite.uses.declaration_of(academy))]
    receiver = receiver_of(access_of(name))
    if len(own) != 1 or own[0].declared is None or receiver is None:
        return None
    prefix = "" if rewrite.is_unity_object(name) else "UnityEngine.Object."
    rewrite.replace(receiver, f"{prefix}FindObjectOfType<{own[0].declared.full_name}>()")
    return own[0]


def _add_reset(rewrite: Rewrite, academy: Type, has_limit: bool, methods: set[str]) -> None:
    declaration = rewrite.uses.declaration_of(academy)
    limit, count, flag = (free_name(declaration, wish) for wish in (STEP_LIMIT, _COUNTER, "isDone"))
    fields, conditions, clearing, members = list[str](), list[str](), list[str](), list[Lines]()
    if methods:
        fields, conditions, clearing = [f"bool {flag};"], [flag], [f"{flag} = false;"]
        members.append([f"public void Done() => {flag} = true;"])
    if "IsDone" in methods:
        members.append([f"public bool IsDone() => {flag};"])
    if has_limit:
        former = "" if limit == STEP_LIMIT else f', UnityEngine.Serialization.FormerlySerializedAs("{STEP_LIMIT}")'
        fields += [f"[SerializeField{former}] int {limit};", f"int {count};"]
        conditions.append(f"({limit} > 0 && {count} >= {limit})" if methods else f"{limit} > 0 && {count} >= {limit}")
        clearing.append(f"{count} = 0;")
    heirs = [heir for heir in rewrite.uses.heirs("Academy") if academy in rewrite.uses.ancestry(heir)]
    if not all(does_nothing(method) for heir in heirs for method in methods_of(rewrite, heir, ACADEMY_RESET)):
        clearing.append(f"{ACADEMY_RESET}();")
        if not methods_of(rewrite, academy, ACADEMY_RESET):
            members.append([f"public override void {ACADEMY_RESET}() {{ }}"])
    ending = "EpisodeInterrupted" if not methods and rewrite.release.since("1.4") else "EndEpisode"
    # The search also finds agents that are switched off. One that never ran has no sensors, and would throw.
    each = method_lines(
        "foreach (var agent in FindObjectsOfType<Agent>())", ["if (agent.enabled)", f"\tagent.{ending}();"]
    )
    resetting = [*clearing, *each]
    lines = [*method_lines(f"if ({' || '.join(conditions)})", resetting), *([f"{count}++;"] if has_limit else [])]
    edit = rewrite.edit(declaration, "Let the class reset all agents, as the Academy did")
    edit.append_members(
        declaration, joined(fields, *members, add_to_messages(rewrite, academy, {"FixedUpdate": lines}))
    )
    saved = (one for agent in agent_classes(rewrite, declaration) for one in rewrite.saved.agents_of(agent))
    if any(one.decision_period is None for one in saved):
        text = f"{ending} withdraws a request for a decision. Ask again for the agents that decide on demand."
        rewrite.to_review(declaration, text)
    if waiting := _not_reset_at_once(rewrite, declaration):
        text = (
            f"{ending} resets an agent at once, but agents of {listed(waiting)} stopped instead, or scripts ask them "
            "IsDone. For those, call the class's own Done here. If it has none, disable the agent."
        )
        rewrite.to_review(declaration, text)


def _not_reset_at_once(rewrite: Rewrite, academy: Node) -> list[str]:
    """Returns the game's agent classes that had Reset On Done off, or that scripts ask `IsDone`."""
    asked = {rewrite.uses.owner_of(name) for name in rewrite.members(AGENT, "IsDone")}
    names = []
    for agent in agent_classes(rewrite, academy):
        # An earlier upgrade may have rewritten the agent, if the Academy's script comes from an older branch.
        is_asked = agent in asked or (rewrite.follows_an_upgrade and methods_of(rewrite, agent, "IsDone"))
        full_name = agent.declared.full_name if agent.declared else ""
        if is_asked or "0" in rewrite.old_settings.of(full_name, RESET_ON_DONE, False, with_recorded=True):
            names.append(agent.name)
    return names


def keep_time_scale(rewrite: Rewrite) -> None:
    """Sets the time scale that the Academy gave a game without a trainer. It did so after InitializeAcademy."""
    for academy in _academies(rewrite):
        declaration = rewrite.uses.declaration_of(academy)
        scales = {scale: key for key in CONFIGURATIONS for scale in rewrite.settings(academy, key)}
        if not scales or not rewrite.comes_from_before(declaration, "0.13"):
            continue
        if set(map(float, scales)) == {1} and not _may_start_at_another_scale(rewrite, academy):
            continue
        if len(scales) == 1:
            members, scale = list[str](), f"{next(iter(scales))}f"
        else:
            members, scale = _saved_configuration(declaration, set(scales.values()))
        lines = [f"if (!{INSTANCE}.IsCommunicatorOn)", f"\tTime.timeScale = {scale};"]
        edit = rewrite.edit(declaration, "Set the time scale that the Academy had for play")
        for heir in rewrite.uses.heirs("Academy"):
            _add_to_own_awake(rewrite, academy, heir, lines)
        if added := joined(members, add_to_messages(rewrite, academy, {"Awake": lines}, at_end=True)):
            edit.append_members(declaration, added)


def mark_frame_rate(rewrite: Rewrite) -> None:
    """Marks a game whose speed came from its frame rate. At 60 frames a second, that was the same as real time."""
    for academy in _academies(rewrite):
        declaration = rewrite.uses.declaration_of(academy)
        rates = [rate for rate in rewrite.settings(academy, FRAME_RATE) if float(rate) != _CAPTURE_RATE]
        if rates and rewrite.comes_from_before(declaration, "0.13"):
            text = (
                f"The Academy set Time.captureFramerate to {_CAPTURE_RATE}, so the game's speed followed its Target "
                f"Frame Rate of {listed(rates)}. Now it plays in real time. For the old speed, set "
                "Time.captureFramerate and Application.targetFrameRate in Awake."
            )
            rewrite.to_review(declaration, text)


def _add_to_own_awake(rewrite: Rewrite, academy: Type, heir: Type, lines: Lines) -> None:
    """Puts the lines into a subclass's own Awake too, which Unity calls in place of its base class's."""
    awakes = methods_of(rewrite, heir, "Awake")
    if academy in rewrite.uses.ancestry(heir)[1:] and any(rewrite.uses.class_around(one) == heir for one in awakes):
        add_to_messages(rewrite, heir, {"Awake": lines}, at_end=True)


def _may_start_at_another_scale(rewrite: Rewrite, academy: Type) -> bool:
    """Tells whether a script sets a time scale that the Academy used to take back, as when a paused game restarts."""
    declaration = rewrite.uses.declaration_of(academy)
    if loads_scenes(rewrite, declaration):
        names = [name for name in rewrite.calls.identifiers("timeScale") if is_same_game(name, declaration)]
    else:
        names = list(rewrite.calls.names_run_by(*methods_of(rewrite, academy, "Awake")))
    return any(access_of(name).text.endswith("Time.timeScale") and is_assigned(name) for name in names)


def _saved_configuration(declaration: Node, keys: set[str]) -> tuple[list[str], str]:
    """Returns a field under the Academy's own key, which keeps each scene's time scale, and the code that reads it."""
    key, kind = min(keys), free_name(declaration, "PlaySettings")
    former = "".join(f', UnityEngine.Serialization.FormerlySerializedAs("{other}")' for other in keys - {key})
    settings = ["[System.Serializable]", *method_lines(f"protected class {kind}", ["public float timeScale = 1f;"])]
    return joined(settings, [f"[SerializeField{former}] protected {kind} {key} = new {kind}();"]), f"{key}.timeScale"
