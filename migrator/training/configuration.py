"""Works out which values the trainer takes from a file in today's layout, and what it would object to."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from migrator.mlagents import trainer_keys as keys
from migrator.mlagents.trainer_keys import Key, Keys, Kind
from migrator.mlagents.trainers import FIRST_WITH_SIGNAL_NETWORKS, NEWEST, Version
from migrator.training.trainer_yaml import Section, Setting, spelled

Values = dict[str, Any]

_OPTIONAL_BLOCKS = {"self_play": keys.SELF_PLAY, "behavioral_cloning": keys.CLONING}
_BEHAVIOR_BLOCKS = ("hyperparameters", "network_settings", "reward_signals", *_OPTIONAL_BLOCKS)
_TOP_LEVEL = ("behaviors", "default_settings", "environment_parameters", "debug", *keys.RUN_BLOCKS)
_KIND_NAMES = {"text": "text", "switch": "true or false", "step count": "a number of steps"}
_NOT_A_VALUE = object()


@dataclass(frozen=True)
class Problem:
    """A setting that stops the trainer, or that it reads otherwise than it was meant."""

    effect: Literal["refused", "skipped", "misread"]
    line: int
    key: str
    text: str
    """A clause without a full stop, such as "batch_size must be a whole number, but is many"."""
    choices: tuple[str, ...] = ()
    """For an unknown key, the keys that may stand in its place."""


@dataclass(frozen=True)
class Behavior:
    """One behavior's section of the file, merged with `default_settings`."""

    section: Setting
    settings: Section
    values: Values
    """Every value that the trainer uses, with its defaults filled in."""


