"""Rewrites a whole trainer file of the flat layout, with its `default` section, into today's layout."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from migrator.mlagents.trainers import FIRST_WITH_DEFAULT_SETTINGS, Trainer
from migrator.rules.trainer_config.flat_section import KNOWN_KEYS, SWITCHES, TRAINER_TYPES, FlatSection
from migrator.rules.trainer_config.outcome import CannotUpgradeError, Loss, Meaning, Upgraded, prove
from migrator.rules.trainer_config.writer import Writer, parts_of
from migrator.training.configuration import Configuration, Values
from migrator.training.kinds import FLAT_DEFAULT, IMITATION_TRAINERS
from migrator.training.trainer_yaml import Section, Setting, TrainerYaml, plain, spelled

_UPDATE_RATE_KEYS = ("num_update", "train_interval", "reward_signal_num_update")
_USE_A_DEMONSTRATION = "Record a demonstration, and train with ppo or sac and their behavioral_cloning or gail."


@dataclass(frozen=True)
class _Converted:
    section: Setting
    """The section under its own name, with every key that it has or inherits in today's form."""
    values: Values
    source: FlatSection


class FlatLayout:
    """The upgrade of one flat file. `behavior_names` are the project's, which may have relied on `default`."""

    def __init__(self, document: TrainerYaml, trainer: Trainer, behavior_names: Collection[str]) -> None:
        self._document, self._trainer, self._behavior_names = document, trainer, behavior_names
        self._parts = parts_of(document)
        self._losses: list[Loss] = []
        # Old trainers replaced the default's keep_checkpoints with the command line's, but not a section's own.
        self._inherited = Section(document.top.block(FLAT_DEFAULT))
        self._inherited.pop("keep_checkpoints", None)

    def upgrade(self) -> Upgraded:
        """Returns the upgraded file. Raises `CannotUpgradeError` if nothing in it can be carried over."""
        top = self._document.top
        sections = {name: found for name in top if name != FLAT_DEFAULT and (found := self._convert(top[name]))}
        default = self._convert(top[FLAT_DEFAULT]) if "trainer" in self._inherited else None
        shared = self._with_default_settings(default, sections) if default else None
        changes = []
        if default and not shared:
            unlisted = sorted(set(self._behavior_names) - top.keys())
            sections |= {name: _copy_of(default, name) for name in unlisted}
            changes.append((default.section.line, "Copied the values of default into each section"))
            changes += ((default.section.line, f"Added a section for {name}, which used default") for name in unlisted)
            self._losses.append(self._default_is_gone())
        if not shared and not sections:
            raise self._nothing_to_keep()
        behaviors = Section.of(converted.section for converted in sections.values())
        writer = Writer(self._document, self._document.indent)
        text = self._text(writer, shared or Section.of([Setting("behaviors", behaviors)]))
        wanted = {name: converted.values for name, converted in sections.items()}
        prove(
            text, self._trainer, Meaning(default.values if default and shared else None, wanted, {}), [self._document]
        )
        converted = list(sections.values())
        if default:
            converted.insert(0, default)
        changes += self._changes(converted, writer, has_default_settings=bool(shared))
        return Upgraded(text, changes, [*self._losses, *self._unknown_keys(converted)])

    def _convert(self, section: Setting) -> _Converted | None:
        """Converts one section. If today's trainer cannot use it, this notes the loss and returns None."""
        try:
            flat = Section(self._inherited | (Section() if section.key == FLAT_DEFAULT else self._own_keys(section)))
            _require_supported_trainer(flat)
            source = FlatSection(flat, self._trainer)
            converted = section.holding(source.block)
            alone = Configuration(Section.of([Setting("behaviors", Section.of([converted]))]), self._trainer.version)
            for refusal in alone.refusals:
                help = "Add the section again in the form of the others, with that corrected."
                raise CannotUpgradeError(f"the trainer would refuse it: {refusal.text}", help=help)
        except CannotUpgradeError as failure:
            message = f"The section {section.key} was turned into comments, because {failure}."
            self._losses.append(
                Loss(section.line, section.key, message, failure.help, _behavior_of_section(section.key))
            )
            return None
        return _Converted(converted, alone.behaviors[section.key].values, source)

    def _own_keys(self, section: Setting) -> Section:
        """Returns a section's own keys. A section whose value is the name of another has that one's."""
        top, seen = self._document.top, set()
        while isinstance(section.value, str) and section.value in top and section.key not in seen:
            seen.add(section.key)
            section = top[section.value]
        if section.value is not None and not isinstance(section.value, Section):
            raise CannotUpgradeError("it holds no settings", help="Delete it if you do not need it.")
        return section.block

    def _with_default_settings(self, default: _Converted, sections: dict[str, _Converted]) -> Section | None:
        """Returns the file with `default` as `default_settings`, unless that would change what a section means.

        The old trainer replaced whole blocks, but today's merges them. So it cannot share between PPO and SAC, and a
        section cannot do without one of the default's reward signals.
        """
        if self._trainer.version < FIRST_WITH_DEFAULT_SETTINGS:
            return None
        behaviors = Section()
        for name, converted in sections.items():
            own = _own_part(converted.section.block, default.section.block, converted.values, self._parts[name])
            behaviors[name] = converted.section.holding(own)
        top = Section.of([default.section.renamed("default_settings"), Setting("behaviors", behaviors)])
        shared = Configuration(top, self._trainer.version)
        is_faithful = all(shared.behaviors[name].values == converted.values for name, converted in sections.items())
        return top if is_faithful and not shared.refusals else None

    def _text(self, writer: Writer, top: Section) -> str:
        old, behaviors = self._document.top, top.block("behaviors")
        kept = [name for name in old if name in behaviors or (name == FLAT_DEFAULT and len(top) > 1)]
        for section in (old[name].block for name in kept):
            writer.pass_over(*(section[name] for name in SWITCHES if name in section and not section[name].value))
        lines = writer.header()
        if FLAT_DEFAULT in old:
            lines += [*writer.write(top.get("default_settings"), self._parts[FLAT_DEFAULT]), ""]
        if behaviors:
            lines.append("behaviors:")
        for name in dict.fromkeys([*self._parts, *behaviors]):
            if name != FLAT_DEFAULT:
                lines += [*writer.indented(writer.write(behaviors.get(name), self._parts.get(name, range(0)))), ""]
        return self._document.newline.join(lines)

    def _changes(
        self, converted: list[_Converted], writer: Writer, has_default_settings: bool
    ) -> Iterator[tuple[int, str]]:
        first_line = min(setting.line for setting in self._document.top.values())
        default = ", with default as default_settings" if has_default_settings else ""
        yield first_line, f"Rewrote the flat layout for trainer {self._trainer.name}{default}"
        if old_defaults := dict.fromkeys(name for section in converted for name in section.source.old_defaults):
            yield first_line, f"Wrote out the old defaults that have since changed: {', '.join(old_defaults)}"
        names = {
            section.section.key for section in converted if has_default_settings or section.section.key != FLAT_DEFAULT
        }
        given = (setting for name in names for setting in self._document.top.block(name).values())
        unused = {setting.key for setting in given if setting.key in KNOWN_KEYS and setting.line not in writer.carried}
        if unused:
            yield first_line, f"Turned into comments where they had no effect: {', '.join(sorted(unused))}"

    def _unknown_keys(self, converted: list[_Converted]) -> Iterator[Loss]:
        owners = {line: name for name, part in self._parts.items() for line in part}
        unknown = {(setting.line, setting.key) for section in converted for setting in section.source.unknown}
        for line, key in sorted(unknown):
            owner = owners.get(line, FLAT_DEFAULT)
            if key in _UPDATE_RATE_KEYS:
                cause = "SAC now counts the steps of each agent between updates"
                help = "Set steps_per_update to about the number of agents x train_interval / num_update."
            else:
                cause = "the trainer has no such key in that place"
                help = "If you meant it to take effect, check its spelling and its indentation."
            message = f"The key {key} of {owner} was turned into a comment, because {cause}."
            yield Loss(line, f"{owner}.{key}", message, help, _behavior_of_section(owner))

    def _default_is_gone(self) -> Loss:
        if self._trainer.version < FIRST_WITH_DEFAULT_SETTINGS:
            cause = f"trainer {self._trainer.name} has no default_settings"
        else:
            cause = "a section has another trainer than default, or lacks one of its reward signals"
        message = f"The section default no longer stands in for behaviors without a section, because {cause}."
        help = "Each section now holds all of its values. Copy one for any behavior that you add."
        return Loss(self._document.top[FLAT_DEFAULT].line, FLAT_DEFAULT, message, help)

    def _nothing_to_keep(self) -> CannotUpgradeError:
        trainers = [section.block.value("trainer") for section in self._document.top.values()]
        if retired := next((name for name in trainers if name in IMITATION_TRAINERS), None):
            return CannotUpgradeError(f"the trainer {retired} no longer exists", help=_USE_A_DEMONSTRATION)
        first = self._losses[0]
        cause = first.message.partition(", because ")[2].removesuffix(".")
        return CannotUpgradeError(f"no section could be carried over. For {first.name}, {cause}", first.line)


