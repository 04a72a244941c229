"""Updates a trainer file that already has `behaviors`. It changes the outdated keys and no other character."""

from collections.abc import Iterator
from dataclasses import replace

from migrator.mlagents import trainer_keys as keys
from migrator.mlagents import trainers
from migrator.mlagents.trainers import Trainer, Version
from migrator.rules.trainer_config.outcome import CannotUpgradeError, Meaning, Upgraded, prove, require_accepted
from migrator.rules.trainer_config.parameters import parameters_of
from migrator.rules.trainer_config.writer import Writer, parts_of
from migrator.training.configuration import Behavior, Configuration
from migrator.training.kinds import OLD_PARAMETER_KEYS
from migrator.training.trainer_yaml import Section, Setting, TrainerYaml


class BehaviorsLayout:
    """The upgrade of one file from the trainer `origin`, if that is known, to `trainer`."""

    def __init__(self, document: TrainerYaml, origin: Trainer | None, trainer: Trainer) -> None:
        self._document, self._trainer = document, trainer
        self._old_blocks = [document.top[name] for name in OLD_PARAMETER_KEYS if name in document.top]
        self._top = Section({name: setting for name, setting in document.top.items() if name not in OLD_PARAMETER_KEYS})
        self._origin = origin
        self._splices: dict[tuple[int, int], str] = {}
        self._result = Upgraded(document.text)

    def upgrade(self) -> Upgraded | None:
        """Returns the upgraded file, or None if nothing in it is outdated. Raises `CannotUpgradeError`."""
        if self._old_blocks and self._trainer.version >= trainers.FIRST_WITH_LESSONS:
            self._replace_old_blocks()
        now = Configuration(self._top, self._trainer.version)
        read_by = self._original_trainer(now)
        before = Configuration(self._top, read_by)
        for behavior in _sections(before):
            own = behavior.section.block
            if "framework" in own and self._trainer.version >= trainers.FIRST_WITHOUT_FRAMEWORK:
                self._remove(own["framework"], own, "the trainer always uses PyTorch")
            if self._trainer.version >= trainers.FIRST_WITH_SIGNAL_NETWORKS:
                self._update_signals(behavior, before.default, read_by)
        if not self._splices:
            return None
        wanted = Meaning.of(require_accepted(now))
        for old, new in zip(_sections(before), _sections(now), strict=True):
            new.values["reward_signals"] = old.values["reward_signals"]
        text = self._spliced()
        prove(text, self._trainer, wanted, [self._document])
        return replace(self._result, text=text, changes=list(dict.fromkeys(self._result.changes)))

    def _original_trainer(self, configuration: Configuration) -> Version:
        """Returns the trainer that the file was written for: the old package's, unless the file's keys rule it out."""
        if self._old_blocks:
            return trainers.FIRST_WITH_BEHAVIORS
        needed = max(
            (version for behavior in _sections(configuration) for version in _versions_needed(behavior)), default=()
        )
        if self._origin and self._origin.version >= max(needed, trainers.FIRST_WITH_BEHAVIORS):
            return min(self._origin.version, self._trainer.version)
        return self._trainer.version

    def _replace_old_blocks(self) -> None:
        document = self._document
        if "environment_parameters" in self._top:
            cause = f"it has both {self._old_blocks[0].key} and environment_parameters, which no trainer reads together"
            raise CannotUpgradeError(cause, self._old_blocks[0].line)
        parameters = parameters_of(document.top.block("curriculum").values(), document.top.block(OLD_PARAMETER_KEYS[1]))
        self._top["environment_parameters"] = parameters.setting()
        self._result.losses += parameters.losses
        writer, parts = Writer(document, document.indent), parts_of(document)
        writer.pass_over(*parameters.headings, *self._old_blocks)
        spans = sorted((parts[old.key].start, parts[old.key].stop, old.key) for old in self._old_blocks)
        own_lines = {line for first, stop, _ in spans for line in range(first, stop)}
        _, _, first_key = spans[0]
        new = parameters.setting(document.top[first_key].line) if parameters.block else None
        lines = ["", *writer.write(new, own_lines), ""]
        starts = [*document.line_starts, len(document.text)]
        for first, stop, key in spans:
            self._splices[starts[first - 1], starts[stop - 1]] = document.newline.join(lines)
            self._result.changes.append((document.top[key].line, f"Rewrote {key} as environment_parameters"))
            lines = []

    def _update_signals(self, behavior: Behavior, default: Behavior | None, read_by: Version) -> None:
        inherited = default.values["reward_signals"] if default and behavior is not default else {}
        for name, signal in behavior.section.block.block("reward_signals").items():
            if "encoding_size" not in keys.REWARD_SIGNALS.get(name, {}) or not isinstance(signal.value, Section):
                continue
            size = behavior.values["reward_signals"][name]["network_settings"]["hidden_units"]
            given = signal.block.get("encoding_size")
            if given and str(size) == str(given.value) and "network_settings" not in signal.block:
                self._splices[given.start, given.end] = self._network_text(signal.block, given.start, size)
                message = f"Moved the encoding_size of {name} to network_settings as hidden_units"
                self._result.changes.append((given.line, message))
            elif given:
                self._remove(given, signal.block, "it had no effect")
            elif read_by < trainers.FIRST_WITH_SIGNAL_NETWORKS and name not in inherited:
                self._add_network(signal.block, size)
                self._result.changes.append((signal.line, f"Wrote out {size}, the old default size of {name}"))

    def _network_text(self, signal: Section, key_start: int, size: int) -> str:
        if signal.is_inline:
            return f"network_settings: {{hidden_units: {size}}}"
        indent = " " * (self._document.column_at(key_start) + self._document.indent)
        return f"network_settings:{self._document.newline}{indent}hidden_units: {size}"

    def _add_network(self, signal: Section, size: int) -> None:
        document, network = self._document, self._network_text(signal, signal.first_key_start, size)
        if signal.is_inline:
            place = signal.first_key_start if signal else signal.end - 1
            self._splices[place, place] = network + (", " if signal else "")
        else:
            line = document.line_at(signal.end)
            place = document.line_starts[line - 1] + len(document.lines[line - 1])
            self._splices[place, place] = document.newline + " " * document.column_at(signal.first_key_start) + network

    def _remove(self, setting: Setting, block: Section, reason: str) -> None:
        text = self._document.text
        if block.is_inline:
            rest = text[setting.end : block.end]
            comma = len(rest) - len(rest.lstrip(", "))
            self._splices[setting.start, setting.end + comma] = ""
        else:
            # A block without a key would be read as null, which is not the same as an empty block.
            self._splices[setting.start, setting.start] = "{}  # " if len(block) == 1 else "# "
        self._result.changes.append((setting.line, f"Took out {setting.key}, because {reason}"))

    def _spliced(self) -> str:
        text, pieces, done = self._document.text, [], 0
        for (start, end), replacement in sorted(self._splices.items()):
            pieces += [text[done:start], replacement]
            done = end
        return "".join([*pieces, text[done:]])


def _sections(configuration: Configuration) -> list[Behavior]:
    return [*filter(None, [configuration.default]), *configuration.behaviors.values()]


def _versions_needed(behavior: Behavior) -> Iterator[Version]:
    """Yields the first trainer that reads each of the section's keys."""
    own, trainer_type = behavior.section.block, behavior.values["trainer_type"]
    has_networks = any("network_settings" in signal.block for signal in own.block("reward_signals").values())
    if has_networks or trainer_type == "poca":
        yield trainers.FIRST_WITH_SIGNAL_NETWORKS
    tables = (
        (own, keys.BEHAVIOR),
        (own.block("hyperparameters"), keys.HYPERPARAMETERS[trainer_type]),
        (own.block("network_settings"), keys.NETWORK),
    )
    yield from (table[name].since for block, table in tables for name in block if name in table)
