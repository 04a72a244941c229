"""The rule `trainer-config` upgrades trainer files, curricula and sampler files for the target's trainer."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from migrator.agents import Assembler
from migrator.findings import Location, note, warning
from migrator.mlagents.trainers import FIRST_WITH_LESSONS, trainer_for
from migrator.planning.planner import Planner
from migrator.project.carried_values import value_of_file
from migrator.project.late_files import origin_of
from migrator.project.sdk_copy import example_folder
from migrator.rules.trainer_config.behaviors_layout import BehaviorsLayout
from migrator.rules.trainer_config.flat_layout import FlatLayout
from migrator.rules.trainer_config.outcome import CannotUpgradeError, Upgraded
from migrator.rules.trainer_config.parameters import parameters_of, whole_configuration
from migrator.rules.trainer_config.step_counts import step_counts
from migrator.training.search import TrainerFile, TrainingFiles
from migrator.training.trainer_yaml import Setting, TrainerYaml
from migrator.unity.suffixes import has_suffix


def upgrade_trainer_files(planner: Planner) -> None:
    _TrainerUpgrade(planner).run()


class _TrainerUpgrade:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._context = planner, planner.context
        self._trainer = trainer_for(self._context.target.release)
        self._files = [file for file in TrainingFiles(self._context).files if planner.may_write(file.path)]
        self._upgraded_from_flat: list[TrainerFile] = []

    def run(self) -> None:
        for file in (file for file in self._files if file.kind in ("flat", "behaviors")):
            origin = origin_of(self._context, file.path)
            earlier = trainer_for(origin) if origin else None
            try:
                if file.kind == "flat":
                    upgraded = FlatLayout(file.document, self._trainer, self._behaviors).upgrade()
                    self._upgraded_from_flat.append(
                        TrainerFile(file.path, "behaviors", TrainerYaml(upgraded.text.encode()))
                    )
                    if origin and not origin.since("0.14"):
                        upgraded.losses += step_counts(file.document, self._agents_in_scenes)
                    self._plan_file(file, file.path, upgraded)
                elif updated := BehaviorsLayout(file.document, earlier, self._trainer).upgrade():
                    self._plan_file(file, file.path, updated)
            except CannotUpgradeError as failure:
                self._report_failure(file, failure)
        for path, sources in self._parameter_files():
            try:
                self._make_configuration(path, sources)
            except CannotUpgradeError as failure:
                self._report_failure(sources[0], failure)

    @cached_property
    def _agents(self) -> list[tuple[str, str]]:
        """The Behavior Name of each agent, with the path of its prefab or scene."""
        assembler = Assembler(self._context)
        agents = (agent for path in self._context.selection.checked for agent in assembler.agents_in(path))
        return [(agent.config.behavior, agent.where.path) for agent in agents if agent.config.behavior]

    @cached_property
    def _behaviors(self) -> dict[str, bool]:
        """For each Behavior Name, whether an agent outside Unity's examples has it."""
        own = {name for name, path in self._agents if not example_folder(path)}
        return {name: name in own for name, _ in self._agents}

    @cached_property
    def _agents_in_scenes(self) -> dict[str, int]:
        """For each Behavior Name, the most agents that one scene has with it."""
        most = dict.fromkeys(self._behaviors, 0)
        for (name, path), count in Counter(self._agents).items():
            if has_suffix(path, ".unity"):
                most[name] = max(most[name], count)
        return most

    def _parameter_files(self) -> Iterator[tuple[str, list[TrainerFile]]]:
        """Yields the path of each new trainer file, with the curriculum or sampler files that go into it.

        A folder of JSON curricula was one curriculum, and becomes one YAML file beside that folder.
        """
        folders = defaultdict[str, list[TrainerFile]](list)
        for file in self._files:
            if file.kind == "curriculum":
                folder = PurePosixPath(file.path).parent
                is_shared_folder = folder.name in ("", "..", "Assets")
                new_path = str(folder / "curriculum.yaml") if is_shared_folder else f"{folder}.yaml"
                folders[new_path].append(file)
            elif file.kind in ("curricula", "samplers"):
                yield file.path, [file]
        if self._upgraded_from_flat:
            yield from ((self._free_path(path), files) for path, files in folders.items())
        else:
            root = self._context.files.project.root
            yield from ((path, files) for path, files in folders.items() if not os.path.lexists(root / path))

    def _free_path(self, wish: str) -> str:
        stem, root = wish.removesuffix(".yaml"), self._context.files.project.root
        names = itertools.chain([wish], (f"{stem}-{number}.yaml" for number in itertools.count(2)))
        return next(name for name in names if not os.path.lexists(root / name))

    def _make_configuration(self, path: str, sources: list[TrainerFile]) -> None:
        """Joins curricula or samplers with an upgraded trainer file into a new, whole one.

        The old trainer took such a file only when asked to, so the original trainer file does not get them.
        """
        first, names = sources[0], {name for source in sources for name in source.behaviors}
        if self._trainer.version < FIRST_WITH_LESSONS:
            help = "Copy it into the trainer file, under curriculum or parameter_randomization."
            raise CannotUpgradeError(f"trainer {self._trainer.name} takes no such file", help=help)
        if not self._upgraded_from_flat:
            help = "If you still use it, write it under environment_parameters in the trainer file."
            raise CannotUpgradeError("no trainer file in the old layout goes with it", help=help)
        folders = set(PurePosixPath(path).parents)
        base = max(
            self._upgraded_from_flat,
            key=lambda file: (len(names & {*file.behaviors}), len(folders & {*PurePosixPath(file.path).parents})),
        )
        if first.kind == "curriculum":
            parameters = parameters_of(Setting(source.behaviors[0], source.document.top) for source in sources)
        else:
            top = first.document.top
            parameters = parameters_of(top.values()) if first.kind == "curricula" else parameters_of((), top)
        comments_from = None if first.kind == "curriculum" else first.document
        upgraded = whole_configuration(base.document, parameters, self._trainer, comments_from, first.document.newline)
        upgraded.changes.append((1, f"Joined the settings of {base.path} with these environment_parameters"))
        self._plan_file(first, path, upgraded)
        carried = (value_of_file(self._context, source.path) for source in sources if source.path != path)
        self._planner.record_entry.carried_values.extend(carried)
        # A later run takes the trainer file's old layout as the sign that this is still to do.
        self._planner.add_dependency(base.path, [path])
        message = f"The trainer no longer takes a curriculum or sampler file by itself. {path} now holds all settings."
        self._planner.report(
            note("trainer-file-joined", Location(first.path), message, f"Run mlagents-learn on {path}.")
        )

    def _plan_file(self, source: TrainerFile, path: str, upgraded: Upgraded) -> None:
        content = source.document.encode(upgraded.text)
        if path == source.path:
            self._planner.edit_file(path, content, upgraded.changes)
        else:
            self._planner.add_file(path, content, upgraded.changes[0][1])
        for loss in upgraded.losses:
            finding = warning if self._is_in_use(source, loss.behavior) else note
            self._planner.report(
                finding("trainer-setting-lost", Location(source.path, loss.line), loss.message, loss.help, loss.name)
            )

    def _report_failure(self, file: TrainerFile, failure: CannotUpgradeError) -> None:
        finding = warning if self._is_in_use(file) else note
        message = f"This file was not upgraded, because {failure}."
        self._planner.report(finding("trainer-file-outdated", Location(file.path, failure.line), message, failure.help))

    def _is_in_use(self, file: TrainerFile, behavior: str | None = None) -> bool:
        """Tells whether one of the project's agents uses the file or section. Otherwise a loss is only a note."""
        names = [behavior] if behavior else file.behaviors
        return not names or any(map(self._behaviors.get, names))
