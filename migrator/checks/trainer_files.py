"""Checks the trainer's files against the project's agents. A file that is not in use only gets notes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property

from migrator.agents.assembly import DEFAULT
from migrator.agents.from_code import is_set_by_a_script
from migrator.checks.demonstrations import demonstration_findings
from migrator.checks.trainer_pins import pin_findings
from migrator.csharp.syntax import as_bytes, as_text
from migrator.explain import suggest
from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.trainer_keys import SMALLEST_IMAGE
from migrator.mlagents.trainers import FIRST_NEEDING_SECTIONS, FIRST_WITH_BEHAVIORS, Trainer, trainer_for
from migrator.project.context import Context
from migrator.project.sdk_copy import example_folder
from migrator.results import AgentResult, Plan
from migrator.training.configuration import Behavior, Configuration, Problem
from migrator.training.kinds import OLD_PARAMETER_KEYS
from migrator.training.search import TrainerFile, TrainingFiles
from migrator.wording import command_for, dimensions, listed

_MOST_SPARE_SECTIONS = 3
"""The most sections without an agent that a file may have before it counts as shared with other projects."""
_EFFECTS = {
    "refused": "The trainer refuses this file: {}.",
    "skipped": "The trainer silently ignores a key: {}.",
    "misread": "The trainer misreads a value: {}.",
}


def check_trainer_files(context: Context, plan: Plan) -> list[Finding]:
    release = context.target.judged_against
    if not context.selection.names_project or context.target.is_preview or not release.since("1.0"):
        return []
    found = TrainingFiles(context)
    check = _TrainerCheck(context, plan, trainer_for(release), found.files)
    findings = [finding for file in found.files for finding in check.findings(file)]
    findings += check.agents_without_section()
    if not context.target.is_guess:
        findings += pin_findings(found.pinning, release)
    for path, failure in found.unreadable.items():
        message = f"This file was neither checked nor upgraded, because {failure}."
        finding = note if check.files_with_sections else warning
        help = "Correct the file. If it is no trainer file, list it under `exclude` in migrate.toml."
        findings.append(finding("trainer-file-unreadable", Location(path, failure.line), message, help))
    return findings


class _TrainerCheck:
    def __init__(self, context: Context, plan: Plan, trainer: Trainer, files: list[TrainerFile]) -> None:
        self._context, self._trainer, self._agents = context, trainer, defaultdict[str, list[AgentResult]](list)
        self._already_reported = {finding.path for finding in plan.findings if finding.code == "trainer-file-outdated"}
        self._all_behaviors = {agent.behavior for agent in plan.agents}
        # Unity's examples count only in a project that has nothing else.
        for agent in [agent for agent in plan.agents if not example_folder(agent.path)] or plan.agents:
            self._agents[agent.behavior.partition("?")[0]].append(agent)
        self._layout = "behaviors" if trainer.version >= FIRST_WITH_BEHAVIORS else "flat"
        self._current = [file for file in files if file.kind == self._layout]
        self._sections = {name for file in files for name in file.behaviors}
        self._covered = {name for file in self._current for name in file.behaviors}
        self._uncovered = sorted(
            name
            for name, agents in self._agents.items()
            if name not in self._covered and any(_can_train(agent) for agent in agents)
        )
        self.files_with_sections = [
            file for file in self._current if any(map(self._is_for_project_agent, file.behaviors))
        ]
        """The files that have a section for one of the project's agents."""
        whole = self._current or [file for file in files if file.kind in ("flat", "behaviors")]
        self._only_file = whole[0] if len(whole) == 1 else None

    def _is_in_use(self, file: TrainerFile) -> bool:
        """Tells whether the team trains with this file, and it is not one for another project or an old run."""
        gives_defaults = file.has_default and bool(self._uncovered)
        return file is self._only_file or file in self.files_with_sections or gives_defaults or not file.behaviors

    def _is_for_project_agent(self, section: str) -> bool:
        return section in self._agents or bool(self._behavior_meant_by(section))

    def _behavior_meant_by(self, section: str) -> str:
        """Returns the behavior without a section whose name is nearly this one."""
        by_lower_case = {name.lower(): name for name in self._uncovered}
        return next((by_lower_case[near] for near in get_close_matches(section.lower(), by_lower_case, 1, 0.8)), "")

    def findings(self, file: TrainerFile) -> list[Finding]:
        if file.path in self._already_reported:
            return []
        if file.kind in ("flat", "behaviors") and file.kind != self._layout:
            return [self._in_another_layout(file)]
        if file.kind != "behaviors":
            return list(self._spare_sections(file)) if file in self.files_with_sections else []
        configuration = Configuration(file.document.top, self._trainer.version)
        is_read_by_0_17 = self._trainer.version == FIRST_WITH_BEHAVIORS
        problems = (
            found for found in configuration.problems if not (is_read_by_0_17 and found.key in OLD_PARAMETER_KEYS)
        )
        findings = [_problem_finding(file.path, problem) for problem in problems]
        if not self._is_in_use(file):
            return [replace(finding, severity="note") for finding in findings]
        if file in self.files_with_sections:
            findings += self._spare_sections(file)
        findings += self._lessons_without_agent(file, configuration)
        findings += self._self_play_without_opponent(file, configuration)
        for name, agents in self._agents.items():
            takes_defaults = name in self._uncovered or not file.behaviors
            if behavior := configuration.behaviors.get(name) or (configuration.default if takes_defaults else None):
                findings += _small_images(file.path, behavior, agents)
                findings += demonstration_findings(self._context, file.path, behavior, agents, self._trainer)
        return findings

    def _in_another_layout(self, file: TrainerFile) -> Finding:
        finding = warning if file is self._only_file or set(file.behaviors) & {*self._uncovered} else note
        if file.kind == "flat":
            message = f"This file has the old flat layout, which trainer {self._trainer.name} refuses."
            root, release = self._context.files.project.root, self._context.target.judged_against
            outer = self._context.selection.outer_folders if file.path.startswith("../") else ()
            help = f"Run `{command_for(root.joinpath(*outer[:1]), '--to', release.name)}`, which rewrites it."
        else:
            message = (
                f"This file was written for a later trainer than {self._trainer.name}, which goes with the package."
            )
            help, finding = "It works if you train with a trainer from 0.17 to 0.25.", note
        return finding("trainer-file-outdated", Location(file.path), message, help)

    def _spare_sections(self, file: TrainerFile) -> Iterator[Finding]:
        top = file.document.top
        sections = top.block("behaviors") if file.kind == "behaviors" else top
        spare = [name for name in file.behaviors if name not in self._agents and self._agents]
        for name in (name for name in spare if name not in self._all_behaviors):
            meant = self._behavior_meant_by(name)
            is_doubtful = not meant and (len(spare) > _MOST_SPARE_SECTIONS or self._is_named_by_script(name))
            message = f"No agent has the Behavior Name {name}, so this section is never used."
            help = f"Did you mean {meant!r}?" if meant else "Rename the section, or remove it."
            finding = note if is_doubtful else warning
            yield finding("trainer-section-unused", Location(file.path, sections[name].line), message, help, name)

    def agents_without_section(self) -> Iterator[Finding]:
        files = self.files_with_sections or self._current
        if (
            not files
            or any(file.has_default for file in self._current)
            or is_set_by_a_script(self._context, "BehaviorName")
        ):
            return
        spare = [name for file in files for name in file.behaviors if name not in self._agents]
        stops = self._trainer.version >= FIRST_NEEDING_SECTIONS
        effect = "stops" if stops else "has no settings for it"
        for name in sorted(set(self._uncovered) - set(map(self._behavior_meant_by, spare))):
            agent = next(filter(_can_train, self._agents[name]))
            message = f"No trainer file has a section for the Behavior Name {name}, so training {effect}."
            help = f"Add a section to {files[0].path}, or change the name."
            if spare:
                help += f" These sections have no agent: {listed(dict.fromkeys(spare), _MOST_SPARE_SECTIONS)}."
            finding = warning if self._is_in_use(files[0]) and (stops or not agent.model) else note
            yield finding("trainer-section-missing", Location(agent.path, agent.line), message, help, name)

    def _lessons_without_agent(self, file: TrainerFile, configuration: Configuration) -> Iterator[Finding]:
        known = {*self._agents, *self._all_behaviors, *configuration.behaviors}
        unknown = {setting.value: setting for setting in configuration.lesson_behaviors if setting.value not in known}
        for setting in unknown.values():
            message = f"This lesson waits for the behavior {setting.value}, which no agent has, so it never ends."
            where = Location(file.path, setting.line)
            yield warning(
                "trainer-section-unused", where, message, suggest(setting.value, sorted(known)), setting.value
            )

    def _self_play_without_opponent(self, file: TrainerFile, configuration: Configuration) -> Iterator[Finding]:
        """Warns if all agents that train with self-play have one Team Id. Different behaviors play each other too."""
        playing = {
            name: found
            for name, found in configuration.behaviors.items()
            if found.settings.block("self_play") or found.settings.value("self_play") == {}
        }
        teams = {agent.team for name in playing for agent in self._agents.get(name, ())}
        if len(teams) == 1 and None not in teams and not is_set_by_a_script(self._context, "TeamId"):
            name = next(name for name in playing if name in self._agents)
            where = Location(file.path, playing[name].settings["self_play"].line or playing[name].section.line)
            message = (
                f"{name} trains with self_play, but all its agents have Team Id {teams.pop()}, so it has no opponent."
            )
            yield warning("self-play-one-team", where, message, "Give the opponents another Team Id.", name)

    def _is_named_by_script(self, behavior: str) -> bool:
        """Tells whether a script may give an agent this Behavior Name while the game runs, as `SetModel` does."""
        return behavior in self._quoted_sections or self._scripts_set_names

    @cached_property
    def _scripts_set_names(self) -> bool:
        return is_set_by_a_script(self._context, "BehaviorName")

    @cached_property
    def _quoted_sections(self) -> set[str]:
        """The names of the trainer files' sections that a script has as a string."""
        scripts = self._context.script_types.scripts
        quoted = re.compile(b'"(%s)(?=")' % b"|".join(re.escape(as_bytes(name)) for name in self._sections))
        return {as_text(name) for path in scripts.paths for name in quoted.findall(scripts.script(path).source)}


