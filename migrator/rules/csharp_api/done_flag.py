"""Gives an agent class its own `Done`, where scripts ask `IsDone` or the agent stopped in place of a reset.

Both need the time between `Done` and the next step, which ML-Agents no longer has.
"""

from collections import Counter, defaultdict

from migrator.csharp.expressions import access_of, free_name, is_own_member, receiver_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.mlagents.api import RESETS_FIELD
from migrator.rules.csharp_api.agent_code import (
    agent_classes,
    first_own_class,
    given_step_limit,
    is_in_examples,
    is_same_game,
    methods_of,
)
from migrator.rules.csharp_api.old_settings import RESET_ON_DONE
from migrator.rules.csharp_api.own_methods import (
    INSTANCE,
    add_to_messages,
    does_nothing,
    first_overrides,
    joined,
    method_lines,
    remove_if_empty,
    stop_overriding,
    subscriptions,
)
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.wording import listed

_ON_DONE = "AgentOnDone"
_JOINS_SCENES = ("Additive", "LoadLevelAdditive", "DontDestroyOnLoad", "Addressables")
_STOP, _RESET, _EITHER = "StopIfDone", "ResetIfDone", "FinishIfDone"
_PURPOSES = {
    _STOP: "Stops the agent before its next step, without a reset, until it is enabled again.",
    _RESET: "Ends the episode before the next decision. EndEpisode would end it at once.",
    _EITHER: f"Ends the episode before the next decision, or without {RESETS_FIELD} stops the agent.",
}
"""The handlers that a class can get, each with the comment for its `Done`."""
_ALREADY_RESET = (
    "// At Max Step, ML-Agents has ended the episode itself.",
    "if (StepCount == 0 && CompletedEpisodes > 0)",
)
_NO_LONGER_STOPS = (
    "Agents of this class that had Reset On Done off stopped when their episode ended, and AgentOnDone ran. Now they "
    "are reset. For those, disable the agent and call AgentOnDone in place of EndEpisode."
)
_ON_DEMAND = (
    "An agent that decides on demand loses a request that it made between Done and the end of its episode. Call "
    "RequestDecision in OnEpisodeBegin if it needs one."
)


def add_own_done(rewrite: Rewrite) -> None:
    if not rewrite.crosses("0.14"):
        return
    uses, by_class = rewrite.uses, defaultdict[Type | None, list[Node]](list)
    roots = [agent for agent in agent_classes(rewrite) if first_own_class(rewrite, agent, AGENT) == agent]
    for name in rewrite.members(AGENT, "Done", "IsDone"):
        owner = uses.class_around(name) if is_own_member(name) else uses.owner_of(name)
        by_class[first_own_class(rewrite, owner, AGENT)].append(name)
    on_plain_agents, candidates = by_class.pop(None, []), defaultdict[Node, list[Type]](list)
    roots_by_game = Counter(is_in_examples(uses.declaration_of(root)) for root in roots)
    limited = {first_own_class(rewrite, own, AGENT) for own in given_step_limit(rewrite)}
    for root in roots:
        declaration = uses.declaration_of(root)
        plain = [name for name in on_plain_agents if is_same_game(name, declaration)]
        is_only = roots_by_game[is_in_examples(declaration)] == 1
        is_asked = any(name.name == "IsDone" for name in (*by_class[root], *(plain if is_only else ())))
        has_limit = root in limited or any(saved.max_step > 0 for saved in rewrite.saved.agents_of(root))
        can_end = bool(by_class[root] or plain) or has_limit
        saved = rewrite.settings(root, RESET_ON_DONE) if can_end else []
        stops, resets = "0" in saved, saved != ["0"]
        if (is_asked or stops) and _can_have_flag(rewrite, root):
            _add_flag(rewrite, root, is_asked, _EITHER if stops and resets else _STOP if stops else _RESET, has_limit)
            for name in by_class[root]:
                if (receiver := receiver_of(access_of(name))) and receiver.kind == "base":
                    rewrite.replace_member(name, name.text)
        elif not _got_flag_earlier(rewrite, root):
            if stops:
                rewrite.mark_change("0.14", declaration, _NO_LONGER_STOPS)
            continue
        for name in plain:
            if is_only:
                _redirect(rewrite, name, root)
            elif name.name == "Done" and _may_meet(rewrite, name, root):
                candidates[name].append(root)
    for name, classes in candidates.items():
        text = f"EndEpisode resets an agent at once. For an agent of {listed(own.name for own in classes)}, call the"
        rewrite.to_review(name, f"{text} class's own Done instead, which waits for the next step.")


def _may_meet(rewrite: Rewrite, name: Node, agent: Type) -> bool:
    """Tells whether the code may get an agent of this class. It cannot if the two share no scene or prefab."""
    if any(is_same_game(name, joining) for joining in rewrite.calls.identifiers(*_JOINS_SCENES)):
        return True
    with_agent = _files_with(rewrite, agent)
    with_code = [_files_with(rewrite, rewrite.uses.class_around(entry)) for entry in rewrite.calls.entries(name)]
    return not (with_agent and with_code and all(files and files.isdisjoint(with_agent) for files in with_code))


