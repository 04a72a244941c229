"""Turns old curricula and samplers into `environment_parameters`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from migrator.mlagents.trainers import Trainer
from migrator.rules.trainer_config.outcome import CannotUpgradeError, Loss, Meaning, Upgraded, prove, require_accepted
from migrator.rules.trainer_config.writer import Writer
from migrator.training.configuration import Configuration
from migrator.training.trainer_yaml import Section, Setting, TrainerYaml

RESAMPLING = "resampling-interval"


@dataclass
class Parameters:
    """The environment parameters of one configuration. Its methods raise `CannotUpgradeError`."""

    block: Section = field(default_factory=Section)
    losses: list[Loss] = field(default_factory=list)
    headings: list[Setting] = field(default_factory=list)
    """The old keys that only grouped others, and need no place in the result."""

    def add_curriculum(self, curriculum: Setting) -> None:
        """Adds the lessons of one behavior, whose name is the setting's key."""
        given = curriculum.block
        thresholds = given.value("thresholds") or []
        if not isinstance(thresholds, list) or not given.block("parameters"):
            raise CannotUpgradeError(f"{curriculum.key} needs a list of thresholds, and parameters", curriculum.line)
        self.headings += [curriculum, given["parameters"], *filter(None, [given.get("thresholds")]), *thresholds]
        for parameter in given["parameters"].block.values():
            values = parameter.value
            if not isinstance(values, list) or len(values) != len(thresholds) + 1:
                cause = f"{parameter.key} must list {len(thresholds) + 1} values, one more than there are thresholds"
                raise CannotUpgradeError(cause, parameter.line)
            criteria = [_criteria(curriculum, threshold) for threshold in thresholds]
            lessons = [_lesson(index, value, criteria[index : index + 1]) for index, value in enumerate(values)]
            self._add(parameter.holding(Section.of([Setting("curriculum", lessons)])))

    def add_samplers(self, samplers: Section) -> None:
        for name, sampler in samplers.items():
            if name == RESAMPLING:
                message = f"The key {RESAMPLING} was turned into a comment, because the trainer no longer has it."
                help = "A parameter is now sampled anew each time that a script asks for it, as in OnEpisodeBegin."
                self.losses.append(Loss(sampler.line, name, message, help))
                continue
            arguments = Section(sampler.block)
            if (kind := arguments.pop("sampler-type", None)) is None:
                raise CannotUpgradeError(f"{name} has no sampler-type", sampler.line)
            if kind.value == "multirange_uniform":
                kind = kind.holding("multirangeuniform")
            self._add(
                sampler.holding(Section.of([kind.renamed("sampler_type"), Setting("sampler_parameters", arguments)]))
            )

    def setting(self, line: int = 0) -> Setting:
        return Setting("environment_parameters", self.block, line)

    def _add(self, parameter: Setting) -> None:
        if self.block.pop(parameter.key, None):
            message = f"The parameter {parameter.key} is set twice, and only its last curriculum was carried over."
            help = "A parameter can now follow only one behavior. Give each behavior a parameter of its own."
            self.losses.append(Loss(parameter.line, parameter.key, message, help))
        self.block[parameter.key] = parameter


def whole_configuration(
    base: TrainerYaml, parameters: Parameters, trainer: Trainer, source: TrainerYaml | None, newline: str
) -> Upgraded:
    """Returns the upgraded trainer file `base` with the parameters after it, and with the comments of `source`."""
    top = Section(base.top | {"environment_parameters": parameters.setting()})
    wanted = Meaning.of(require_accepted(Configuration(top, trainer.version)))
    writer = Writer(source or base, base.indent)
    writer.pass_over(*parameters.headings)
    lines = writer.write(parameters.setting(), range(1, len(source.lines) + 1) if source else range(0))
    text = newline.join([*base.lines, *lines, ""])
    prove(text, trainer, wanted, filter(None, [base, source]))
    return Upgraded(text, losses=parameters.losses)


def parameters_of(curricula: Iterable[Setting], samplers: Section | None = None) -> Parameters:
    """Returns the parameters of curricula and samplers. If both set one, the curriculum wins, as in old trainers."""
    parameters = Parameters()
    parameters.add_samplers(samplers or Section())
    for curriculum in curricula:
        parameters.add_curriculum(curriculum)
    return parameters


def _criteria(curriculum: Setting, threshold: Setting) -> Setting:
    given = curriculum.block
    settings = [
        Setting("behavior", curriculum.key),
        given.get("measure"),
        _as_number(threshold).renamed("threshold"),
        given.get("min_lesson_length"),
        given.get("signal_smoothing"),
    ]
    return Setting("completion_criteria", Section.of(filter(None, settings)))


def _lesson(index: int, value: Setting, criteria: Sequence[Setting]) -> Setting:
    return Setting("", Section.of([Setting("name", f"Lesson{index}"), _as_number(value).renamed("value"), *criteria]))


def _as_number(setting: Setting) -> Setting:
    """Returns the setting with text such as `1e-3` as a number, which it is in JSON but not in the trainer's YAML."""
    try:
        return setting.holding(float(setting.value)) if isinstance(setting.value, str) else setting
    except ValueError:
        return setting
