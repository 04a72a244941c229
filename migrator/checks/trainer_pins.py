"""Checks that the versions in a project's lists of Python packages give a trainer that works with its Unity package."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.releases import Release
from migrator.mlagents.trainers import TRAINERS, Limit, Trainer, generation_of, trainer_for
from migrator.training.requirements import Requirement, requirements_in
from migrator.unity.suffixes import has_suffix
from migrator.wording import listed

_TRAINER, _ENVIRONMENTS, _PYTHON = "mlagents", "mlagents-envs", "python"
_PACKAGES = {_TRAINER, _ENVIRONMENTS, *(limit.package for one in TRAINERS for limit in (*one.stated, *one.added))}

Requirements = dict[str, Requirement]


def pin_findings(files: Mapping[str, bytes], release: Release) -> list[Finding]:
    """Reports the pins that stop the trainer. Another trainer is only noted if a second file has the right one."""
    lists = {path: requirements_in(content, _PACKAGES) for path, content in files.items()}
    wanted, findings, for_other_trainers = trainer_for(release), list[Finding](), list[Finding]()
    with_trainer = {path: requirements for path, requirements in lists.items() if _TRAINER in requirements}
    for path, requirements in with_trainer.items():
        pin = requirements[_TRAINER]
        if not pin.allows_any_of(generation_of(wanted)):
            message = f"This pins mlagents{pin.text}, but ML-Agents {release} goes with {wanted.name}."
            lines = listed([f"{_TRAINER}=={wanted.name}", *map(str, wanted.added)])
            help = (
                "Another trainer connects, but its images or models may not work. "
                f"List {lines}, and use Python {wanted.python}."
            )
            for_other_trainers.append(warning("trainer-version", Location(path, pin.line), message, help, _TRAINER))
        elif trainer := _trainer_meant(pin, wanted):
            findings += _wrong_pins(path, requirements, trainer)
            findings += _missing_limits(path, requirements, trainer)
    if len(for_other_trainers) < len(with_trainer):
        for_other_trainers = [replace(finding, severity="note") for finding in for_other_trainers]
    return findings + for_other_trainers


def _trainer_meant(pin: Requirement, wanted: Trainer) -> Trainer | None:
    """Returns the wanted trainer if the pin allows it, or else the newest known one that it allows in its place."""
    alike = [trainer for trainer in TRAINERS if generation_of(trainer) == generation_of(wanted)]
    return next((trainer for trainer in (wanted, *alike[::-1]) if pin.allows_any_of(_series(_TRAINER, trainer))), None)


def _series(package: str, trainer: Trainer) -> Limit:
    """Returns the versions that differ from this trainer's only in their last number."""
    major, minor = trainer.version
    return Limit(package, f"{major}.{minor}", f"{major}.{minor + 1}")


def _wrong_pins(path: str, requirements: Requirements, trainer: Trainer) -> Iterator[Finding]:
    is_for_conda = has_suffix(path, ".yml", ".yaml")
    limits = (*trainer.stated, *trainer.added, _series(_ENVIRONMENTS, trainer))
    for limit in dict.fromkeys(limits):
        if not (pin := requirements.get(limit.package)):
            continue
        if not pin.allows_any_of(limit):
            message = f"This pins {limit.package}{pin.text}, which mlagents {trainer.name} does not work with."
        elif is_for_conda and limit.package == _PYTHON and pin.allows_later_than(limit):
            # pip picks a version that suits the trainer, but conda has picked Python before it sees the trainer.
            message = f"conda takes the newest Python that this allows, which is too new for mlagents {trainer.name}."
        else:
            continue
        help = f"Use Python {trainer.python}." if limit.package == _PYTHON else f"Use {limit}."
        yield warning("trainer-version", Location(path, pin.line), message, help, limit.package)


def _missing_limits(path: str, requirements: Requirements, trainer: Trainer) -> Iterator[Finding]:
    """Notes what pip is free to get wrong. That is no warning, as a lock file or an earlier install may settle it."""

    def is_open(limit: Limit) -> bool:
        pin = requirements.get(limit.package)
        return pin is None or (pin.allows_any_of(limit) and pin.allows_later_than(limit))

    if missing := [str(limit) for limit in trainer.added if limit not in trainer.stated and is_open(limit)]:
        message = f"Installed anew from this file alone, mlagents {trainer.name} may not start or not export its model."
        where = Location(path, requirements[_TRAINER].line)
        yield note("trainer-version", where, message, f"Add {listed(missing)}.", "limits")