def _files_with(rewrite: Rewrite, own: Type | None) -> set[str]:
    """Returns the scenes and prefabs with this class, or none if a script can load it into any of them."""
    paths = rewrite.scene_counts.files_with([own, *rewrite.uses.subclasses(own)] if own else [])
    return set() if any("/Resources/" in path for path in paths) else paths


def _can_have_flag(rewrite: Rewrite, agent: Type) -> bool:
    declaration = rewrite.uses.declaration_of(agent)
    is_taken = any(rewrite.uses.members(agent, name) for name in ("Done", "IsDone", RESETS_FIELD))
    return not is_taken and rewrite.may_write(declaration) and rewrite.comes_from_before(declaration, "0.14")


def _got_flag_earlier(rewrite: Rewrite, agent: Type) -> bool:
    return rewrite.follows_an_upgrade and bool(methods_of(rewrite, agent, *_PURPOSES))


def _redirect(rewrite: Rewrite, name: Node, agent: Type) -> None:
    """Lets a use on a plain Agent reach the own method of the game's only agent class."""
    receiver = receiver_of(access_of(name))
    if receiver and agent.declared:
        edit = rewrite.edit(name, f"Called {name.name} of {agent.name}")
        edit.wrap_operand(receiver, f"(({agent.declared.full_name})", ")")


def _add_flag(rewrite: Rewrite, agent: Type, is_asked: bool, kind: str, has_limit: bool) -> None:
    """If some of the agents stopped and others were reset, a field tells which. `script-values` fills it in."""
    declaration = rewrite.uses.declaration_of(agent)
    stops, resets = kind != _RESET, kind != _STOP
    flag, handler = free_name(declaration, "isDone"), free_name(declaration, kind)
    setting = [f"[SerializeField] bool {RESETS_FIELD} = true;"] if kind == _EITHER else []
    members = [[*setting, f"bool {flag};"], [f"// {_PURPOSES[kind]}", f"public void Done() => {flag} = true;"]]
    if is_asked:
        members.append([f"public bool IsDone() => {flag};"])
    family = [agent, *rewrite.uses.subclasses(agent)]
    has_on_done = not all(does_nothing(one) for own in family for one in methods_of(rewrite, own, _ON_DONE))
    if stops and has_on_done and not methods_of(rewrite, agent, _ON_DONE):
        members.append([f"public override void {_ON_DONE}() {{ }}"])
    body = [*_ALREADY_RESET, f"\t{flag} = false;"] if resets and has_limit else []
    if resets:
        body += _resetting(rewrite, agent, flag, [RESETS_FIELD] if stops else [])
    if stops:
        body += _stopping(flag, handler, has_on_done, has_limit, [f"!{RESETS_FIELD}"] if resets else [])
    if kind == _EITHER:
        rewrite.needs(declaration, "UnityEngine")
    messages = add_to_messages(rewrite, agent, subscriptions({"AgentPreStep": handler}))
    edit = rewrite.edit(declaration, "Gave the agent a Done of its own, which waits for the next step")
    edit.append_members(declaration, joined(*members, messages, method_lines(f"void {handler}(int academyStep)", body)))
    if resets and any(saved.decision_period is None for saved in rewrite.saved.agents_of(agent)):
        requests = (name for name, _ in rewrite.calls_of(AGENT, "RequestDecision"))
        if any(rewrite.uses.owner_of(name) in (*family, Type("Agent")) for name in requests):
            rewrite.to_review(declaration, _ON_DEMAND)


def _stopping(flag: str, handler: str, has_on_done: bool, has_limit: bool, guards: list[str]) -> list[str]:
    """Returns the code that takes the agent off the Academy's steps, as ML-Agents did.

    The component stays enabled, so its Update goes on, and it starts again when its GameObject is activated anew.
    """
    lines, condition = [f"{flag} = false;", f"{INSTANCE}.AgentPreStep -= {handler};", "base.OnDisable();"], flag
    if has_on_done:
        lines.append(f"{_ON_DONE}();")
    if has_limit:
        # At the limit itself, ML-Agents would reset the agent.
        condition += " || (MaxStep > 0 && StepCount + 1 >= MaxStep)"
        condition = f"({condition})" if guards else condition
    return method_lines(f"if ({' && '.join([*guards, condition])})", lines)


def _resetting(rewrite: Rewrite, agent: Type, flag: str, guards: list[str]) -> list[str]:
    """Returns the code that ends the episode on the step of the next decision.

    EndEpisode withdraws the Decision Requester's request if that came first, which it cannot from 2.3 on.
    """
    periods = {saved.decision_period for saved in rewrite.saved.agents_of(agent)}
    lines, condition = ["EndEpisode();", f"{flag} = false;"], " && ".join([*guards, flag])
    if periods and None not in periods:
        if periods != {1}:
            condition += " && academyStep % GetComponent<DecisionRequester>().DecisionPeriod == 0"
        if periods != {1} or not rewrite.release.since("2.3"):
            lines.append("RequestDecision();")
    return method_lines(f"if ({condition})", lines)


def keep_on_done(rewrite: Rewrite) -> None:
    """Makes AgentOnDone a method of the team's own. It ran only where Reset On Done was off."""
    for method in first_overrides(rewrite, AGENT, _ON_DONE):
        if not remove_if_empty(rewrite, method):
            stop_overriding(rewrite, method)
