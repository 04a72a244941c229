"""Finds the faults that depend on other agents that share an agent's model, or on the project's scripts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from migrator.agents.assembly import HEURISTIC_ONLY, AgentConfig, AssembledAgent
from migrator.agents.from_code import sets_member
from migrator.agents.instance_overrides import InstanceOverrides
from migrator.agents.namesakes import unequal_namesakes
from migrator.csharp.syntax import Script
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.components import CAMERA
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.releases import Release
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.unity.prefabs.unity_events import called_methods
from migrator.unity.text.values import Reference

_Runner = tuple[Reference, int]
"""A model and an inference device, for which ML-Agents makes one ModelRunner."""

_ENOUGH_TO_SHARE = 2
"""The number of agents that it takes to share a runner. They need not be counted past it."""
_FIRST_WITH_FIXED_BATCH = "3.0.0-exp.2"
_QUOTED_REQUEST = re.compile(rb'"RequestDecision"')


class _Setup(NamedTuple):
    """The settings that a runner takes from the first agent to start."""

    is_deterministic: bool
    branches: tuple[int, ...]


def _setups_by_runner(configs: Iterable[AgentConfig]) -> defaultdict[_Runner, set[_Setup]]:
    setups = defaultdict[_Runner, set[_Setup]](set)
    for config in filter(_uses_runner, configs):
        branches = config.shape.actions.branches if config.shape else ()
        setups[config.model, config.device].add(_Setup(config.is_deterministic, branches))
    return setups


def _uses_runner(config: AgentConfig) -> bool:
    return bool(config.model and config.shape) and config.behavior_type != HEURISTIC_ONLY


def count_active(agents: Sequence[AssembledAgent], release: Release) -> Counter[AgentConfig]:
    """Counts a file's active agents by configuration. That is slow, so those that cannot clash are left out."""
    distinct = {agent.config for agent in agents}
    configs = set(filter(_uses_runner, distinct))
    if not release.since(_FIRST_WITH_FIXED_BATCH):
        setups = _setups_by_runner(configs)
        configs = {config for config in configs if len(setups[config.model, config.device]) > 1}
    configs |= unequal_namesakes(distinct)
    counts = Counter[AgentConfig]()
    for agent in agents:
        if agent.config in configs and counts[agent.config] < _ENOUGH_TO_SHARE and agent.is_active:
            counts[agent.config] += 1
    return counts


class Runners:
    """The ModelRunners of one file. Agents with one model and device share one, which the first to start sets up."""

    def __init__(self, context: Context, active: Mapping[AgentConfig, int]) -> None:
        """`active` is what `count_active` gives for one file."""
        self._release = context.target.judged_against
        self._setups = _setups_by_runner(active)
        self._counts = defaultdict[_Runner, int](int)
        for config in filter(_uses_runner, active):
            self._counts[config.model, config.device] += active[config]

    def findings(self, config: AgentConfig, facts: ModelFacts, where: Location) -> Iterator[Finding]:
        """Reports what goes wrong for one of the active agents because it shares its runner."""
        if not _uses_runner(config):
            return
        runner = config.model, config.device
        flags, branches = map(set, zip(*self._setups[runner], strict=True))
        differences = {
            "Deterministic Inference": facts.names_action_kinds and len(flags) > 1,
            "branch sizes": facts.branches is None and len(branches) > 1,
        }
        for setting in (setting for setting, differs in differences.items() if differs):
            message = (
                f"Agents here share a model and a device, but not their {setting}. "
                "The setting of whichever starts first applies to all."
            )
            help = f"Give them the same {setting}, or give each its own copy of the model."
            yield warning("runner-shared", where, message, help)
        takes_one = any(tensor.shape[:1] == (1,) for tensor in facts.inputs)
        if takes_one and self._counts[runner] >= _ENOUGH_TO_SHARE and self._release.since(_FIRST_WITH_FIXED_BATCH):
            message = "Several agents here share a model that takes one agent at a time."
            help = "Export the model with the first axis of every input dynamic, or give each agent its own copy of it."
            yield error("model-fixed-batch", where, message, help)


class Callers:
    """Looks for the scripts that do at run time what an agent's components leave undone."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._camera_overrides = InstanceOverrides(context, CAMERA, "m_Camera")

    def findings(self, config: AgentConfig, where: Location) -> Iterator[Finding]:
        context = self._context
        if config.has_requester or not config.agent_script or not context.target.judged_against.since("0.14"):
            return
        has_methods = any(own.methods for own in context.script_types.own_classes(config.agent_script))
        if (
            has_methods
            and not context.script_types.is_missing_script(config.agent_script)
            and not self._any_script_requests_decisions
            and not self._any_event_requests_decisions
        ):
            message = (
                "The agent has no Decision Requester and no script calls RequestDecision, so its model never runs."
            )
            yield warning("never-decides", where, message, "Add a Decision Requester, or call RequestDecision.")

    def camera_findings(self, config: AgentConfig, where: Location) -> Iterator[Finding]:
        if not config.blind_cameras or self._any_script_sets_camera:
            return
        for sensor, place in config.blind_cameras:
            # A prefab cannot refer to a scene's camera, so its instances do.
            if self._camera_overrides.reach(where.path, sensor):
                continue
            message = f"The Camera Sensor at {place} has no Camera, so each decision throws."
            yield warning("camera-missing", place if place.path == where.path else where, message, "Assign a camera.")

    @cached_property
    def _any_script_sets_camera(self) -> bool:
        files = self._context.files
        paths = own_scripts(files, files.with_suffix(".cs"))
        return any(files.fact(path, _sets_camera) for path in paths)

    @cached_property
    def _any_script_requests_decisions(self) -> bool:
        context = self._context
        return any(context.files.fact(path, _requests_decisions) for path in context.script_types.scripts.paths)

    @cached_property
    def _any_event_requests_decisions(self) -> bool:
        files = self._context.files
        return any("RequestDecision" in files.fact(path, called_methods).split() for path in files.project.assets)


def _requests_decisions(source: bytes) -> bool:
    """Tells whether the script names the method or the component. Invoke and SendMessage name it in a string."""
    script = Script("", source)
    quoted = (script.node_at(*found.span()) for found in _QUOTED_REQUEST.finditer(source))
    is_quoted = any(node.kind.endswith("string_literal") for node in quoted)
    return is_quoted or bool(script.identifiers("RequestDecision", "DecisionRequester"))


def _sets_camera(source: bytes) -> bool:
    return b"CameraSensor" in source and sets_member(Script("", source), "Camera", "camera")
