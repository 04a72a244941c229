"""The outcome of upgrading one trainer file, and the check that it still means the same."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from migrator.mlagents.trainers import Trainer
from migrator.training.configuration import Configuration, Values
from migrator.training.trainer_yaml import TrainerYaml, TrainerYamlError


class CannotUpgradeError(Exception):
    """Raised to leave a file as it is. The text follows the words "This file was not upgraded, because"."""

    def __init__(self, cause: str, line: int = 1, help: str = "Correct that, then run the upgrade again.") -> None:
        super().__init__(cause)
        self.line, self.help = line, help


@dataclass(frozen=True)
class Loss:
    """A key or a section whose meaning could not be carried over."""

    line: int
    name: str
    message: str
    help: str
    behavior: str | None = None
    """The section that it concerns, or None if it concerns every behavior."""


@dataclass
class Upgraded:
    """A file's new text, without a byte order mark, and what the report says about it."""

    text: str
    changes: list[tuple[int, str]] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)


@dataclass(frozen=True)
class Meaning:
    """Every value that training takes from a trainer file."""

    default: Values | None
    behaviors: dict[str, Values]
    parameters: dict[str, list[Values]]

    @classmethod
    def of(cls, configuration: Configuration) -> "Meaning":
        default = configuration.default.values if configuration.default else None
        behaviors = {name: behavior.values for name, behavior in configuration.behaviors.items()}
        return cls(default, behaviors, configuration.parameters)


def require_accepted(configuration: Configuration) -> Configuration:
    for refusal in configuration.refusals:
        raise CannotUpgradeError(f"the trainer would refuse the result: {refusal.text}", max(refusal.line, 1))
    return configuration


def prove(text: str, trainer: Trainer, wanted: Meaning, sources: Iterable[TrainerYaml]) -> None:
    """Reads the new text again. Raises `CannotUpgradeError` unless it has the wanted values and all old comments."""
    help = "Upgrade it by hand, or write out its aliases and braces as ordinary indented keys and run again."
    try:
        document = TrainerYaml(text.encode())
    except TrainerYamlError as failure:
        raise CannotUpgradeError(f"its new text could not be read back: {failure}", help=help) from None
    configuration = Configuration(document.top, trainer.version)
    if configuration.refusals or Meaning.of(configuration) != wanted:
        raise CannotUpgradeError("its new text would not have given the trainer the same values", help=help)
    if sum(map(_comment_parts, sources), Counter[str]()) - _comment_parts(document):
        raise CannotUpgradeError("its new text would have lost a comment", help=help)


def _comment_parts(document: TrainerYaml) -> Counter[str]:
    """Counts the comments, split at each `#`, since a line that is commented out keeps its own after a second one."""
    parts = (part.strip() for comment in document.comments.values() for part in comment.split("#"))
    return Counter(filter(None, parts))