def _require_supported_trainer(flat: Section) -> None:
    trainer_type = flat.value("trainer")
    if trainer_type is None:
        raise CannotUpgradeError("it names no trainer", help="Add it again with a trainer_type if you train it.")
    if trainer_type not in TRAINER_TYPES:
        help = _USE_A_DEMONSTRATION if trainer_type in IMITATION_TRAINERS else "Train it with ppo, sac or poca instead."
        raise CannotUpgradeError(f"ML-Agents has no trainer {spelled(plain(trainer_type))} any more", help=help)


def _own_part(full: Section, inherited: Section, values: Values, part: range) -> Section:
    """Returns what a section must state beside `default_settings`: the keys that it had, and those that differ."""
    own = Section()
    for name in dict.fromkeys([*full, *inherited]):
        setting = full.get(name) or Setting(name, Section() if isinstance(values.get(name), dict) else values.get(name))
        if isinstance(setting.value, Section) and isinstance(inherited.value(name), Section):
            if inner := _own_part(setting.value, inherited[name].value, values[name], part):
                own[name] = setting.holding(inner)
        elif setting.line in part or name not in inherited or plain(setting.value) != plain(inherited[name].value):
            own[name] = setting
    return own


def _copy_of(default: _Converted, name: str) -> _Converted:
    return _Converted(Setting(name, default.section.block), default.values, default.source)


def _behavior_of_section(section: str) -> str | None:
    return None if section == FLAT_DEFAULT else section