def _can_train(agent: AgentResult) -> bool:
    return agent.behavior_type == DEFAULT and bool(agent.behavior)


def _problem_finding(path: str, problem: Problem) -> Finding:
    help = suggest(problem.key, problem.choices) if problem.choices else "Correct the value."
    if problem.key in OLD_PARAMETER_KEYS and problem.choices:
        help = "Run an upgrade with --to, which rewrites it as environment_parameters."
    message = _EFFECTS[problem.effect].format(problem.text)
    return warning("trainer-setting-invalid", Location(path, problem.line), message, help, problem.key)


def _small_images(path: str, behavior: Behavior, agents: list[AgentResult]) -> Iterator[Finding]:
    encoder = behavior.values["network_settings"]["vis_encode_type"]
    sensors = {sensor for agent in agents if agent.shape for sensor in agent.shape.sensors}
    images = {(sensor.name, sensor.shape[:2]) for sensor in sensors if sensor.shape and len(sensor.shape) == 3}
    for name, size in sorted(image for image in images if min(image[1]) < SMALLEST_IMAGE[encoder]):
        fitting = [other for other, smallest in SMALLEST_IMAGE.items() if smallest <= min(size)]
        message = (
            f"The sensor {name} gives {dimensions(size)} pixels, and the encoder {encoder} needs at least "
            f"{SMALLEST_IMAGE[encoder]} each way."
        )
        help = f"Make the image larger, or set vis_encode_type to one that takes it: {', '.join(fitting)}."
        yield warning("image-too-small", Location(path, behavior.section.line), message, help, name)