class Configuration:
    """A whole trainer file, with the values that `trainer` takes from it.

    Its problems are always those that the newest trainer has, since teams often train with a newer one than their
    package's, and that one knows every key that the others know.
    """

    def __init__(self, top: Section, trainer: Version = NEWEST.version) -> None:
        self._trainer = trainer
        self._problems: dict[Problem, None] = {}
        self._current_section = Setting("", None, 1)
        self.default: Behavior | None = None
        self.lesson_behaviors: list[Setting] = []
        """The `behavior` of each lesson's completion criteria."""
        self._read_keys(Setting("the top level", top, 1), {}, _TOP_LEVEL)
        if top.value("default_settings") is not None:
            self.default = self._read_behavior(top["default_settings"], Section())
        # The trainer fills in every default of default_settings before it lays a section over them.
        base = merged(_as_block(self.default.values), self.default.settings) if self.default else Section()
        sections = self._require_block(top["behaviors"]) if "behaviors" in top else Section()
        self.behaviors = {name: self._read_behavior(section, base) for name, section in sections.items()}
        has_parameters = top.value("environment_parameters") is not None
        parameters = self._require_block(top["environment_parameters"]) if has_parameters else Section()
        self.parameters = {name: self._read_lessons(parameter) for name, parameter in parameters.items()}
        for name in top.keys() & keys.RUN_BLOCKS.keys():
            self._read_keys(top[name], keys.RUN_BLOCKS[name], is_strict=name != "torch_settings")
        self.problems = sorted(self._problems, key=lambda problem: problem.line)

    @property
    def refusals(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.effect == "refused"]

    def _read_behavior(self, section: Setting, base: Section) -> Behavior:
        self._current_section = section
        settings = merged(base, self._require_block(section))
        values = self._read_keys(section.holding(settings), keys.BEHAVIOR, (*_BEHAVIOR_BLOCKS, "framework"))
        if "hyperparameters" in settings and "trainer_type" not in settings:
            self._refuse(settings["hyperparameters"], f"{section.key} has hyperparameters but no trainer_type")
        is_known_type = settings.value("trainer_type") in (None, *keys.HYPERPARAMETERS)
        hyperparameters = _child(settings, "hyperparameters") if is_known_type else Setting("", Section())
        values["hyperparameters"] = self._read_hyperparameters(hyperparameters, values["trainer_type"])
        values["network_settings"] = self._read_network(settings)
        sequence_length = values["network_settings"].get("memory", {}).get("sequence_length", 0)
        if sequence_length > (batch_size := values["hyperparameters"]["batch_size"]):
            text = f"the sequence_length of {section.key} ({sequence_length}) is above its batch_size ({batch_size})"
            self._refuse(settings.block("network_settings")["memory"], text)
        values["reward_signals"] = self._read_reward_signals(settings)
        for name, table in _OPTIONAL_BLOCKS.items():
            if settings.value(name) is not None:
                values[name] = self._read_keys(settings[name], table, is_strict=False)
        if "self_play" in values:
            values["self_play"].setdefault("team_change", 5 * values["self_play"]["save_steps"])
        return Behavior(section, settings, values)

    def _read_hyperparameters(self, hyperparameters: Setting, trainer_type: str) -> Values:
        named = hyperparameters.renamed(f"the hyperparameters of {trainer_type}")
        table = keys.HYPERPARAMETERS[trainer_type]
        values = self._read_keys(named, table)
        if trainer_type == "sac":
            values.setdefault("reward_signal_steps_per_update", values["steps_per_update"])
        else:
            for schedule in {"beta_schedule", "epsilon_schedule"} - hyperparameters.block.keys():
                values[schedule] = values["learning_rate_schedule"]
        return {name: value for name, value in values.items() if table[name].since <= self._trainer}

    def _read_network(self, owner: Section) -> Values:
        network = _child(owner, "network_settings")
        values = self._read_keys(network, keys.NETWORK, ("memory",), is_strict=False)
        if network.block.value("memory") is not None:
            memory = network.block["memory"]
            values["memory"] = self._read_keys(memory, keys.MEMORY, is_strict=False)
            if (size := values["memory"]["memory_size"]) <= 0 or size % 2:
                self._refuse(memory.block["memory_size"], f"memory_size must be even and above 0, but is {size}")
        return values

    def _read_reward_signals(self, settings: Section) -> Values:
        signals = settings.get("reward_signals") or Setting("", Section.of([Setting("extrinsic", Section())]))
        self._read_keys(signals, {}, keys.REWARD_SIGNALS)
        values = {}
        for name, signal in signals.block.items():
            if name in keys.REWARD_SIGNALS:
                own = values[name] = self._read_keys(signal, keys.REWARD_SIGNALS[name], ("network_settings",))
                own["network_settings"], size = self._read_network(signal.block), own.pop("encoding_size", None)
                if self._trainer < FIRST_WITH_SIGNAL_NETWORKS and name != "extrinsic":
                    own["network_settings"]["hidden_units"] = size or keys.ENCODING_SIZE
                elif size is not None and "network_settings" not in signal.block:
                    own["network_settings"]["hidden_units"] = size
        return values

    def _read_lessons(self, parameter: Setting) -> list[Values]:
        self._current_section = parameter
        if "curriculum" not in parameter.block:
            return [self._read_sampler(parameter)]
        lessons = self._read_keys(parameter, {"curriculum": Key("list", is_required=True)}).get("curriculum", [])
        return [self._read_lesson(lesson, parameter.key, lesson is lessons[-1]) for lesson in lessons]

    def _read_lesson(self, item: Setting, parameter: str, is_last: bool) -> Values:
        lesson = item.renamed(f"a lesson of {parameter}")
        self._read_keys(lesson, {"name": Key("text", is_required=True)}, ("value", "completion_criteria"))
        if "value" not in lesson.block:
            self._refuse(lesson, f"{lesson.key} has no value")
            return {}
        values = self._read_sampler(lesson.block["value"])
        if lesson.block.value("completion_criteria") is None:
            if not is_last:
                self._refuse(lesson, f"{lesson.key} has no completion_criteria, which only the last may lack")
            return values
        criteria = lesson.block["completion_criteria"]
        values |= self._read_keys(criteria, keys.COMPLETION_CRITERIA, is_strict=False)
        if values["measure"] == "progress" and not 0 <= values["threshold"] <= 1:
            text = f"a threshold of progress must lie between 0 and 1, but is {values['threshold']}"
            self._refuse(criteria.block["threshold"], text)
        if "behavior" in values and not is_last:
            self.lesson_behaviors.append(criteria.block["behavior"].holding(values["behavior"]))
        return values

    def _read_sampler(self, sampler: Setting) -> Values:
        if isinstance(sampler.value, int | float):
            return {"value": sampler.value}
        kind = sampler.block.value("sampler_type")
        if kind not in tuple(keys.SAMPLERS) or "sampler_parameters" not in sampler.block:
            text = f"{sampler.key} must be a number, or have sampler_parameters and a sampler_type"
            self._refuse(sampler, f"{text} (one of {', '.join(keys.SAMPLERS)})")
            return {}
        values = self._read_keys(sampler.block["sampler_parameters"], keys.SAMPLERS[kind])
        if kind == "uniform" and values["min_value"] > values["max_value"]:
            self._refuse(sampler, f"the min_value of {sampler.key} is above its max_value")
        if "intervals" in values:
            values["intervals"] = [self._read_interval(interval) for interval in values["intervals"]]
        return {"sampler_type": kind, **values}

    def _read_interval(self, interval: Setting) -> list[Any]:
        items = interval.value if isinstance(interval.value, list) else []
        ends = [_converted(item, "number") for item in items]
        if len(ends) != 2 or _NOT_A_VALUE in ends or ends[0] > ends[1]:
            self._refuse(interval, "each of the intervals must be two numbers, with the lower one first")
        return ends

    def _read_keys(self, owner: Setting, table: Keys, blocks: Collection[str] = (), is_strict: bool = True) -> Values:
        """Returns the plain values of one block, and notes its problems.

        `blocks` names the keys that the caller reads itself. Any other unknown key stops the trainer if `is_strict` is
        set, and is skipped otherwise.
        """
        values = {name: key.default for name, key in table.items() if key.default is not None}
        for name, setting in self._require_block(owner).items():
            if name in table:
                values |= self._read_value(setting, table[name])
            elif name not in blocks:
                text = f"{name} is not a key of {owner.key}"
                if not setting.line:
                    text += f", but {self._current_section.key} gets it from default_settings"
                choices = (*table, *blocks) if setting.line else ()
                effect: Literal["refused", "skipped"] = "refused" if is_strict else "skipped"
                self._problems[Problem(effect, setting.line or self._current_section.line, name, text, choices)] = None
        for name, key in table.items():
            if key.is_required and owner.block.value(name) is None and isinstance(owner.value, Section):
                self._refuse(owner, f"{owner.key} has no {name}")
        return values

    def _read_value(self, setting: Setting, key: Key) -> Values:
        if setting.value is None and (key.default is None or key.kind == "switch"):
            return {} if key.default is None else {setting.key: False}
        value = _converted(setting, key.kind)
        if value is _NOT_A_VALUE:
            if isinstance(key.kind, tuple):
                wanted = f"one of {', '.join(key.kind)}"
            else:
                wanted = _KIND_NAMES.get(key.kind, f"a {key.kind}")
            self._refuse(setting, f"{setting.key} must be {wanted}, but is {_shown(setting)}")
            return {}
        if key.kind == "switch" and isinstance(setting.value, str) and setting.value.lower() != "true":
            text = f"{setting.key} is the text {_shown(setting)}, and any text counts as true"
            self._problems[Problem("misread", setting.line, setting.key, text)] = None
        return {setting.key: value}

    def _require_block(self, setting: Setting) -> Section:
        if not isinstance(setting.value, Section):
            self._refuse(setting, f"{setting.key} must be followed by indented keys, but is {_shown(setting)}")
        return setting.block

    def _refuse(self, setting: Setting, text: str) -> None:
        self._problems[Problem("refused", setting.line or self._current_section.line, setting.key, text)] = None


