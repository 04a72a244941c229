"""Finds the scripts that make the Academy throw in the one release that starts it without a communicator.

There, only `Agent.Awake` registers the communicator, and the Academy throws if it is used before that.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from migrator.agents.assembly import Assembler
from migrator.csharp.expressions import (
    call_of,
    is_base_call,
    is_declared_here,
    member_around,
    member_taken,
    parameters_of,
)
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Uses
from migrator.findings import Finding, Location, warning
from migrator.mlagents.releases import AGENTS_ORDER, NEEDS_AGENT_AWAKE
from migrator.project.context import Context
from migrator.results import Plan

_OTHER_RELEASE = "Or upgrade to 2.3.0-exp.3 or later, which needs Unity 2021.3."
_START_UP_METHODS = ("Awake", "OnEnable", "Start")
_EXECUTION_ORDER = re.compile(r"DefaultExecutionOrder\((-?\d{1,9})\)")


def check_early_academy(context: Context, _plan: Plan) -> Iterator[Finding]:
    if context.target.judged_against.name != NEEDS_AGENT_AWAKE or not context.selection.covers_scripts:
        return
    uses = Uses(context.script_types.team_scripts)
    scripts = [uses.scripts.script(path) for path in uses.scripts.paths]
    if any(
        member_taken(name) == "Register" for script in scripts for name in script.identifiers("CommunicatorFactory")
    ):
        return
    follows_agents = _test_for_scenes_with_agents(context)
    for script in scripts:
        if not context.selection.checks(script.path) or context.is_left_out(script.path):
            continue
        for name in script.identifiers("Awake"):
            if is_declared_here(name) and _is_in_agent(uses, name) and _replaces_awake(name.parent):
                message = (
                    f"This Awake replaces the agent's own, which ML-Agents {NEEDS_AGENT_AWAKE} needs for its "
                    "communicator. The Academy throws when the agent is enabled."
                )
                help = f"Make it `protected override void Awake()`, and call `base.Awake()` first. {_OTHER_RELEASE}"
                yield warning("academy-too-early", Location(script.path, name.line), message, help, "Awake")
        for name in script.identifiers("Instance"):
            is_academy = name.parent.part("expression").name == "Academy"
            if is_academy and _may_run_before_agents(uses, name, follows_agents):
                message = f"This can run before any agent's Awake, and then throws in ML-Agents {NEEDS_AGENT_AWAKE}."
                help = f"Use Academy.Instance only after an agent's `base.Awake()` has run. {_OTHER_RELEASE}"
                yield warning("academy-too-early", Location(script.path, name.line), message, help, "Academy")


def _is_in_agent(uses: Uses, name: Node) -> bool:
    return uses.is_a(uses.class_around(name), ["Agent"])


def _replaces_awake(member: Node) -> bool:
    return member.kind == "method_declaration" and not parameters_of(member) and _base_call(member) is None


def _base_call(method: Node) -> Node | None:
    return next(
        (name for name in method.descendants("identifier") if call_of(name) and is_base_call(name, method)), None
    )


def _may_run_before_agents(uses: Uses, name: Node, follows_agents: Callable[[str], bool]) -> bool:
    """Tells whether this code runs when the game or a scene starts, and no agent is known to wake up before it."""
    member = member_around(name)
    is_at_load = "RuntimeInitializeOnLoadMethod" in _attributes(member)
    if is_at_load or member.kind in ("field_declaration", "constructor_declaration"):
        return True
    if member.name not in _START_UP_METHODS:
        return False
    if _is_in_agent(uses, name):
        base_call = _base_call(member) if member.name == "Awake" else None
        return base_call is not None and name.start < base_call.start
    order = _EXECUTION_ORDER.search(_attributes(member.parent.parent))
    if order and int(order[1]) <= AGENTS_ORDER and member.name != "Start":
        return True
    return not follows_agents(name.script.path)


def _test_for_scenes_with_agents(context: Context) -> Callable[[str], bool]:
    """Returns a test of whether a script is used in a scene, and only in scenes that have an agent."""
    project, assembler = context.files.project, Assembler(context)

    @cache
    def has_agents(scene: str) -> bool:
        return bool(assembler.agents_in(scene))

    @cache
    def test(script: str) -> bool:
        scenes = project.dependents([script], project.with_suffix(".unity"))
        return bool(scenes) and all(map(has_agents, scenes))

    return test


def _attributes(declaration: Node) -> str:
    return "".join(attributes.text for attributes in declaration.children("attribute_list")).replace(" ", "")