def merged(base: Section, own: Section) -> Section:
    """Merges a block into `base` at every depth, as the trainer does with a section and `default_settings`."""
    result = Section(base | own)
    for name, setting in own.items():
        if isinstance(setting.value, Section) and isinstance(base.value(name), Section):
            result[name] = setting.holding(merged(base[name].value, setting.value))
    return result


def _as_block(values: Values) -> Section:
    return Section.of(Setting(name, _as_block(own) if isinstance(own, dict) else own) for name, own in values.items())


def _child(block: Section, name: str) -> Setting:
    return block.get(name) or Setting(name, Section())


def _converted(setting: Setting, kind: Kind) -> Any:
    """Returns the value after the `int`, `float`, `bool` or `str` that the trainer calls on it, or `_NOT_A_VALUE`."""
    value = setting.value
    if isinstance(kind, tuple):
        return value if value in kind else _NOT_A_VALUE
    if isinstance(value, Section | list):
        return value if kind == "list" and isinstance(value, list) else _NOT_A_VALUE
    try:
        match kind:
            case "whole number":
                return int(value)
            case "step count":
                return int(float(value))
            case "number":
                return float(value)
            case "switch":
                return bool(value)
            case "text":
                return str(value)
    except (TypeError, ValueError, OverflowError):
        pass
    return _NOT_A_VALUE


def _shown(setting: Setting) -> str:
    if isinstance(setting.value, Section | list):
        return "a list" if isinstance(setting.value, list) else "a block of keys"
    return "empty" if setting.value is None else (setting.spelling or spelled(setting.value))[:60]
